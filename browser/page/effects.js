// Checks that an action had its effect. The action records what it expects beforehand, and the daemon asks for the
// outcome once the page has settled.

/** @typedef {{failure?: string, note?: string}} Outcome A note must hold no text of the page. */

/** How long a page may take to show an effect before it counts as missing. */
const EFFECT_LIMIT = 400;

class Effects {
  /** @type {(() => Outcome | undefined)[]} */
  #checks = [];
  #over = new AbortController();

  /** Forgets what an earlier action expected. */
  reset() {
    this.#over.abort();
    [this.#checks, this.#over] = [[], new AbortController()];
  }

  /** @param {() => Outcome | undefined} check */
  expect(check) {
    this.#checks.push(check);
  }

  /**
   * Listens for an event until the action is over.
   * @param {string} type
   * @param {(event: Event) => void} listener
   */
  on(type, listener) {
    if (!scriptless) addEventListener(type, listener, { capture: true, passive: true, signal: this.#over.signal });
  }

  /** @param {() => void} stop is called when the action is over */
  defer(stop) {
    if (scriptless) stop();
    else this.#over.signal.addEventListener("abort", stop);
  }

  /** @returns {Promise<Outcome[]>} */
  async outcomes() {
    const check = () => this.#checks.flatMap((each) => each() ?? []);
    let outcomes = check();
    for (const end = performance.now() + EFFECT_LIMIT; outcomes.some((each) => each.failure) && performance.now() < end; ) {
      await nextFrame();
      outcomes = check();
    }
    this.reset();
    return outcomes;
  }
}

const effects = new Effects();

/** @type {(el: Element) => string} how a note names a field */
const refOf = (el) => (refs.numberOf(el) ? `e${refs.numberOf(el)}` : "A field");

/**
 * Tracks a field when the page renders again, which may replace the field with a new element of the same name.
 * @template {Element} T
 * @param {T} field
 * @returns {() => T | undefined} gives the field or its replacement, unless it has gone
 */
function follow(field) {
  const root = rootOf(field);
  const all = () => /** @type {T[]} */ ([...root.querySelectorAll(`${CSS.escape(tagOf(field))}:is(input, select, textarea, [contenteditable])`)]);
  /** @type {(el: Element) => string} */
  const identity = (el) => JSON.stringify([attr(el, "name"), new Names().of(el, roleOf(el))]);
  const [old, wanted] = [new Set(all()), identity(field)];
  return () => {
    if (isConnected(field)) return field;
    const found = all().filter((each) => !old.has(each) && isConnected(each) && identity(each) === wanted);
    return found.length === 1 ? found[0] : undefined;
  };
}

/** @type {(el: Element) => string} the state of a checkbox, radio button or switch, or "" for any other element */
function checkedState(el) {
  if (el instanceof HTMLInputElement && /^(checkbox|radio)$/.test(el.type)) return el.indeterminate ? "mixed" : el.checked ? "checked" : "unchecked";
  if (!/^(checkbox|radio|switch|menuitemcheckbox|menuitemradio)$/.test(roleOf(el))) return "";
  return { true: "checked", false: "unchecked", mixed: "mixed" }[attr(el, "aria-checked") ?? ""] ?? "";
}

/**
 * Expects that a press reaches el, although the page may move or cover it when the mouse arrives.
 * @param {Element} el
 * @param {boolean} toggles whether the click should change a checkbox
 */
function expectClick(el, toggles) {
  let missed = "";
  let pressed = false;
  effects.on("pointerdown", (event) => {
    const hit = !pressed && event instanceof PointerEvent && elementAt(event);
    pressed = true;
    if (hit && isConnected(el) && !receives(el, hit)) missed = describe(hit);
  });
  const lost = watchRelease(el);
  if (matches(el, "button:not([type=button], [type=reset]), input:is([type=submit], [type=image])")) expectSubmit();
  const control = el instanceof HTMLLabelElement ? (el.control ?? el) : el;
  const before = toggles ? checkedState(control) : "";
  const stays = before === "checked" && matches(control, "[type=radio], [role=radio], [role=menuitemradio]");
  // A menu that closes may update its items only when it opens again.
  const shown = () => checkVisibility(el, { visibilityProperty: true, opacityProperty: true });
  const present = roleOf(control).startsWith("menuitem") && shown() ? shown : () => isConnected(control);
  effects.expect(() => {
    const changed = checkedState(control) !== before;
    if (missed && !(before && changed)) return { failure: `the click landed on ${missed}, which took the place of ${describe(el)} as the mouse arrived` };
    if (before && !stays && !changed && present()) return lost() ?? { failure: `${describe(el)} was clicked, but is still ${before}` };
    return before && changed ? undefined : lost();
  });
}

/**
 * Watches for a click that is lost between the press and the release. The press takes the focus from a field, and the
 * page may answer that with a message that moves el.
 * @param {Element} el
 * @returns {() => Outcome | undefined}
 */
function watchRelease(el) {
  /** @type {Event[]} */
  const presses = [];
  /** @type {Outcome | undefined} */
  let lost;
  let [released, start] = [false, ""];
  const place = () => JSON.stringify([el, ...standInsOf(el)].map(extentOf));
  for (const type of ["pointerdown", "mousedown"]) {
    effects.on(type, (event) => {
      start ||= place();
      presses.push(event);
    });
  }
  effects.on("pointerup", (event) => {
    // A widget that acts on the press itself usually cancels it.
    const matters = !released && start && !presses.some((press) => press.defaultPrevented);
    released = true;
    if (!matters || !(event instanceof PointerEvent) || event.button !== 0) return;
    const hit = elementAt(event);
    if (isDisabled(el)) lost = { failure: `${describe(el)} got no click, since it became disabled as the mouse was pressed` };
    else if (hit && receives(el, hit)) return;
    else if (!isConnected(el) || !hasArea(extentOf(el))) lost = { note: "The element went away between the press and the release, so the click may have had no effect." };
    else if (place() !== start && !contains(extentOf(el), event)) lost = { failure: `${describe(el)} got no click, since it moved as the mouse was pressed; click it again` };
  });
  return () => lost;
}

/** Notes if the browser's validation keeps a form from being submitted. */
function expectSubmit() {
  /** @type {EventTarget | null} */
  let invalid = null;
  let submitted = false;
  effects.on("invalid", (event) => (invalid ??= event.target));
  effects.on("submit", () => (submitted = true));
  effects.expect(() => (invalid instanceof Element && !submitted ? { note: `${refOf(invalid)} is invalid, so the form was not submitted.` } : undefined));
}

/** @type {(select: HTMLSelectElement) => void} Expects that the page leaves the options as they are now. */
function expectChoice(select) {
  /** @type {(el: HTMLSelectElement) => string} */
  const values = (el) => JSON.stringify([...el.selectedOptions].map((option) => option.value));
  const [chosen, current] = [values(select), follow(select)];
  effects.expect(() => {
    const now = current();
    if (!now || values(now) === chosen) return undefined;
    return { failure: `the page changed ${describe(now)} to ${quote(currentValue(now, ""), 80)} after the choice` };
  });
}

/** @type {(point: Point) => void} Expects that a drag from point changes something. */
function expectDrag(point) {
  // What is drawn on a canvas cannot be seen from here.
  let changed = elementAt(point) instanceof HTMLCanvasElement;
  let carried = false;
  const change = () => void (changed = true);
  effects.defer(watchPage(change));
  effects.on("drop", change);
  effects.on("scroll", change);
  effects.on("dragstart", () => (carried = true));
  effects.expect(() => {
    if (changed || scriptless) return undefined;
    return carried ? { failure: "the drag had no effect: the destination did not accept the drop" } : { note: "The drag had no effect on the page's elements." };
  });
}

/**
 * Expects that the wheel scrolls something at point, and tells how far.
 * @param {Point} point
 * @param {boolean} sideways
 */
function expectScroll(point, sideways) {
  const page = document.scrollingElement ?? document.documentElement;
  const hit = elementAt(point) ?? page;
  const scrollers = [...selfAndAncestors(hit)].filter((each) => scrollsIn(each)).concat(page);
  /** @type {(el: Element) => string} */
  const position = (el) => `${el.scrollLeft},${el.scrollTop}`;
  const before = scrollers.map(position);
  /** @type {Event | undefined} */
  let wheel;
  effects.on("wheel", (event) => (wheel = event));
  effects.expect(() => {
    const moved = scrollers.find((each, i) => position(each) !== before[i]);
    // A frame scrolls by itself, and so does a widget that handles the wheel.
    if (!moved && (wheel?.defaultPrevented || roleOf(hit) === "iframe")) return undefined;
    const el = moved ?? scrollers[0] ?? page;
    const [start, size, whole] = sideways ? [el.scrollLeft, el.clientWidth, el.scrollWidth] : [el.scrollTop, el.clientHeight, el.scrollHeight];
    const number = refs.numberOf(el);
    const owner = el === page ? "the page" : number ? `e${number}` : "the container";
    return { note: `${moved ? "" : "Nothing scrolled. "}The view spans ${Math.round(start)}-${Math.round(start + size)} of ${owner}'s ${whole} px.` };
  });
}
