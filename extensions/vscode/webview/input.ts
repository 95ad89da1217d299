// Turns what the user does on the page's picture into the protocol's input.

import type { PageInput } from "../src/api.gen";
import type { Step } from "./messages";

/** With Control or Command, these edit text and belong to the page. VS Code gets every other combination. */
const editingKeys = /^([acxyz]|Arrow\w+|Backspace|Delete|Home|End|Enter|Insert|Control|Meta|Shift|Alt)$/i;

function modifiers({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): Omit<PageInput, "type"> {
  return { alt: altKey, ctrl: ctrlKey, meta: metaKey, shift: shiftKey };
}

/**
 * The step in the tab's history that an input stands for, if any. Alt with an arrow is no step on macOS, where it moves the
 * cursor by a word.
 */
export function stepOf({ type, key, button, alt, ctrl, meta, shift }: PageInput): Step | undefined {
  if (type === "mousedown" || type === "mouseup") return button === 3 ? "back" : button === 4 ? "forward" : undefined;
  if (!alt || ctrl || meta || shift || navigator.userAgent.includes("Macintosh")) return undefined;
  return key === "ArrowLeft" ? "back" : key === "ArrowRight" ? "forward" : undefined;
}

/** Where in the page an event is. The canvas has the size of the page's viewport, and is shown scaled. */
export function pointOf(canvas: HTMLCanvasElement, event: MouseEvent): { x: number; y: number } {
  const box = canvas.getBoundingClientRect();
  const scale = canvas.width / box.width;
  return { x: (event.clientX - box.x) * scale, y: (event.clientY - box.y) * scale };
}

export function watchMouse(canvas: HTMLCanvasElement, send: (event: PageInput) => void): void {
  // Capture the pointer, so that a drag continues outside the picture.
  canvas.addEventListener("pointerdown", ({ pointerId }) => canvas.setPointerCapture(pointerId));
  for (const type of ["mousemove", "mousedown", "mouseup"] as const) {
    canvas.addEventListener(type, (event) => {
      event.preventDefault();
      send({ type, ...pointOf(canvas, event), ...modifiers(event), button: event.button, buttons: event.buttons, clicks: event.detail });
    });
  }
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      send({ type: "wheel", ...pointOf(canvas, event), ...modifiers(event), dx: event.deltaX, dy: event.deltaY });
    },
    { passive: false },
  );
}

/** `keyboard` is a hidden field that holds the focus while the user is in the page. Pasted and composed text arrives in it. */
export function watchKeyboard(keyboard: HTMLTextAreaElement, send: (event: PageInput) => void, paste: (text: string) => void): void {
  for (const type of ["keydown", "keyup"] as const) {
    keyboard.addEventListener(type, (event) => {
      if (!isForPage(event)) return;
      event.preventDefault();
      // VS Code listens on the window, and would run its own command as well.
      event.stopPropagation();
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- Chromium edits by this code, and pages read it.
      send({ type, key: event.key, code: event.code, key_code: event.keyCode, ...modifiers(event) });
    });
  }
  const flush = (): void => {
    if (keyboard.value) send({ type: "text", text: keyboard.value });
    keyboard.value = "";
  };
  keyboard.addEventListener("paste", (event) => {
    event.preventDefault();
    paste(event.clipboardData?.getData("text/plain") ?? "");
  });
  keyboard.addEventListener("compositionend", flush);
  keyboard.addEventListener("input", (event) => {
    if (!event.isComposing) flush();
  });
}

function isForPage({ key, isComposing, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): boolean {
  if (isComposing || /^(Dead|Process|Unidentified|F\d+)$/.test(key) || (key === "Insert" && !ctrlKey)) return false;
  // Control with Alt is AltGr, which types a character.
  if (!metaKey && (!ctrlKey || altKey)) return true;
  return editingKeys.test(key) && !(shiftKey && /^[acxy]$/i.test(key));
}
