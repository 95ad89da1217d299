// What the webviews and the extension say to each other.

import type { PageFrame, PageInput } from "../src/api.gen";

export type Step = "back" | "forward" | "reload";

export type FromPane =
  | { type: "ready" }
  /** The last frame is on the screen, so the next may come. */
  | { type: "drawn" }
  | { type: "focus"; focused: boolean }
  | { type: "input"; tab: number; event: PageInput }
  /**
   * `copying` says that a recent copy or cut may not have reached the clipboard yet, so `text` may be out of
   * date.
   */
  | { type: "paste"; tab: number; text: string; copying: boolean }
  | { type: "tab"; action: "new" | "select" | "close"; id?: number }
  | { type: "answer" }
  | { type: "retry" }
  | { type: "navigate"; url: string }
  | { type: "step"; step: Step }
  | { type: "resize"; width: number; height: number }
  | { type: "dialog"; accept: boolean; text: string }
  | { type: "pick"; x: number; y: number };

export type ToPane =
  | { type: "frame"; page: Omit<PageFrame, "image">; jpeg?: Uint8Array<ArrayBuffer> | undefined }
  /** This many of the webview's inputs have been sent, and whatever they copied is on the clipboard. */
  | { type: "settled"; inputs: number }
  | { type: "status"; busy: boolean; notice: string };

/** The viewer of a shared page asks to open a file in an editor, or a page in the session's browser. */
export interface FromReport {
  type: "open" | "browse";
  file: string;
}
