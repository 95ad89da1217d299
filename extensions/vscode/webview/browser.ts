// The browser pane: draws the frames that the extension posts, and posts back what the user does.
// The page arrives as a picture, and its title and dialogs are shown as plain text.

import type { PageDialog, PageInput, PageTab } from "../src/api.gen";
import { isCopyKey } from "./copy_key";
import { pointOf, stepOf, watchKeyboard, watchMouse } from "./input";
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

const blank = "about:blank";

let url = "";
let notice = "";
let shownDialog = "";
let shownTabs = "";
let tab = 0;
/**
 * Inputs are numbered as they are posted. `posted` is the latest, and `lastCopy` is the latest copy or cut shortcut. The inputs up
 * to `settled` have reached the page, and whatever they copied is on the clipboard.
 */
const inputs = { posted: 0, lastCopy: 0, settled: 0 };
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
  showTabs(page.tabs ?? []);
  url = page.url ?? "";
  canvas.hidden = !url;
  canvas.ariaLabel = page.title ?? url;
  part("empty", HTMLElement).hidden = !!url || !!page.failure;
  part("failure", HTMLElement).hidden = !page.failure;
  part("cause", HTMLElement).textContent = page.failure?.cause ?? "";
  part("log", HTMLElement).textContent = page.failure?.log ?? "";
  showNotice();
  part("login", HTMLElement).hidden = page.question?.kind !== "login";
  part("realm", HTMLElement).textContent = page.question?.title ?? "";
  for (const button of document.querySelectorAll<HTMLButtonElement>("nav button")) button.disabled = !url;
  if (!editing && address.value !== url) address.value = url;
  showDialog(page.dialog);
  if (document.hasFocus() && !editing && (opened || document.activeElement === document.body)) takeKeyboard();
}

/** Shows the notice, unless it repeats why the browser did not start. */
function showNotice(): void {
  const cause = part("cause", HTMLElement).textContent;
  part("notice", HTMLElement).textContent = cause && notice.includes(cause.slice(0, 100)) ? "" : notice;
}

function showTabs(tabs: PageTab[]): void {
  const key = JSON.stringify(tabs);
  if (key === shownTabs) return;
  shownTabs = key;
  tab = tabs.find(({ current }) => current)?.id ?? 0;
  part("strip", HTMLElement).hidden = tabs.length === 0;
  const list = part("tabs", HTMLElement);
  // Reuse the tabs' elements. If they were rebuilt whenever a page changed its title, a click on a tab could be lost.
  for (const old of list.querySelectorAll(".tab")) if (!tabs.some(({ id }) => old.id === `tab-${id}`)) old.remove();
  for (const { id, title, current = false } of tabs) {
    const button = (document.getElementById(`tab-${id}`) ?? list.appendChild(newTab(id))).querySelector("button");
    if (button) Object.assign(button, { textContent: title === blank ? "New tab" : title, title, ariaSelected: String(current) });
    if (current) button?.parentElement?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

function newTab(id: number): HTMLElement {
  const element = part("tab", HTMLTemplateElement).content.firstElementChild?.cloneNode(true) as HTMLElement;
  element.id = `tab-${id}`;
  element.addEventListener("click", ({ target }) => {
    host.postMessage({ type: "tab", action: (target as Element).closest(".close") ? "close" : "select", id });
    editing = false;
    takeKeyboard();
  });
  element.addEventListener("auxclick", ({ button }) => {
    if (button === 1) host.postMessage({ type: "tab", action: "close", id });
  });
  return element;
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
  const step = stepOf(event);
  if (step) {
    if (event.type === "keydown" || event.type === "mouseup") host.postMessage({ type: "step", step });
  } else if (!picking() || event.type === "wheel") {
    inputs.posted++;
    if (isCopyKey(event)) inputs.lastCopy = inputs.posted;
    host.postMessage({ type: "input", tab, event });
  } else if (event.key === "Escape") setPicking(false);
}

function paste(text: string): void {
  if (!picking()) host.postMessage({ type: "paste", tab, text, copying: inputs.settled < inputs.lastCopy });
}

watchMouse(canvas, send);
watchKeyboard(keyboard, send, paste);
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
part("new", HTMLButtonElement).addEventListener("click", () => {
  host.postMessage({ type: "tab", action: "new" });
  address.value = "";
  editing = true;
  address.focus();
});
part("signin", HTMLButtonElement).addEventListener("click", () => host.postMessage({ type: "answer" }));
part("retry", HTMLButtonElement).addEventListener("click", () => host.postMessage({ type: "retry" }));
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
    // The extension sends the next picture only after "drawn". A hidden window runs no requestAnimationFrame callbacks, so
    // the pictures stop while it is hidden.
    void show(data).finally(() => requestAnimationFrame(() => host.postMessage({ type: "drawn" })));
  } else if (data.type === "settled") {
    inputs.settled = Math.max(inputs.settled, data.inputs);
  } else {
    document.body.ariaBusy = String(data.busy);
    notice = data.notice;
    showNotice();
  }
});

host.setState(JSON.parse(document.body.dataset.target ?? "null"));
host.postMessage({ type: "ready" });
host.postMessage({ type: "focus", focused: document.hasFocus() });
