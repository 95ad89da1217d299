// This file runs by itself at the start of each document, so that a browser pane can put what the user copies on
// the editor's clipboard. The daemon decides whether the user caused a copy.

/**
 * Reports the text of each copy and cut. It runs at the start of each document, so its listeners run before the page's.
 * @param {(text: string) => void} report
 */
function watchCopies(report) {
  if (matchMedia("(scripting: none)").matches) return;
  /** @param {ClipboardEvent} event */
  function copying(event) {
    if (!event.isTrusted) return;
    const path = event.composedPath();
    const [field] = path;
    if (field && passwordFields.has(field)) {
      event.preventDefault();
      event.stopImmediatePropagation();
      return;
    }
    let text = "";
    const note = () => {
      if (event.defaultPrevented) text = event.clipboardData?.getData("text/plain") ?? "";
      else if (field instanceof HTMLTextAreaElement) text = field.value.slice(field.selectionStart, field.selectionEnd);
      else text = String(getSelection() ?? "");
    };
    note();
    // The data can be read only during the event, and any of the page's handlers may be the last to run. So read the
    // data again after the handlers of each node.
    const over = new AbortController();
    for (const node of path) for (const capture of [true, false]) node.addEventListener(event.type, note, { capture, signal: over.signal });
    setTimeout(() => {
      over.abort();
      if (text) report(text);
    });
  }
  /** @param {Event} event */
  const written = (event) => event instanceof CustomEvent && typeof event.detail === "string" && report(event.detail);
  function listen() {
    addEventListener("copy", copying, true);
    addEventListener("cut", copying, true);
    addEventListener("thole-copy", written, true);
  }
  listen();
  // document.open removes every listener.
  new MutationObserver(listen).observe(document, { childList: true });
}

/** Passes on to watchCopies what a script writes to the clipboard, which causes no event. It runs in the page's own world. */
function watchClipboard() {
  if (typeof Clipboard === "undefined") return;
  /** @param {unknown} text */
  const announce = (text) => dispatchEvent(new CustomEvent("thole-copy", { detail: String(text) }));
  /** @param {ClipboardItem[]} items */
  async function announceItems(items) {
    const item = items.find(({ types }) => types.includes("text/plain"));
    if (item) announce(await (await item.getType("text/plain")).text());
  }
  for (const [name, after] of /** @type {const} */ ([["writeText", announce], ["write", announceItems]])) {
    Reflect.set(Clipboard.prototype, name, new Proxy(Clipboard.prototype[name], {
      async apply(write, clipboard, args) {
        await Reflect.apply(write, clipboard, args);
        await after(args[0]);
      },
    }));
  }
}
