// In two cases VS Code moves the keyboard late, and so takes it from a picker or a terminal that has just opened:
// - After VS Code redraws a tree, it focuses the tree again, unless it has already noticed that the tree lost the keyboard.
// - When a picker closes over a webview, the webview takes the keyboard in two steps.

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";

/** How long VS Code may take to notice that a tree has lost the keyboard. */
const noticeMs = 200;
/** A webview's second step comes after 50 ms, as a message to a frame that may be in another process. */
const webviewMs = 100;

let held: Promise<void> = Promise.resolve();

/** Keeps the trees from being redrawn until a promise settles. */
export function holdTrees(until: PromiseLike<unknown>): void {
  held = Promise.allSettled([held, until]).then(() => pause(noticeMs));
}

/** Resolves once the trees may be redrawn. */
export async function treesReleased(): Promise<void> {
  const awaited = held;
  await awaited;
  if (held !== awaited) await treesReleased();
}

/** Waits until the active webview, if there is one, has the keyboard back from a picker that has just closed. */
export async function webviewSettled(): Promise<void> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (!(input instanceof vscode.TabInputWebview || input instanceof vscode.TabInputCustom)) return;
  await pause(webviewMs);
  // The window answers calls in order. After two calls, even a busy window has run the 50 ms timer and delivered its message.
  await vscode.commands.executeCommand("noop");
  await vscode.commands.executeCommand("noop");
}
