// VS Code learns a moment late that a tree has lost the keyboard. If it redraws the tree in that moment, it
// gives the keyboard back, which closes a picker. So the trees and whatever takes the keyboard take turns.

import { setTimeout as pause } from "node:timers/promises";

/** How long a redraw is under way: VS Code may put it off by 200 ms. */
const redrawMs = 300;
/** How long a picker may take to open on a busy machine. */
const openMs = 3000;
/** How long VS Code may take to learn that the keyboard has moved. */
const noticeMs = 200;

let drawn: Promise<void> = Promise.resolve();
let held: Promise<void> = Promise.resolve();

/** Calls `redraw` once nothing is about to take the keyboard. It returns whether there was anything to draw. */
export async function whenSettled(redraw: () => boolean): Promise<void> {
  for (let awaited: Promise<void> | undefined; awaited !== held; ) await (awaited = held);
  if (redraw()) drawn = pause(redrawMs);
}

/** Keeps the trees as they are until `taken` settles, for at most `limitMs`. */
export function holdTrees(taken: PromiseLike<unknown>, limitMs: number): void {
  held = Promise.allSettled([held, Promise.race([taken, pause(limitMs)])]).then(() => pause(noticeMs));
}

/** Opens a picker or an input box between redraws. */
export function ask<V>(open: () => PromiseLike<V>): Promise<V> {
  const answer = drawn.then(open);
  holdTrees(answer, openMs);
  return answer;
}
