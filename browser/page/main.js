// The operations that the daemon calls.

/** @type {Element[]} the elements of the last outline that may have a closed shadow root */
let pendingHosts = [];
/** @type {(Document | ShadowRoot)[]} the trees of the last outline */
let knownRoots = [document];

/**
 * Calls changed at each mutation of the page or of a field's value, until the returned function is called.
 * @param {() => void} changed
 */
function watchPage(changed) {
  const observer = new MutationObserver(changed);
  for (const root of knownRoots) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  if (!scriptless) addEventListener("input", changed, true);
  return () => {
    observer.disconnect();
    removeEventListener("input", changed, true);
  };
}

/** The operations that hand out refs. */
const refOperations = {
  /**
   * @param {number} root the ref of the one element to outline, or 0
   * @param {string} find
   */
  outline(root, find) {
    const outline = new Outline(find.toLowerCase(), root > 0);
    const top = root ? refs.element(root) : document.documentElement;
    if (top) outline.element(top, {});
    outline.flush();
    for (const [el, likely] of outline.hosts) checkedHosts.set(el, likely);
    pendingHosts = [...outline.hosts.keys()];
    if (!root) knownRoots = [document, ...outline.roots];
    const { modals, lines } = outline;
    const text = (modals.length && lines.length ? modals.concat("(behind the modal)", lines) : modals.concat(lines)).join("\n");
    return { text, hosts: pendingHosts.length, title: document.title };
  },

  /** @param {Point} point */
  pick(point) {
    const hit = elementAt(point);
    if (!hit) throw new Refusal("there is no element at that point");
    const el = [...selfAndAncestors(hit)].find((each) => CONTROLS.has(roleOf(each))) ?? hit;
    const ref = refs.assign(el);
    const role = roleOf(el);
    return { ref, text: describe(el) + (role && ` (${selectorOf(el)})`), inside: linearMap(el).inward(point) };
  },
};

