// What the browser pane's webview and the extension say to each other.

import type { PageFrame, PageInput } from "../src/api.gen";

export type Step = "back" | "forward" | "reload";

export type FromPane =
  | { type: "ready" }
  /** The last frame is on the screen, so the next may come. */
  | { type: "drawn" }
  | { type: "focus"; focused: boolean }
  | { type: "input"; event: PageInput }
  | { type: "navigate"; url: string }
  | { type: "step"; step: Step }
  | { type: "resize"; width: number; height: number }
  | { type: "dialog"; accept: boolean; text: string }
  | { type: "pick"; x: number; y: number };

export type ToPane =
  | { type: "frame"; page: Omit<PageFrame, "image">; jpeg?: Uint8Array<ArrayBuffer> | undefined }
  | { type: "status"; busy: boolean; notice: string };
