// VS Code learns a moment late that a tree has lost the keyboard. If it redraws the tree in that moment, it
// gives the keyboard back, which closes a picker. So the trees and whatever takes the keyboard take turns.

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";

/** VS Code may put off a redraw by 200 ms. */
const putOffMs = 220;
/** How long a picker may take to open on a busy machine. */
const openMs = 3000;
/** How long VS Code may take to learn that the keyboard has moved. */
const noticeMs = 200;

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

/** Calls to the window keep their order, so a redraw has ended once two come back with no fetch between. */
async function drawn(): Promise<void> {
  await begun;
  for (let quiet = 0; quiet < 2; ) {
    const before = fetches;
    await vscode.commands.executeCommand("noop");
    quiet = fetches === before ? quiet + 1 : 0;
  }
}

/** Keeps the trees as they are until `taken` settles. */
export function holdTrees(taken: PromiseLike<unknown>): void {
  held = Promise.allSettled([held, taken]).then(() => pause(noticeMs));
}

/** Opens a picker or an input box between redraws. */
export function ask<V>(open: () => PromiseLike<V>): Promise<V> {
  // A tree that is being scrolled or unfolded must not keep the picker waiting.
  const ready = Promise.race([drawn(), pause(openMs)]);
  const answer = ready.then(open);
  holdTrees(ready.then(() => Promise.race([answer, pause(openMs)])));
  return answer;
}