const operations = {
  /**
   * @param {number} next
   * @param {number} known
   * @param {keyof typeof refOperations} name
   * @param {unknown[]} args
   */
  numbering(next, known, name, ...args) {
    refs.resume(next, known);
    const result = Reflect.apply(refOperations[name], undefined, args);
    return { result, next: refs.next };
  },

  /**
   * Runs an operation whose effects are checked.
   * @param {boolean} first whether it is the action's first in this document
   * @param {string} name
   * @param {unknown[]} args
   * @returns {unknown}
   */
  expecting(first, name, ...args) {
    if (first) effects.reset();
    return Reflect.apply(Reflect.get(operations, name), undefined, args);
  },

  outcomes: () => effects.outcomes(),

  expectDrag,

  expectScroll,

  expectSubmit,

  hosts: () => pendingHosts.splice(0),

  /** @param {ShadowRoot} root */
  adopt: (root) => void closedRoots.set(root.host, root),

  /** @param {number} ref */
  element: (ref) => refs.element(ref),

  focus() {
    const el = focused();
    return el && el !== document.body ? describe(el) : "";
  },

  /**
   * @param {number} ref
   * @param {{button: string, clicks: number, offset: Offset | null}} aim the button that will be pressed, if any, and how often
   */
  async aim(ref, { button, clicks, offset }) {
    const el = refs.element(ref);
    if (button) requireEnabled(el);
    if (button && el instanceof HTMLSelectElement) throw new Refusal(`${describe(el)} is a list of options; use browser_select`);
    const point = await reachElement(el, offset);
    const hit = elementAt(point) ?? el;
    // A disabled control swallows the click, even when it is a part of a custom element.
    if (clicks) for (const each of selfAndAncestors(hit)) if (matches(each, ":disabled:not(fieldset)")) requireEnabled(each);
    if (button === "middle" && [el, hit].some((each) => matches(each, ":read-write") || editContextOf(each))) {
      throw new Refusal("a middle click would paste the user's selection; use browser_type");
    }
    if (clicks) expectClick(el, button === "left" && clicks === 1 && !offset);
    return point;
  },

  /**
   * Returns the point at which a drag ends. There is no hit test, since what is being dragged may cover the point.
   * @param {number} ref
   * @param {Offset | null} offset
   */
  async destination(ref, offset) {
    const el = refs.element(ref);
    const point = () => pointAt(el, offset ?? {});
    if (!offset) scrollIntoView(el, { block: "nearest", inline: "nearest", behavior: "instant" });
    const clipped = [...selfAndAncestors(el)].some((each) => scrollsIn(each) && !contains(boxOf(each), point()));
    if (clipped || !contains(new DOMRect(0, 0, innerWidth, innerHeight), point())) scrollToPoint(el, point);
    await nextFrame();
    return point();
  },

  /**
   * Converts a point in a frame to this document's coordinates, and checks that a click there reaches
   * the frame.
   * @param {number} ref
   * @param {Point} point
   */
  async aimThrough(ref, point) {
    const frame = refs.element(ref);
    const outer = () => linearMap(frame).outward(point);
    await reach(frame, () => [outer()], scrollsToPoint(frame, outer), true);
    // Chromium routes input to a frame in another process by the last drawn layout.
    await drawn();
    return outer();
  },

  /** @param {Point} point */
  hovered(point) {
    const hit = elementAt(point);
    // Without a doctype, a bare :hover matches only links.
    return !hit || matches(hit, ":is(:hover)");
  },

  drawn,

  /** @param {number} ref */
  async reveal(ref) {
    const el = refs.element(ref);
    const shown = editorOf(el)?.frame ?? el;
    if (hasArea(boxOf(shown))) scrollIntoView(shown, { block: "nearest", inline: "nearest", behavior: "instant" });
    else scrollsTo(shown)[0]?.();
    await nextFrame();
    const { x, y, width, height } = extentOf(shown);
    if (!width || !height) throw new Refusal(`${describe(el)} is hidden or has no size`);
    return { x, y, width, height };
  },

  /**
   * @param {number} ref
   * @param {Point} point
   */
  outOfFrame: (ref, point) => linearMap(refs.element(ref)).outward(point),

  viewport() {
    const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
    return {
      view: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
      page: { x: 0, y: 0, width: Math.max(scrollWidth, innerWidth), height: Math.max(scrollHeight, innerHeight) },
      density: devicePixelRatio,
    };
  },

  /**
   * @param {number} ref
   * @param {string} text
   * @param {boolean} append
   */
  prepareField: (ref, text, append) => prepareField(refs.element(ref), text, append),

  paste,

  /** Waits until the page has moved the focus, if it will, and notes the field that gets the next key. */
  async nextKey() {
    await drawn();
    const el = focused();
    if (el && matches(el, ":read-write")) typing.fields.add(el);
  },

  /**
   * Whether a field has ignored the text that was inserted, as happens with an input mask that accepts only key
   * presses.
   * @param {string} text
   */
  ignored(text) {
    const [el] = typing.fields;
    if (!(el instanceof HTMLInputElement) || el.type === "number" || /[,;]/.test(text)) return false;
    return el.value === "" || (el.value === typing.before && el.selectionStart !== el.selectionEnd);
  },

  /**
   * @param {number} ref
   * @param {string[]} values
   */
  async select(ref, values) {
    const el = refs.element(ref);
    if (!(el instanceof HTMLSelectElement)) throw new Refusal(`${describe(el)} is not a select; click it, then click the option`);
    requireEnabled(el);
    await reachElement(el);
    choose(el, values);
  },

  /**
   * Waits for a frame without mutations, or for a few frames.
   * @returns {Promise<boolean>} whether the page came to rest
   */
  async rest() {
    let changed = true;
    const stop = watchPage(() => (changed = true));
    for (let frames = 0; changed && frames < 5; frames++) {
      changed = false;
      await nextFrame();
    }
    stop();
    return !changed;
  },

  /** @param {number} ms the longest wait, since styles and iframes can change without a mutation in this document */
  async mutation(ms) {
    let stop = () => {};
    await Promise.race([new Promise((resolve) => (stop = watchPage(() => resolve(undefined)))), delay(ms)]);
    stop();
    await nextFrame();
  },

  /** @param {string} selector */
  shows(selector) {
    try {
      document.createDocumentFragment().querySelector(selector);
    } catch {
      throw new Refusal(`${quote(selector, 200)} is not a CSS selector; to wait for words, use text`);
    }
    // Frameworks copy a field's value to its value attribute, so selectors could guess a password
    // letter by letter.
    const guarded = knownRoots.some((root) => [...root.querySelectorAll("input[value]")].some(isPassword));
    if (guarded && /\[[^\]=]*(value|\\)[^\]=]*=/i.test(selector.replace(/\/\*.*?\*\//gs, ""))) {
      throw new Refusal("a selector may not test values on a page with a password; wait for text instead");
    }
    return knownRoots.some((root) => [...root.querySelectorAll(selector)].some((el) => checkVisibility(el, { visibilityProperty: true })));
  },
};

/**
 * The script's only entry point.
 * @param {keyof typeof operations} name
 * @param {unknown[]} args
 */
async function perform(name, ...args) {
  try {
    return await Reflect.apply(operations[name], undefined, args);
  } catch (error) {
    // Throwing a string tells the daemon that this is a refusal and not a bug in the script.
    throw error instanceof Refusal ? error.message : error;
  }
}
