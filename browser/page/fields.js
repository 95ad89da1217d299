// Fields: preparing one for typing, and checking afterwards that it holds the text.

/** @type {(el: Element) => void} */
function announceChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/**
 * Chooses options by label or value. The list of a select is not part of the page, so no click reaches it.
 * @param {HTMLSelectElement} select
 * @param {string[]} values
 */
function choose(select, values) {
  if (!select.multiple && values.length !== 1) throw new Refusal(`${describe(select)} takes exactly one value`);
  const options = [...select.options];
  const chosen = values.map((value) => {
    const option = options.find((each) => each.label === value) ?? options.find((each) => each.value === value);
    if (!option) throw new Refusal(`${describe(select)} has no option ${quote(value, 80)}; it has ${options.slice(0, 30).map((each) => quote(each.label, 60))}`);
    if (option.matches(":disabled")) throw new Refusal(`the option ${quote(value, 80)} is disabled; choose another`);
    return option;
  });
  select.focus();
  for (const option of options) option.selected = chosen.includes(option);
  expectChoice(select);
  announceChange(select);
}

/**
 * Sets a field that has a picker in place of text.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function pick(input, text) {
  const before = input.value;
  input.value = text;
  if (input.value.toLowerCase() !== text.toLowerCase()) {
    input.value = before;
    throw new Refusal(`${describe(input)} does not take ${quote(text, 80)}; write a ${input.type} as HTML does, such as 2030-12-31, 23:59, #ff8800 or 5`);
  }
  const [set, current] = [input.value, follow(input)];
  effects.expect(() => {
    const now = current();
    return now && now.value !== set ? wrongText(now, now.value) : undefined;
  });
  announceChange(input);
}

/**
 * How the daemon must type a text.
 * @typedef {object} Plan
 * @property {"set" | "insert" | "paste" | "keys"} method "set" means that the field has its value already
 * @property {boolean} [selectAll] only the editor can select its text, since it may not have drawn all of it
 * @property {boolean} [clear] the selection must be deleted first
 * @property {boolean} [spaceFirst] the leading space is inserted, since the editor would paste a no-break space for it
 * @property {boolean} [lastKey] the last character is typed as a key, for pages that listen for keys
 */

/**
 * The fields that have received the text being typed, and the earlier text of the first field.
 * @type {{fields: Set<Element>, before: string}}
 */
let typing = { fields: new Set(), before: "" };

/**
 * Focuses a field and selects its text, so that typing replaces it.
 * @param {Element} el
 * @param {string} text
 * @param {boolean} append
 * @returns {Promise<Plan>}
 */
