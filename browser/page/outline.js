// The outline is made in one walk over the rendered tree. All of the page's text is quoted, so that it
// cannot pose as an element or as a line written by Thole.

const NAME_LIMIT = 300;
const TEXT_LIMIT = 1000;
const ROW_LIMIT = 800;
/** Starts the line that stands for a frame's content, which the daemon fills in. */
const FRAME_MARK = "\0";

/** The built-in elements that can have a shadow root. */
const HOSTS = words("article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span");
/** How many elements without any sign of a closed shadow root are checked for one in each outline. */
const UNLIKELY_HOST_LIMIT = 100;
/**
 * The elements that were checked for a closed shadow root, and whether they showed signs of one then.
 * @type {WeakMap<Element, boolean>}
 */
const checkedHosts = new WeakMap();

/**
 * What an element's content inherits from it.
 * @typedef {object} Scope
 * @property {boolean | undefined} [mute] the text is already shown, as a name or a value
 * @property {boolean | undefined} [control] a click here belongs to an element further out
 * @property {boolean | undefined} [pointer] the cursor is that of an element further out
 * @property {boolean | undefined} [pre] line breaks count
 */

const CELLS = "td, th, [role$=cell], [role$=header]";
/** The elements that the outline leaves out with their content, even if they are rendered. */
const LEFT_OUT = "[aria-hidden=true]:not(body, html), [inert], [hidden=until-found]";
const CELL_GROUPS = `:not(${CELLS}, ${LEFT_OUT}):has(${CELLS}):not(:has(tr, [role=row]))`;

/** The kinds of box that are checked for scrolling. */
const SCROLLERS = words("block flex grid inline-block inline-flex inline-grid flow-root");

/** @type {(el: Element, tag: string, style: CSSStyleDeclaration) => boolean} A block of code is read whole, however wide. */
function scrollable(el, tag, style) {
  const directions = scrollsIn(el, style);
  return directions !== undefined && (directions.y || (tag !== "pre" && tag !== "code"));
}

