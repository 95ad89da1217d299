// In two cases VS Code moves the keyboard late, and so takes it from a picker or a terminal that has just opened:
// - After VS Code redraws a tree, it focuses the tree again, unless it has already noticed that the tree lost the keyboard.
// - When a picker closes over a webview, the webview takes the keyboard in two steps.

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";

/** How long VS Code may take to notice that a tree has lost the keyboard. */
const noticeMs = 200;
/**
 * How long to wait for a webview to take the keyboard. Its second step comes after 50 ms, as a message to a frame that may be
 * in another process.
 */
const webviewMs = 100;

/** VS Code may delay a tree's redraw by 200 ms. */
const redrawDelayMs = 220;
/**
 * The longest that a picker or a terminal waits to open. The limit is needed because a tree that is being scrolled never
 * stops asking for rows.
 */
const longestWaitMs = 3000;

let held: Promise<void> = Promise.resolve();
let redrawBegun: Promise<void> = Promise.resolve();
let rowFetches = 0;

/** Notes that a tree has asked VS Code for a redraw. */
export function noteRedraw(): void {
  redrawBegun = pause(redrawDelayMs);
}

/** Notes that VS Code has asked a tree for rows. */
export function noteRowFetch(): void {
  rowFetches++;
}

/** Waits until neither a webview nor a tree is about to take the keyboard. No new redraw begins meanwhile. */
export function keyboardSettled(): Promise<void> {
  const settled = Promise.race([webviewSettled().then(redrawEnded), pause(longestWaitMs)]);
  holdTrees(settled);
  return settled;
}

/** Waits for a redraw to end. It has ended once two calls to the window in a row return without VS Code fetching any rows. */
async function redrawEnded(): Promise<void> {
  await redrawBegun;
  for (let quietCalls = 0; quietCalls < 2; ) {
    const before = rowFetches;
    await vscode.commands.executeCommand("noop");
    quietCalls = rowFetches === before ? quietCalls + 1 : 0;
  }
}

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
async function webviewSettled(): Promise<void> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (!(input instanceof vscode.TabInputWebview || input instanceof vscode.TabInputCustom)) return;
  await pause(webviewMs);
  // The window answers calls in order. After two calls, even a busy window has run the 50 ms timer and delivered its message.
  await vscode.commands.executeCommand("noop");
  await vscode.commands.executeCommand("noop");
}
