// Roles and states, following ARIA and its mapping of HTML.

/** Interactive roles. An element gets the role generic only if its content is editable. */
const CONTROLS = words(
  "button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem textbox searchbox combobox listbox slider spinbutton generic",
);
/** Roles that get a line, with their content beneath it. */
const CONTAINERS = words(
  "banner navigation main contentinfo complementary search form region dialog alertdialog alert status log table grid treegrid " +
    "tablist tabpanel menu menubar tree radiogroup group toolbar tooltip application",
);
/** Roles whose content is their name. */
const NAMED_BY_CONTENT = words("button link checkbox radio switch tab menuitem menuitemcheckbox menuitemradio option treeitem heading clickable");
/** Roles that get a line although they are not interactive. */
const PASSIVE_ROLES = words("heading image progressbar meter canvas video audio iframe");
/** The other roles that an author may give. They override the element's own, and get no line. */
const IGNORED_ROLES = words("presentation none generic list listitem cell gridcell columnheader rowheader rowgroup article document separator note figure paragraph");

/** @type {Map<string, string>} */
const TAG_ROLES = new Map(
  Object.entries({
    button: "button", summary: "button", textarea: "textbox", nav: "navigation", main: "main", aside: "complementary", search: "search",
    form: "form", section: "region", dialog: "dialog", output: "status", table: "table", tr: "row", fieldset: "group", img: "image",
    svg: "image", progress: "progressbar", meter: "meter", canvas: "canvas", video: "video", audio: "audio", iframe: "iframe",
    frame: "iframe", h1: "heading", h2: "heading", h3: "heading", h4: "heading", h5: "heading", h6: "heading",
  }),
);
/** @type {Map<string, string>} */
const INPUT_ROLES = new Map(
  Object.entries({
    button: "button", submit: "button", reset: "button", image: "button", file: "button", checkbox: "checkbox", radio: "radio",
    range: "slider", number: "spinbutton", search: "searchbox",
  }),
);

/** @type {(el: Element) => boolean} */
const isEditingHost = (el) => /^(|true|plaintext-only)$/i.test(attr(el, "contenteditable") ?? "false") || (el instanceof HTMLBodyElement && el.isContentEditable);

/**
 * @param {Element} el
 * @param {string} tag
 * @returns {string} the element's role, or "" for one that the outline does not show
 */
function roleOf(el, tag = tagOf(el)) {
  let own = implicitRole(el, tag);
  if (own === "iframe" || (!hasAttributes(el) && tag !== "body")) return own;
  for (const given of attr(el, "role")?.toLowerCase().split(/\s+/) ?? []) {
    if (given === "img") return "image";
    if (IGNORED_ROLES.has(given)) {
      if (!CONTROLS.has(own) || (given !== "none" && given !== "presentation")) own = "";
      break;
    }
    if (CONTROLS.has(given) || CONTAINERS.has(given) || given === "row" || (PASSIVE_ROLES.has(given) && given !== "iframe")) return given;
  }
  return !own && isEditingHost(el) ? "generic" : own;
}

/** @type {(el: Element, tag: string) => string} */
function implicitRole(el, tag) {
  switch (tag) {
    case "a":
    case "area":
      return (attr(el, "href") ?? attr(el, "onclick")) === null ? "" : "link";
    case "input":
      if (!(el instanceof HTMLInputElement)) return "";
      return el.list && el.type !== "range" ? "combobox" : (INPUT_ROLES.get(el.type) ?? "textbox");
    case "select":
      return el instanceof HTMLSelectElement && (el.multiple || el.size > 1) ? "listbox" : "combobox";
    case "header":
    case "footer":
      if (matches(el, ":is(article, aside, main, nav, section) *")) return "";
      return tag === "header" ? "banner" : "contentinfo";
    default:
      return TAG_ROLES.get(tag) ?? "";
  }
}

/** @type {(role: string) => boolean} whether an element's content is its value */
const holdsText = (role) => role === "textbox" || role === "generic";

/** @type {(el: Element, role: string) => string} */
function currentValue(el, role) {
  if (el instanceof HTMLInputElement) {
    if (el.type === "file") return [...(el.files ?? [])].map((file) => file.name).join(", ");
    if (role === "button" || el.type === "checkbox" || el.type === "radio") return "";
  }
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) return isPassword(el) ? el.value && "•••" : textIn(el);
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => option.label).join(", ");
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return attr(el, "value") ?? "";
  if (holdsText(role) && el instanceof HTMLElement) return textIn(el);
  return attr(el, "aria-valuetext") ?? attr(el, "aria-valuenow") ?? "";
}

/** @type {(el: Element) => boolean} */
const isDisabled = (el) => matches(el, ":disabled, [aria-disabled=true], [aria-disabled=true] *");

/** The words for ARIA's states, by attribute and value. */
const STATES = new Map(
  Object.entries({
    "aria-checked=true": "checked", "aria-checked=mixed": "mixed", "aria-pressed=true": "pressed", "aria-pressed=mixed": "mixed",
    "aria-selected=true": "selected", "aria-expanded=true": "expanded", "aria-expanded=false": "collapsed", "aria-invalid=true": "invalid",
    "aria-required=true": "required", "aria-readonly=true": "readonly", "aria-busy=true": "busy", "aria-current=page": "current",
    "aria-current=true": "current", "aria-current=step": "current",
  }),
);
/** @type {(el: Element) => string[]} */
const attributeNames = unshadowed(Element, "getAttributeNames");

/** @type {(el: Element, role: string) => string} */
function statesOf(el, role) {
  let states = "";
  /** @type {(state: string | false | undefined) => void} */
  const add = (state) => {
    if (state && !states.includes(state)) states += " " + state;
  };
  for (const name of attributeNames(el)) {
    if (name.startsWith("aria-")) add(STATES.get(`${name}=${attr(el, name)}`));
  }
  if (el instanceof HTMLInputElement) {
    add(el.indeterminate ? "mixed" : el.checked && "checked");
    add(/^(password|file|date|time|datetime-local|month|week|color)$/.test(el.type) && `type=${el.type}`);
  }
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement) {
    add(el.required && "required");
    add(attr(el, "readonly") !== null && "readonly");
    add(el.matches(":user-invalid") && (isPassword(el) ? "invalid" : `invalid=${quote(el.validationMessage, 120)}`));
  }
  add(role !== "textbox" && isEditingHost(el) && "editable");
  if (role === "button" && tagOf(el) === "summary") add(matches(el, "[open] > *") ? "expanded" : "collapsed");
  if (role === "heading") add(`level=${Number(attr(el, "aria-level")) || Number(tagOf(el)[1]) || 2}`);
  else add(isDisabled(el) && "disabled");
  return states;
}