async function prepareField(el, text, append) {
  requireEnabled(el);
  const native = (el instanceof HTMLInputElement && !/^(button|checkbox|radio)$/.test(INPUT_ROLES.get(el.type) ?? "")) || el instanceof HTMLTextAreaElement;
  if (!(el instanceof HTMLElement) || !(native || el.isContentEditable || editContextOf(el) || el instanceof HTMLSelectElement)) {
    throw new Refusal(`${describe(el)} takes no text; use browser_click, or the ref of a textbox`);
  }
  if ((native && el.readOnly) || attr(el, "aria-readonly") === "true") throw new Refusal(`${describe(el)} is read-only`);
  if (focused() !== el) await reachElement(el);
  isPassword(el);
  if (el instanceof HTMLSelectElement) return choose(el, [text]), { method: "set" };
  el.focus();
  if (el instanceof HTMLInputElement && /^(date|time|datetime-local|month|week|color|range)$/.test(el.type)) return pick(el, text), { method: "set" };
  const before = textIn(el);
  const wanted = append ? before + text : text;
  if (el instanceof HTMLInputElement && el.type === "number" && Number.isNaN(Number(wanted))) throw new Refusal(`${describe(el)} takes only a number`);
  const unseen = Boolean(editorOf(el) ?? editContextOf(el));
  if (native && !unseen && !append) el.select();
  else if (!native && !unseen) {
    getSelection()?.selectAllChildren(el);
    if (append) getSelection()?.collapseToEnd();
  }
  const active = focused();
  if (!active || !encloses(active, el) || (native && active !== el)) throw new Refusal(`${describe(el)} did not keep the keyboard; click it first`);
  if (append && active !== el) throw new Refusal(`${describe(el)} is only a part of an editor; to append, use the ref of ${describe(active)}`);

  const { fields } = (typing = { fields: new Set([el]), before });
  const [current, around] = [follow(el), textAround(el)];
  effects.expect(() => checkText([current() ?? el, ...[...fields].slice(1)], text, wanted, before, around));
  // Each box of a one-time code, a card number or a date takes a few characters and then moves the focus to the next.
  const segment = native ? el.maxLength > 0 && el.maxLength <= 6 && text.length > el.maxLength : roleOf(el) === "spinbutton";
  if (segment && text.length <= 32) return { method: "keys" };
  if (native && !unseen) return { method: "insert", clear: !append && !text, lastKey: (el instanceof HTMLInputElement ? /[ -~]$/ : /\w$/).test(text) };
  // Editors indent, close brackets and curl quotes as one types, but take a paste as it is.
  const clear = !append && (unseen || before !== "" || el.querySelector("img, hr, table, p + p") !== null);
  const method = unseen || /^\s|[\n()[\]{}<>"'`]/.test(text) ? "paste" : "insert";
  const spaceFirst = append && !unseen && /^ \S/.test(text) && getComputedStyle(el).whiteSpace === "normal";
  return { method, clear, spaceFirst, selectAll: clear && active === el, lastKey: method === "insert" && /[\w,]$/.test(text) };
}

/**
 * Offers text to the focused editor as a paste. The user's clipboard is not involved.
 * @param {string} text
 * @returns {Promise<boolean>} whether the editor took it
 */
async function paste(text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  // Wait a frame, because an editor learns only in a later task that the caret has moved.
  await nextFrame();
  const el = focused();
  if (!el) return false;
  // A page also cancels the event to forbid pasting, and then the field stays as it is.
  let changed = Boolean(editorOf(el) ?? editContextOf(el));
  const observer = new MutationObserver(() => (changed = true));
  observer.observe(el, { subtree: true, childList: true, characterData: true });
  const before = textIn(el);
  const cancelled = !el.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }));
  await Promise.resolve(); // The observer is called in a microtask.
  for (const end = performance.now() + EFFECT_LIMIT; cancelled && !changed && performance.now() < end; ) await nextFrame();
  observer.disconnect();
  const reacted = changed || focused() !== el;
  if (cancelled || !reacted) return cancelled && reacted;
  // An editor may let the paste run into a hidden element, and insert the text itself a moment later.
  await nextFrame();
  return textIn(el) !== before;
}

/** @type {(el: Element, value: string, secret?: boolean) => Outcome} */
function wrongText(el, value, secret = isPassword(el)) {
  const limit = (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) && el.maxLength >= 0 ? `; it takes at most ${el.maxLength} characters` : "";
  return { failure: `${describe(el)} does not hold the text that was typed${secret ? "" : ", but " + quote(value, 200)}${limit}` };
}

/**
 * Reads a field back.
 * @param {Element[]} fields the field, and those to which it passed the focus
 * @param {string} text what was typed
 * @param {string} wanted what the fields should hold
 * @param {string} before
 * @param {string} aroundBefore the text that was around the field
 * @returns {Outcome | undefined}
 */
function checkText(fields, text, wanted, before, aroundBefore) {
  const [el] = fields;
  if (!el || !fields.every((each) => isConnected(each))) return undefined;
  const value = fields.map(textIn).join("");
  if (value === wanted) return undefined;
  const editor = editorOf(el);
  if (editor || !(el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement)) {
    // An editor puts empty spacers in place of the text that it has not drawn.
    const partial = Boolean(editor ?? el.querySelector(":empty:not(img, br, hr, td, th):is([style*=height], [style*=width])"));
    const spaced = partial || squeeze(value).includes(squeeze(text));
    if ((spaced && showsLines(value, wanted, partial)) || (partial && wanted !== text && value !== before && unspaced(value).endsWith(unspaced(text)))) return undefined;
    // A terminal keeps its prompt and its earlier lines.
    if (editor && text && value !== before && unspaced(value).endsWith(unspaced(text)) && !unspaced(wanted).endsWith(unspaced(value))) {
      return { note: `${refOf(el)} shows other text before what was typed.` };
    }
  }
  if (!editor && !isPassword(el) && !`${value}${el instanceof HTMLInputElement ? "" : wanted}`.includes("\n")) {
    if (isReformatted(value, wanted)) return { note: `${refOf(el)} reformatted the text.` };
    // A field for tags moves each finished word out of itself.
    const around = textAround(el);
    const parts = text.split(/[,;]/).map((part) => part.trim());
    const moved = around !== aroundBefore && parts.every((part) => around.includes(part) || part === value.trim());
    if (parts.length > 1 && moved) return { note: `${refOf(el)} split the text into items.` };
  }
  return wrongText(el, value, fields.some(isPassword));
}

