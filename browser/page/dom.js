// The files of this folder run as one script in an isolated world, where the page's scripts cannot see
// or replace them. This file walks the rendered tree and keeps the refs.

// A form's fields shadow its properties in every world (<input name="firstChild">), so an element
// that may be a form is read through the prototypes.

/** @type {(type: {prototype: object}, name: string) => any} */
const unshadowed = (type, name) => {
  const found = Object.getOwnPropertyDescriptor(type.prototype, name);
  return Function.prototype.call.bind(found?.get ?? found?.value);
};
/** @type {(el: Element) => string} */
const tagOf = unshadowed(Element, "localName");
/** @type {(el: Element, name: string) => string | null} */
const attr = unshadowed(Element, "getAttribute");
/** @type {(el: Element) => boolean} */
const hasAttributes = unshadowed(Element, "hasAttributes");
/** @type {(el: Element, selector: string) => boolean} */
const matches = unshadowed(Element, "matches");
/** @type {(el: Element) => DOMRect} */
const boxOf = unshadowed(Element, "getBoundingClientRect");
/** @type {(el: Element, options?: CheckVisibilityOptions) => boolean} */
const checkVisibility = unshadowed(Element, "checkVisibility");
/** @type {(el: Element, options: ScrollIntoViewOptions) => void} */
const scrollIntoView = unshadowed(Element, "scrollIntoView");
/** @type {(el: Element) => ShadowRoot | null} */
const openRootOf = unshadowed(Element, "shadowRoot");
/** @type {(el: Element) => Element | null} */
const firstElementOf = unshadowed(Element, "firstElementChild");
/** @type {(el: Element) => string} */
const textOf = unshadowed(Node, "textContent");
/** @type {(node: Node) => Node | null} */
const firstChildOf = unshadowed(Node, "firstChild");
/** @type {(node: Node) => Node | null} */
const nextSiblingOf = unshadowed(Node, "nextSibling");
/** @type {(node: Node) => Node | null} */
const parentNodeOf = unshadowed(Node, "parentNode");
/** @type {(node: Node) => Document | ShadowRoot} */
const rootOf = unshadowed(Node, "getRootNode");
/** @type {(node: Node) => boolean} */
const isConnected = unshadowed(Node, "isConnected");

/** Deeper elements are left out, which keeps a walk within the stack. */
const MAX_DEPTH = 600;

/** @type {(list: string) => Set<string>} */
const words = (list) => new Set(list.split(" "));

/** Elements that show none of their content. */
const UNRENDERED = words("script style template noscript head title desc defs datalist");

/** @type {(text: string) => string} */
const squeeze = (text) => text.trim().replace(/\s{2,}|[^\S ]/g, " ");

/** @type {(text: string, limit: number) => string} */
const quote = (text, limit) => JSON.stringify(text.length > limit ? text.slice(0, limit).replace(/[\ud800-\udbff]$/, "") + "…" : text);

/** A Refusal is an error whose message goes to the agent unchanged. */
class Refusal extends Error {}

/**
 * The closed shadow roots, by host. Only the debugging protocol can find them.
 * @type {WeakMap<Element, ShadowRoot>}
 */
const closedRoots = new WeakMap();

/** @type {(el: Element) => ShadowRoot | undefined} */
const shadowOf = (el) => openRootOf(el) ?? closedRoots.get(el);

/**
 * Visits the elements and the runs of text that are rendered as the children of el.
 * @param {Element} el
 * @param {(child: Element | string) => void} visit
 */
function eachChild(el, visit) {
  const tag = tagOf(el);
  if (tag === "slot" && el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned.forEach((node) => visitNode(node, visit));
  }
  if (tag === "details" && attr(el, "open") === null) {
    return el.querySelectorAll(":scope > summary:first-of-type").forEach((node) => visit(node));
  }
  const root = shadowOf(el);
  // Most elements hold only text, which is cheaper to read without making an object of its node.
  if (!root && !firstElementOf(el)) return visit(textOf(el));
  for (let node = firstChildOf(root ?? el); node; node = nextSiblingOf(node)) visitNode(node, visit);
}

/** @type {(node: Node, visit: (child: Element | string) => void) => void} */
function visitNode(node, visit) {
  if (node instanceof Element) visit(node);
  else if (node instanceof Text) visit(node.data);
}

/**
 * Yields el and the elements that it is rendered in, innermost first.
 * @param {Element} el
 * @returns {Generator<Element>}
 */
function* selfAndAncestors(el) {
  for (let node = /** @type {Node | null} */ (el); node; ) {
    if (node instanceof Element) yield node;
    const child = node;
    /** @type {Node | null} */
    const parent = node instanceof ShadowRoot ? node.host : parentNodeOf(node);
    const slots = parent instanceof Element && !(child instanceof ShadowRoot) ? shadowOf(parent)?.querySelectorAll("slot") : undefined;
    node = [...(slots ?? [])].find((slot) => slot.assignedNodes().includes(child)) ?? parent;
  }
}

/** @type {(outer: Element, inner: Element) => boolean} */
const encloses = (outer, inner) => [...selfAndAncestors(inner)].includes(outer);

/** @returns {Element | null} the focused element, even if it is inside a shadow root */
function focused() {
  let el = document.activeElement;
  while (el) {
    const inner = shadowOf(el)?.activeElement;
    if (!inner) break;
    el = inner;
  }
  return el;
}

/** Refs maps numbers to elements for as long as the elements exist. The daemon says which numbers are free. */
class Refs {
  /** @type {WeakMap<Element, number>} */
  #numbers = new WeakMap();
  /** @type {Map<number, WeakRef<Element>>} */
  #elements = new Map();
  #last = 0;
  next = 0;

  /**
   * Starts numbering at next. It first forgets the refs above known, the highest ref that the daemon has received from
   * this document. Those refs came from a call whose answer was lost, so their numbers may be in use elsewhere.
   * @param {number} next
   * @param {number} known
   */
  resume(next, known) {
    for (; this.#last > known; this.#last--) {
      const el = this.#elements.get(this.#last)?.deref();
      if (el) this.#numbers.delete(el);
      this.#elements.delete(this.#last);
    }
    this.next = next;
  }

  /** @param {Element} el */
  assign(el) {
    let number = this.#numbers.get(el);
    if (!number) {
      number = this.#last = this.next++;
      this.#numbers.set(el, number);
      this.#elements.set(number, new WeakRef(el));
    }
    return number;
  }

  /** @param {Element} el */
  numberOf(el) {
    return this.#numbers.get(el);
  }

  /** @param {number} number */
  element(number) {
    const el = this.#elements.get(number)?.deref();
    if (!el || !isConnected(el)) throw new Refusal(`e${number} is no longer on the page; take a browser_snapshot for the present refs`);
    return el;
  }
}

const refs = new Refs();
