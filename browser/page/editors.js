// Reading editors. A rich-text editor is an editable element. Most code editors instead receive keys in an invisible
// field, and draw their lines beside it.

/**
 * @typedef {object} Editor
 * @property {Element} frame the element that holds the unseen field and the lines
 * @property {Element[]} surfaces the parts that show the text. They have the I-beam cursor, and line numbers do not.
 */

/** @type {(el: Element) => {text: string} | undefined} */
const editContextOf = (el) => /** @type {{editContext?: {text: string}}} */ (el).editContext ?? undefined;

/** @type {(field: Element) => Editor | undefined} the code editor that receives its keys through field, if there is one */
function editorOf(field) {
  if (!editContextOf(field)) {
    if (!(field instanceof HTMLTextAreaElement)) return undefined;
    const { position, opacity, color } = getComputedStyle(field);
    if (position !== "absolute" && position !== "fixed") return undefined;
    const clipped = field.parentElement && boxOf(field.parentElement).height < 2 && getComputedStyle(field.parentElement).overflow === "hidden";
    if (opacity !== "0" && color !== "rgba(0, 0, 0, 0)" && boxOf(field).width > 4 && !clipped) return undefined;
  }
  const frame = [...selfAndAncestors(field)].slice(1, 4).find((each) => boxOf(each).width > 20 && boxOf(each).height > 8);
  if (!frame || frame === document.body) return undefined;
  /** @type {Element[]} */
  const surfaces = [];
  /** @type {(el: Element | string) => void} */
  const search = (el) => {
    if (typeof el === "string" || el === field || matches(el, "input, textarea")) return;
    if (getComputedStyle(el).cursor === "text") surfaces.push(el);
    else eachChild(el, search);
  };
  search(frame);
  return surfaces.length ? { frame, surfaces } : undefined;
}

/**
 * Returns the lines of text in roots, each with the block that it is in.
 * @param {Element[]} roots
 * @param {(el: Element, style: CSSStyleDeclaration) => boolean} counts
 */
function linesIn(roots, counts) {
  /** @type {{text: string, block: Element}[]} */
  const lines = [];
  let text = "";
  /** @type {(el: Element, outer: Element, depth: number) => void} */
  const walk = (el, outer, depth) => {
    const style = getComputedStyle(el);
    if (style.display === "none" || style.visibility !== "visible" || depth > MAX_DEPTH || UNRENDERED.has(tagOf(el)) || (depth && !counts(el, style))) return;
    /** @type {(block: Element) => void} */
    const end = (block) => {
      lines.push({ text: text.replaceAll("\u00a0", " ").replace(/[\u200b\ufeff]/g, ""), block });
      text = "";
    };
    if (tagOf(el) === "br") return end(outer);
    const block = depth && /^(inline|contents|ruby)/.test(style.display) ? outer : el;
    if (block === el && text) end(outer);
    const collapses = /^(normal|nowrap)$/.test(style.whiteSpace);
    eachChild(el, (child) => {
      if (typeof child !== "string") return walk(child, block, depth + 1);
      if (collapses) return void (text += child.replace(/[ \t\n]+/g, (_, at) => (at || text ? " " : "")));
      child.split("\n").forEach((part, i) => {
        if (i) end(block);
        text += part;
      });
    });
    if (block === el && text) end(block);
  };
  for (const root of roots) walk(root, root, 0);
  return lines;
}

/** @type {(el: Element) => string} the text of an editable element, without its placeholder */
function editableText(el) {
  const lines = linesIn([el], (each, style) => attr(each, "aria-hidden") !== "true" && (attr(each, "contenteditable") !== "false" || style.pointerEvents !== "none"));
  return lines.map((line) => line.text).join("\n").trimEnd();
}

/** @type {(editor: Editor) => string} the lines that the editor has drawn. They are sorted by position, since the DOM may have them in any order. */
function drawnText({ surfaces }) {
  const lines = linesIn(surfaces, (el, style) => style.cursor === "text" && !matches(el, "textarea, [class*=placeholder i]"))
    .filter(({ text }) => text.trim())
    .map(({ text, block }) => ({ text, box: boxOf(block) }))
    .sort((a, b) => a.box.top - b.box.top);
  const height = lines.reduce((least, { box }) => Math.min(least, Math.max(box.height, 8)), Infinity);
  return lines.map(({ text, box }, i) => {
    const above = lines[i - 1]?.box;
    const blanks = above ? Math.round((box.top - above.bottom) / height) : -1;
    return "\n".repeat(above ? Math.min(Math.max(blanks, 0), 50) + 1 : 0) + text;
  }).join("");
}

/** @type {(el: Element) => string} the text that a field or an editor shows. It may be a password. */
function textIn(el) {
  const editor = editorOf(el);
  if (editor) return drawnText(editor);
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) return el.value;
  return editContextOf(el)?.text ?? editableText(el);
}