/** @type {(el: Element) => string} */
function targetOf(el) {
  if (!(el instanceof HTMLAnchorElement || el instanceof HTMLAreaElement)) return "";
  let url = attr(el, "href") ?? "";
  if (url === "#") return "";
  if (!/^(#|\/(?![/\\]))/.test(url)) {
    url = el.href;
    if (!url || url.startsWith("javascript:")) return "";
    url = url.startsWith(origin + "/") ? url.slice(origin.length) : url.replace(/^(\w+:\/\/)[^/]*@/, "$1");
  }
  return " -> " + (url.length > 200 ? url.slice(0, 200) + "…" : url).replace(/[\s"]/g, encodeURIComponent);
}

/** @type {(el: Element) => string} how a message names an element */
function describe(el) {
  const role = roleOf(el);
  const name = new Names().of(el, role || "clickable");
  const number = refs.numberOf(el);
  return (role || selectorOf(el)) + (name && " " + quote(name, 80)) + (number ? ` [e${number}]` : "");
}

/** @type {(el: Element) => string} the tag with its id or first classes, by which to find it in the source */
function selectorOf(el) {
  const id = attr(el, "id");
  const names = id ? ["#" + id] : (attr(el, "class")?.match(/\S+/g) ?? []).slice(0, 2).map((name) => "." + name);
  return (tagOf(el) + names.join("")).replace(/[^\w#.-]/g, "").slice(0, 60);
}

class Outline {
  /** @type {string[]} */
  lines = [];
  /** @type {string[]} the lines of open modals, the last one opened first */
  modals = [];
  /** @type {Map<Element, boolean>} the elements to check for a closed shadow root */
  hosts = new Map();
  /** @type {Set<ShadowRoot>} */
  roots = new Set();
  #names = new Names();
  #indent = "";
  #depth = 0;
  #unlikelyHosts = 0;
  /** The text gathered so far for the current line. */
  #text = "";
  #pre = false;
  /** @type {Element | undefined} the element around text that was searched for */
  #found;
  /** @type {Set<Element> | undefined} the parts of editors whose text is already shown, as a value */
  #surfaces;
  #find;
  #detailed;

  /**
   * @param {string} find text that gets a ref where it occurs, in lower case
   * @param {boolean} detailed whether long values and lists of options are given
   */
  constructor(find, detailed) {
    this.#find = find;
    this.#detailed = detailed;
  }

  /** Ends the line of text. */
  flush() {
    if (!this.#text) return;
    // Editors keep a place for the caret with a character that has no width.
    const text = (this.#pre ? this.#text.trim() : squeeze(this.#text)).replace(/^[\u200b ]+$/, "");
    const ref = this.#found ? ` [e${refs.assign(this.#found)}]` : "";
    for (let start = 0, end; start < text.length; start = end) {
      end = start + TEXT_LIMIT;
      if (end < text.length) {
        const space = text.lastIndexOf(" ", end);
        end = space > start + TEXT_LIMIT / 2 ? space + 1 : end + Number((text.codePointAt(end - 1) ?? 0) > 0xffff);
      }
      this.lines.push(this.#indent + JSON.stringify(text.slice(start, end)) + ref);
    }
    this.#text = "";
    this.#pre = false;
    this.#found = undefined;
  }

  /**
   * @param {Element} el
   * @param {Scope} scope
   * @returns {boolean} whether el is rendered
   */
  element(el, scope) {
    const tag = tagOf(el);
    if (UNRENDERED.has(tag) || this.#depth > MAX_DEPTH) return false;
    const hasAttrs = hasAttributes(el);
    if (hasAttrs && matches(el, LEFT_OUT)) return false;
    const style = getComputedStyle(el);
    const display = style.display;
    if (tag === "area" ? !imageOf(el) : display === "none") return false;
    const visible = style.visibility === "visible";
    let role = visible ? roleOf(el, tag) : "";
    if (this.#surfaces?.has(el)) scope = { ...scope, mute: true };
    const scrolls = visible && SCROLLERS.has(display) && !scope.mute && !holdsText(role) && scrollable(el, tag, style);
    const clickable = visible && !scope.control && !CONTROLS.has(role) && this.#clickable(el, tag, style, hasAttrs, scope);
    if (scrolls && !role) role = "scrollable";
    else if (clickable && !role) role = "clickable";
    if (clickable && style.cursor === "pointer") scope = { ...scope, pointer: true };

    const block = tag === "br" || !(display.startsWith("inline") || display === "contents");
    if (block) this.flush();
    else if (display.startsWith("inline-")) this.#text += " ";
    if (tag === "pre") scope = { ...scope, pre: true };
    else if (tag === "label" && this.#namesItsControl(el)) scope = { ...scope, mute: true, control: true };

    this.#depth++;
    if (role === "row") this.#row(el, scope, clickable);
    else if (role.endsWith("dialog") && matches(el, ":modal, [aria-modal=true]")) this.#modal(el, role, scope);
    else if (role) this.#item(el, role, style, scope, clickable, scrolls);
    else this.#children(el, scope, visible);
    this.#depth--;

    if (block) this.flush();
    else if (display.startsWith("inline-")) this.#text += " ";
    return true;
  }

  /**
   * Whether an element without a role shows that it takes clicks.
   * @param {Element} el
   * @param {string} tag
   * @param {CSSStyleDeclaration} style
   * @param {boolean} hasAttrs
   * @param {Scope} scope
   */
  #clickable(el, tag, style, hasAttrs, scope) {
    if (tag === "body" || tag === "html") return false;
    if (el instanceof HTMLLabelElement && el.control) return !checkVisibility(el.control, { visibilityProperty: true });
    if (!scope.pointer && style.cursor === "pointer") return true;
    if (!hasAttrs) return false;
    // Dialogs and menus trap the focus between empty elements that take no clicks.
    return matches(el, "[onclick], [ondblclick], [ondrop], [draggable=true]") || (matches(el, "[tabindex='0']") && !(matches(el, ":empty") && style.pointerEvents === "none"));
  }

  /** @param {Element} label */
  #namesItsControl(label) {
    const control = label instanceof HTMLLabelElement && label.control;
    return control && checkVisibility(control, { visibilityProperty: true }) && !matches(control, "[aria-label], [aria-labelledby], [aria-hidden=true]");
  }

  /**
   * @param {Element} el
   * @param {Scope} scope
   * @param {boolean} visible
   */
  #children(el, scope, visible) {
    let shown = false;
    eachChild(el, (child) => {
      if (typeof child === "string") {
        shown ||= child.trim() !== "";
        if (scope.mute || !visible) return;
        this.#text += child;
        this.#pre ||= scope.pre === true;
        if (this.#find && !this.#found && squeeze(this.#text).toLowerCase().includes(this.#find)) this.#found = el;
      } else if (this.element(child, scope)) shown = true;
    });
    this.#noteHost(el, shown);
  }

  /**
   * Notes whether to check el for a closed shadow root. Checking every element would take longer than
   * the walk. So custom elements and empty elements that take up room are always checked, and a few of
   * the others each time.
   * @param {Element} el
   * @param {boolean} shown
   */
  #noteHost(el, shown) {
    const tag = tagOf(el);
    const custom = tag.includes("-");
    if (!custom && !HOSTS.has(tag)) return;
    const root = shadowOf(el);
    if (root) return void this.roots.add(root);
    const before = checkedHosts.get(el);
    if (before) return;
    if (custom ? matches(el, ":defined") : !shown && boxOf(el).height > 0) this.hosts.set(el, true);
    else if (before === undefined && this.#unlikelyHosts++ < UNLIKELY_HOST_LIMIT) this.hosts.set(el, false);
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   * @param {Scope} scope
   * @param {boolean} clickable
   * @param {boolean} scrolls
   */
  #item(el, role, style, scope, clickable, scrolls = false) {
    let name = this.#names.of(el, role, style);
    let nameIsContent = this.#names.fromContent;
    if (nameIsContent && role === "clickable" && name.length > 80) [name, nameIsContent] = ["", false];
    const control = clickable || scrolls || CONTROLS.has(role);
    const needsName = role === "image" || role === "form" || role === "region" || role === "group";
    if (!control && ((needsName && !name) || (role === "image" && scope.mute))) return this.#children(el, scope, true);

    this.flush();
    const number = refs.assign(el);
    let line = `${this.#indent}${role}${name && " " + quote(name, NAME_LIMIT)} [e${number}]`;
    const subject = el instanceof HTMLLabelElement ? (el.control ?? el) : el;
    line += statesOf(subject, role);
    if (scrolls && role !== "scrollable") line += " scrollable";
    if (role === "textbox") for (const surface of editorOf(el)?.surfaces ?? []) (this.#surfaces ??= new Set()).add(surface);
    const value = role === "link" ? "" : currentValue(subject, role);
    if (value) line += " value=" + quote(value, this.#detailed ? 6000 : NAME_LIMIT);
    if (el instanceof HTMLSelectElement) line += this.#options(el);
    const count = this.lines.push(line + targetOf(el));
    if (role === "iframe") return void this.lines.push(`${this.#indent}  ${FRAME_MARK}${number}`);
    if (/^(input|textarea|select|img|video|audio)$/.test(tagOf(el))) return;

    const mute = nameIsContent ? name.length <= NAME_LIMIT : holdsText(role) || (name !== "" && NAMED_BY_CONTENT.has(role) && repeats(name, el));
    const outer = this.#indent;
    if (outer.length < 40) this.#indent += "  ";
    const owns = CONTROLS.has(role) || subject !== el;
    this.#children(el, { ...scope, mute: mute || (scope.mute && !CONTAINERS.has(role)), control: owns || scope.control }, true);
    this.flush();
    this.#indent = outer;
    if (!name && !control && CONTAINERS.has(role) && this.lines.length === count) this.lines.pop();
  }

  /** @param {HTMLSelectElement} select */
  #options(select) {
    const limit = this.#detailed ? 300 : 12;
    const all = [...select.options];
    const more = all.length > limit ? ` and ${all.length - limit} more` : "";
    return ` options=[${all.slice(0, limit).map((option) => quote(option.label, 60))}${more}]`;
  }

  /**
   * Returns the lines that walk makes, unindented, without adding them.
   * @param {() => void} walk
   */
  #collect(walk) {
    this.flush();
    const lines = this.lines;
    const indent = this.#indent;
    this.lines = [];
    this.#indent = "";
    walk();
    this.flush();
    const made = this.lines;
    this.lines = lines;
    this.#indent = indent;
    return made;
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {Scope} scope
   */
  #modal(el, role, scope) {
    const lines = this.#collect(() => this.#item(el, role, getComputedStyle(el), { pre: scope.pre }, false));
    const box = boxOf(el);
    // Some pages keep a closed modal rendered, but transparent or off screen.
    const open = lines.length > 0 && checkVisibility(el, { opacityProperty: true }) && box.right > 0 && box.left < innerWidth;
    if (!open) return lines.forEach((line) => this.lines.push(this.#indent + line));
    lines[0] += " modal";
    this.modals = lines.concat(this.modals);
  }

  /**
   * Visits a row's children. If a child only groups cells, as a grid's pinned columns do, it visits the cells instead.
   * @param {Element} el
   * @param {Scope} scope
   * @param {(child: Element | string) => void} visit
   */
  #eachCell(el, scope, visit) {
    eachChild(el, (child) => {
      if (typeof child === "string" || !matches(child, CELL_GROUPS) || roleOf(child)) return visit(child);
      const [tag, style] = [tagOf(child), getComputedStyle(child)];
      const shown = style.display !== "none" && style.visibility === "visible";
      const needsRef = scrollable(child, tag, style) || (!scope.control && this.#clickable(child, tag, style, true, scope));
      if (shown && !needsRef) this.#eachCell(child, scope, visit);
      else visit(child);
    });
  }

  /**
   * A row takes one line, unless it is long or lays out a page.
   * @param {Element} el
   * @param {Scope} scope
   * @param {boolean} clickable
   */
  #row(el, scope, clickable) {
    const head = clickable || attr(el, "aria-selected") ? `row [e${refs.assign(el)}]${statesOf(el, "row")}` : "row";
    /** @type {string[][]} */
    const cells = [];
    this.#eachCell(el, scope, (child) => {
      // An empty cell keeps its place. Any other empty child, such as a handle to resize a column, is left out.
      let rendered = false;
      const lines = this.#collect(() => {
        if (typeof child !== "string") rendered = this.element(child, scope) && matches(child, CELLS);
        else if (!scope.mute) this.#text = child;
      });
      if (rendered || lines.length) cells.push(lines);
    });
    if (!cells.some((lines) => lines.length)) return;
    const line = cells.map((lines) => (lines.length === 1 ? lines[0] : lines.map((each) => each.trimStart()).join(" "))).join(" | ");
    if (line.length <= ROW_LIMIT && !line.includes(FRAME_MARK)) return void this.lines.push(`${this.#indent}${head} ${line}`);
    this.lines.push(this.#indent + head);
    for (const each of cells.flat()) this.lines.push(`${this.#indent}  ${each}`);
  }
}

/** @type {(name: string, el: Element) => boolean} whether el's text adds nothing to its name */
function repeats(name, el) {
  const text = squeeze(textOf(el)).toLowerCase();
  return text.length <= 2 || name.toLowerCase().includes(text);
}
