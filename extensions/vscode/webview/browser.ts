// The browser pane: draws the frames that the extension posts, and posts back what the user does.
// The page arrives as a picture, and its title and dialogs are shown as plain text.

import type { PageDialog, PageInput } from "../src/api.gen";
import { pointOf, watchKeyboard, watchMouse } from "./input";
import type { FromPane, ToPane } from "./messages";

declare function acquireVsCodeApi(): { postMessage(message: FromPane): void; setState(state: unknown): void };
const host = acquireVsCodeApi();

function part<E extends HTMLElement>(id: string, kind: new () => E): E {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new Error(`the pane has no #${id}`);
}

const address = part("address", HTMLInputElement);
const canvas = part("page", HTMLCanvasElement);
const keyboard = part("keyboard", HTMLTextAreaElement);
const stage = part("stage", HTMLElement);
const pick = part("pick", HTMLButtonElement);
const dialog = part("dialog", HTMLElement);
const reply = part("reply", HTMLInputElement);
const dismiss = part("dismiss", HTMLButtonElement);

let url = "";
let shownDialog = "";
/** The user has changed the address and not yet gone there. */
let editing = false;

async function show({ page, jpeg }: ToPane & { type: "frame" }): Promise<void> {
  const picture = jpeg && (await createImageBitmap(new Blob([jpeg], { type: "image/jpeg" })));
  if (picture) {
    const { width = picture.width, height = picture.height } = page;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext("2d", { alpha: false })?.drawImage(picture, 0, 0, width, height);
    picture.close();
  }
  const opened = !url && !!page.url;
  url = page.url ?? "";
  canvas.hidden = !url;
  canvas.ariaLabel = page.title ?? url;
  part("empty", HTMLElement).hidden = !!url;
  for (const button of document.querySelectorAll<HTMLButtonElement>("nav button")) button.disabled = !url;
  if (!editing && address.value !== url) address.value = url;
  showDialog(page.dialog);
  if (document.hasFocus() && !editing && (opened || document.activeElement === document.body)) takeKeyboard();
}

function showDialog(next: PageDialog | undefined): void {
  const key = next ? JSON.stringify(next) : "";
  if (key === shownDialog) return;
  shownDialog = key;
  dialog.hidden = !next;
  if (next) {
    part("question", HTMLElement).textContent = next.type === "beforeunload" ? "Leave? Your changes may be lost." : next.message;
    reply.hidden = next.type !== "prompt";
    reply.value = next.default ?? "";
    dismiss.hidden = next.type === "alert";
  }
  // An agent's click may open a dialog while the user types elsewhere.
  if (document.hasFocus() && !editing) takeKeyboard();
}

function takeKeyboard(): void {
  if (!shownDialog) (url ? keyboard : address).focus();
  else if (reply.hidden) part("accept", HTMLButtonElement).focus();
  else reply.select();
}

function answer(accept: boolean): void {
  host.postMessage({ type: "dialog", accept, text: reply.value });
}

function setPicking(on: boolean): void {
  pick.ariaPressed = String(on);
  canvas.classList.toggle("picking", on);
}

function picking(): boolean {
  return pick.ariaPressed === "true";
}

function send(event: PageInput): void {
  if (!picking() || event.type === "wheel") host.postMessage({ type: "input", event });
  else if (event.key === "Escape") setPicking(false);
}

watchMouse(canvas, send);
watchKeyboard(keyboard, send);
canvas.addEventListener("mousedown", takeKeyboard);
canvas.addEventListener("click", (event) => {
  if (picking()) host.postMessage({ type: "pick", ...pointOf(canvas, event) });
  setPicking(false);
});
pick.addEventListener("click", () => {
  setPicking(!picking());
  takeKeyboard();
});

for (const step of ["back", "forward", "reload"] as const) {
  part(step, HTMLButtonElement).addEventListener("click", () => host.postMessage({ type: "step", step }));
}
part("fit", HTMLButtonElement).addEventListener("click", () => {
  host.postMessage({ type: "resize", width: stage.clientWidth, height: stage.clientHeight });
});

address.addEventListener("input", () => (editing = true));
address.addEventListener("focus", () => address.select());
address.addEventListener("keydown", ({ key, isComposing }) => {
  if (isComposing || (key !== "Enter" && key !== "Escape")) return;
  editing = false;
  if (key === "Escape") address.value = url;
  else if (address.value.trim()) host.postMessage({ type: "navigate", url: address.value });
  takeKeyboard();
});
// Drop an address that was typed but not entered, so that it is not mistaken for the page's.
canvas.addEventListener("mousedown", () => {
  editing = false;
  address.value = url;
});

part("accept", HTMLButtonElement).addEventListener("click", () => answer(true));
dismiss.addEventListener("click", () => answer(false));
dialog.addEventListener("keydown", ({ key, target }) => {
  if (key === "Escape" || (key === "Enter" && target === reply)) answer(key === "Enter");
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "l" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.stopPropagation();
  address.focus();
});

window.addEventListener("focus", () => {
  host.postMessage({ type: "focus", focused: true });
  if (document.activeElement === document.body) takeKeyboard();
});
window.addEventListener("blur", () => host.postMessage({ type: "focus", focused: false }));
window.addEventListener("message", ({ data }: MessageEvent<ToPane>) => {
  if (data.type === "frame") {
    // A window that is out of sight gets no animation frames, and so stops asking for the page's frames.
    void show(data).finally(() => requestAnimationFrame(() => host.postMessage({ type: "drawn" })));
  } else {
    document.body.ariaBusy = String(data.busy);
    part("notice", HTMLElement).textContent = data.notice;
  }
});

host.setState(JSON.parse(document.body.dataset.target ?? "null"));
host.postMessage({ type: "ready" });
host.postMessage({ type: "focus", focused: document.hasFocus() });
