// Accessible names, following the W3C's algorithm as Chromium applies it.

/** Names computes accessible names. It caches, so use a new one for each pass over the page. */
class Names {
  /**
   * The labels of each control, by root. This is cached because reading element.labels searches the
   * whole document.
   * @type {Map<Document | ShadowRoot, Map<Element, HTMLLabelElement[]>>}
   */
  #labels = new Map();
  /**
   * The elements whose text is being gathered, so that a cycle of labels does not add an element's text twice.
   * @type {Element[]}
   */
  #open = [];
  #contents = 0;
  #generating = "*";
  /** Whether the last name was the element's content. */
  fromContent = false;

  /** @param {Element} el */
  labelsOf(el) {
    const root = rootOf(el);
    let byControl = this.#labels.get(root);
    if (!byControl) {
      this.#labels.set(root, (byControl = new Map()));
      for (const label of root.querySelectorAll("label")) {
        const control = label.control;
        if (control) byControl.set(control, [...(byControl.get(control) ?? []), label]);
      }
    }
    return byControl.get(el) ?? [];
  }

  /**
   * @param {Element} el
   * @param {string} role
   * @param {CSSStyleDeclaration} style
   */
  of(el, role, style = getComputedStyle(el)) {
    this.fromContent = false;
    const referenced = this.#referenced(el);
    this.#open = [el];
    let name = referenced || squeeze(this.#given(el, true));
    if (!name && NAMED_BY_CONTENT.has(role)) {
      name = squeeze(this.#content(el, style, false, true));
      this.fromContent = name !== "";
    }
    return name || squeeze(attr(el, "title") || attr(el, "placeholder") || attr(el, "aria-placeholder") || "");
  }

  /** @param {Element} el */
  #referenced(el) {
    const ids = attr(el, "aria-labelledby");
    if (!ids) return "";
    const outer = this.#open;
    this.#open = [];
    const parts = ids.split(/\s+/).map((id) => {
      const label = rootOf(el).getElementById(id);
      return label ? this.#part(label, !checkVisibility(label, { visibilityProperty: true }) || attr(label, "aria-hidden") === "true", false) : "";
    });
    this.#open = outer;
    return squeeze(parts.join(" "));
  }

  /**
   * The name that aria-label or HTML gives.
   * @param {Element} el
   * @param {boolean} follow whether to follow aria-labelledby in the labels and captions that are read
   * @returns {string}
   */
  #given(el, follow) {
    const label = attr(el, "aria-label");
    if (label?.trim()) return label;
    const tag = tagOf(el);
    if (LABELABLE.has(tag)) {
      const text = this.labelsOf(el).map((each) => this.#part(each, false, follow)).join(" ");
      if (text.trim()) return text;
    }
    if (el instanceof HTMLInputElement && INPUT_ROLES.get(el.type) === "button") {
      if (el.type === "file") return el.multiple ? "Choose Files" : "Choose File";
      if (el.type === "image") return el.alt || el.value || el.title || "Submit";
      return attr(el, "value") ?? (el.type === "button" ? "" : el.type === "reset" ? "Reset" : "Submit");
    }
    if (tag === "img" || tag === "area") return attr(el, "alt") ?? "";
    const captionTag = el instanceof SVGElement ? "title" : tag === "fieldset" ? "legend" : tag === "table" ? "caption" : "";
    const caption = captionTag && [...el.children].find((child) => tagOf(child) === captionTag);
    if (!caption) return "";
    return captionTag === "title" ? (caption.textContent ?? "") : this.#content(caption, getComputedStyle(caption), false, follow);
  }

  /**
   * What el adds to the name of another element.
   * @param {Element} el
   * @param {boolean} hidden whether hidden content counts, as it does under a hidden label
   * @param {boolean} follow
   * @returns {string}
   */
  #part(el, hidden, follow) {
    const tag = tagOf(el);
    if (UNRENDERED.has(tag) || this.#open.length > MAX_DEPTH || this.#open.includes(el)) return "";
    const style = getComputedStyle(el);
    const display = style.display;
    if (!hidden && (display === "none" || style.visibility !== "visible" || attr(el, "aria-hidden") === "true")) return "";
    if (tag === "br" || tag === "wbr") return " ";
    const role = roleOf(el, tag);
    this.#open.push(el);
    let text = follow ? this.#referenced(el) : "";
    if (!text && /^(textbox|searchbox|combobox|listbox|slider|spinbutton)$/.test(role)) text = currentValue(el, role);
    text ||= this.#given(el, follow);
    const apart = hidden || text !== "" || CONTROLS.has(role) || (display !== "inline" && display !== "contents");
    if (!text && !/^(menu|tree|group|iframe|combobox|listbox|dialog|navigation|toolbar)$/.test(role)) text = this.#content(el, style, hidden, follow);
    this.#open.pop();
    const title = !text.trim() && role && attr(el, "alt") !== "" && attr(el, "title");
    return title ? ` ${title} ` : apart ? ` ${text} ` : text;
  }

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {boolean} hidden
   * @param {boolean} follow
   */
  #content(el, style, hidden, follow) {
    let text = "";
    eachChild(el, (child) => (text += typeof child === "string" ? transformed(child, style.textTransform) : this.#part(child, hidden, follow)));
    // Asking for a pseudo-element's style is slow, so on a large page it pays to read the style sheets first.
    if (++this.#contents === 200) this.#generating = generatingSelector();
    const plain = this.#generating !== "*" && !matches(el, this.#generating) && !shadowOf(el) && rootOf(el) === document;
    return plain ? text : generated(el, "::before") + text + generated(el, "::after");
  }
}

/** @returns {string} a selector for the document's elements to which a style sheet may add text */
function generatingSelector() {
  const selectors = [":not(*)"];
  /** @param {CSSRuleList} rules */
  const gather = (rules) => {
    for (const rule of rules) {
      if (rule instanceof CSSImportRule && rule.styleSheet) gather(rule.styleSheet.cssRules);
      const { style, selectorText = "&", cssRules } = /** @type {Partial<CSSStyleRule>} */ (rule);
      if (style && /"[^"]|\(/.test(style.content)) {
        selectors.push(/&|:scope/.test(selectorText) ? "*" : selectorText.replace(/::(before|after)/g, ":is(*)"));
      }
      if (cssRules) gather(cssRules);
    }
  };
  try {
    for (const sheet of [...document.styleSheets, ...document.adoptedStyleSheets]) gather(sheet.cssRules);
  } catch {
    return "*"; // A sheet from another origin cannot be read.
  }
  return `:is(${selectors})`;
}

/** @type {(text: string, transform: string) => string} */
function transformed(text, transform) {
  if (transform === "capitalize") return text.replace(/(?<![\p{L}\p{N}'’])\p{Ll}/gu, (letter) => letter.toUpperCase());
  return transform === "uppercase" ? text.toUpperCase() : transform === "lowercase" ? text.toLowerCase() : text;
}

const LABELABLE = words("input select textarea button meter progress output");

/** @type {(el: Element, pseudo: string) => string} the text that a style sheet puts before or after el */
function generated(el, pseudo) {
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (!content.includes('"') || style.display === "none") return "";
  let text = "";
  for (const [token, string] of content.matchAll(/url\("(?:[^"\\]|\\.)*"\)|"((?:[^"\\]|\\.)*)"|\//g)) {
    // The text after a slash is alternative text, which replaces what came before.
    if (token === "/") text = " ";
    else text += (string ?? "").replace(/\\(?:[0-9a-f]+ ?|(.))/g, (_, escaped) => escaped ?? " ");
  }
  return text && style.display !== "inline" ? ` ${text} ` : text;
}