/** @type {(el: Element) => string} */
const textAround = (el) => textOf(el.parentElement?.parentElement ?? el);

/** @type {(text: string) => string} */
const unspaced = (text) => text.replace(/\s/g, "");

/**
 * Whether an editor that shows value holds wanted. It may wrap long lines, and space its paragraphs as it likes.
 * @param {string} value
 * @param {string} wanted
 * @param {boolean} partial whether it may show only some lines. The last line is always shown, since that is where the caret is.
 */
function showsLines(value, wanted, partial) {
  const [shown = [], lines = []] = [value, wanted].map((text) => text.split("\n").filter((line) => line.trim()));
  if (!partial && unspaced(value) !== unspaced(wanted)) return false;
  if (!shown.length) return !lines.length;
  /** @type {(line: string) => number} */
  const indent = (line) => line.search(/\S/);
  // Match from the end, since the same line may occur many times.
  let rest = "";
  let line = "";
  for (const [i, each] of shown.reverse().entries()) {
    const part = unspaced(each);
    while (!(i && partial ? rest.includes(part) : rest.endsWith(part))) {
      if (!lines.length || (!(i && partial) && rest)) return partial && line.length > 1000;
      line = lines.pop() ?? "";
      rest = unspaced(line);
    }
    // Editors draw a tab as spaces.
    if (part === unspaced(line) && !line.includes("\t") && indent(each) !== indent(line)) return false;
    rest = rest.slice(0, rest.lastIndexOf(part));
  }
  return true;
}

/**
 * Whether the field's value is the wanted text, only reformatted by an input mask. A mask may change the case and the
 * separators, pad a number with zeros, and add a unit, a country's dialling code or a short prefix such as "INV-".
 * @param {string} value
 * @param {string} wanted
 */
function isReformatted(value, wanted) {
  let [shown = "", typed = ""] = [value, wanted].map((text) => text.toLowerCase());
  const all = shown;
  let at = 0;
  // Every typed character must appear, in order, except separators. A sign or a decimal point does not count as a
  // separator.
  if (![...typed.replace(/[\s()/]|(?<=.)-/g, "")].every((each) => (at = all.indexOf(each, at) + 1) > 0)) return false;
  if (/\d/.test(typed) && !/\p{L}/u.test(typed)) {
    shown = shown.replace(/\p{L}/gu, "");
    // A field for money may take the last digits as cents, which makes another number.
    const [, whole, point = "", fraction = ""] = /^(.*\d)([.,])(\d\d?)\D*$/.exec(shown) ?? [];
    if (whole && !whole.includes(point)) {
      if (!typed.includes(point) && Number(fraction) > 0) return false;
      shown = whole + point + fraction.replace(/0+$/, "");
      if (typed.includes(point)) typed = typed.replace(/0+(\D*)$/, "$1");
    }
  }
  /** @type {(text: string) => string} */
  const essence = (text) => text.replace(/[^\p{L}\p{N}]/gu, "");
  /** @type {(text: string) => string} */
  const unpadded = (text) => essence(text.replace(/(?<!\d)0+(?=\d)/g, ""));
  return [shown, shown.replace(/^(\+\d{1,3}(?=\D)|[\p{L}\d]{1,4}-)/u, "")].some((each) => essence(each) === essence(typed) || unpadded(each) === unpadded(typed));
}
