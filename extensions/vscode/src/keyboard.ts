// VS Code moves the keyboard late in two cases, which closes a picker or leaves a terminal without it:
// - It learns a moment late that a tree has lost the keyboard, and gives it back if it redraws the tree meanwhile.
// - When a picker closes over a webview, the webview gets the keyboard in two steps.
// So these and whatever takes the keyboard take turns.

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";

/** VS Code may put off a redraw by 200 ms. */
const putOffMs = 220;
/** How long a picker may take to open on a busy machine. */
const openMs = 3000;
/** How long VS Code may take to learn that the keyboard has moved. */
const noticeMs = 200;
/** A webview's second step comes after 50 ms, as a message to a frame that may be in another process. */
const handBackMs = 100;

let begun: Promise<void> = Promise.resolve();
let held: Promise<void> = Promise.resolve();
let fetches = 0;

/** Calls `redraw` once nothing is about to take the keyboard. It returns whether there was anything to draw. */
export async function whenSettled(redraw: () => boolean): Promise<void> {
  for (let awaited: Promise<void> | undefined; awaited !== held; ) await (awaited = held);
  if (redraw()) begun = pause(putOffMs);
}

/** Notes that VS Code has asked for rows. */
export function noteFetch(): void {
  fetches++;
}

/** Calls to the window keep their order, so this returns after what the window had in hand. */
function roundTrip(): Thenable<void> {
  return vscode.commands.executeCommand("noop");
}

/** A redraw has ended once two calls come back with no fetch between. */
async function drawn(): Promise<void> {
  await begun;
  for (let quiet = 0; quiet < 2; ) {
    const before = fetches;
    await roundTrip();
    quiet = fetches === before ? quiet + 1 : 0;
  }
}

/** Keeps the trees as they are until `taken` settles. */
export function holdTrees(taken: PromiseLike<unknown>): void {
  held = Promise.allSettled([held, taken]).then(() => pause(noticeMs));
}

/** Waits until a webview has the keyboard back from any palette, picker or notification that has just closed. */
export async function handedBack(): Promise<void> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (!(input instanceof vscode.TabInputWebview || input instanceof vscode.TabInputCustom)) return;
  await pause(handBackMs);
  // A busy window may still have to run the timer, and then to deliver the message.
  await roundTrip();
  await roundTrip();
}

/** Opens a picker or an input box between redraws. */
export function ask<V>(open: () => PromiseLike<V>): Promise<V> {
  // A tree that is being scrolled or unfolded must not keep the picker waiting.
  const ready = Promise.race([handedBack().then(drawn), pause(openMs)]);
  const answer = ready.then(open);
  holdTrees(ready.then(() => Promise.race([answer, pause(openMs)])));
  return answer;
}
