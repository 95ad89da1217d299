// Preparation for real input: scrolling an element to where a click hits it, or explaining why no click can.

/** @typedef {{x: number, y: number}} Point */

/** A sandboxed document runs no timers or callbacks, in any world. */
const scriptless = matchMedia("(scripting: none)").matches;

/** @type {(ms: number) => Promise<unknown>} */
function delay(ms) {
  if (!scriptless) return new Promise((resolve) => setTimeout(resolve, ms));
  const clock = new Animation(new KeyframeEffect(null, null, ms));
  clock.play();
  return clock.finished;
}

/** @returns {Promise<unknown>} after the next frame and the tasks that it queued. A hidden iframe draws no frames. */
function nextFrame() {
  if (scriptless) return delay(16);
  return Promise.race([new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))), delay(100)]);
}

/** @returns {Promise<unknown>} once the page as it is now has reached the screen */
const drawn = () => nextFrame().then(nextFrame);

/**
 * Waits briefly for the finite animations of el and its ancestors to end.
 * @param {Element} el
 * @param {RegExp} properties which animated properties matter
 * @returns {Promise<boolean>} whether there were any
 */
async function animationsOver(el, properties) {
  const running = document.getAnimations().filter(({ effect, playState }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || effect.getComputedTiming().endTime === Infinity) return false;
    return effect.target && encloses(effect.target, el) && effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => properties.test(key)));
  });
  if (running.length) await Promise.race([Promise.allSettled(running.map((animation) => animation.finished)), delay(600)]);
  return running.length > 0;
}

/** @type {(point: Point) => Element | null} the innermost element that a click at point would reach */
function elementAt({ x, y }) {
  let el = document.elementFromPoint(x, y);
  while (el) {
    const inner = shadowOf(el)?.elementFromPoint(x, y);
    if (!inner || inner === el || !encloses(el, inner)) break;
    el = inner;
  }
  return el;
}

/** @type {(el: Element, hit: Element) => boolean} */
function receives(el, hit) {
  const root = rootOf(el);
  // A hit on text that is slotted into el is reported as a hit on the shadow host.
  if (root instanceof ShadowRoot && root.host === hit && el.querySelector("slot")) return true;
  return [...selfAndAncestors(hit)].some((each) => each === el || (each instanceof HTMLLabelElement && each.control === el));
}

/**
 * Whether a click on el at hit would go to another control inside el, such as a child in a tree or a
 * link in a label. An inner control whose text starts el's text, such as a menu item's link, counts as
 * el itself.
 * @type {(el: Element, hit: Element) => boolean}
 */
function isDiverted(el, hit) {
  const path = [...selfAndAncestors(hit)];
  const own = path.find((each) => each === el || (each instanceof HTMLLabelElement && each.control === el));
  const inner = own && path.slice(0, path.indexOf(own)).find((each) => CONTROLS.has(roleOf(each)) || attr(each, "onclick") !== null);
  if (!own || !inner) return false;
  const [whole, part] = [squeeze(textOf(own)), squeeze(textOf(inner))];
  return part ? !whole.startsWith(part) : whole !== "";
}

/** @type {(el: Element) => Point[]} the points to try, in the parts of el that are in view */
function pointsIn(el) {
  const boxes = el instanceof HTMLFormElement ? [boxOf(el)] : [...el.getClientRects()];
  return boxes.slice(0, 4).flatMap((box) => {
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const width = Math.min(box.right, innerWidth) - left;
    const height = Math.min(box.bottom, innerHeight) - top;
    if (width < 1 || height < 1) return [];
    const firstLine = [width / 2, Math.min(width / 2, 3)].map((x) => ({ x: left + x, y: top + Math.min(height / 2, 8) }));
    return [0.5, 0.15, 0.85].map((part) => ({ x: left + width * part, y: top + height * part })).concat(firstLine);
  });
}

/**
 * Finds a point where a click reaches el, scrolling if need be.
 * @param {Element} el
 * @param {() => Point[]} points
 * @param {(attempt: number) => void} scroll
 * @returns {Promise<Point>}
 */
async function reach(el, points, scroll) {
  await animationsOver(el, /^(transform|translate|scale|top|left|right|bottom|width|height|maxHeight|margin)/);
  /** @type {Element | null} */
  let cover = null;
  for (let attempt = 0; attempt < 4; attempt++) {
    if (attempt === 3 && !(cover && (await animationsOver(cover, /./)))) break;
    if (attempt) scroll(attempt);
    let diverted = false;
    for (const point of points()) {
      const hit = elementAt(point);
      if (hit && receives(el, hit)) {
        if (!isDiverted(el, hit)) return point;
        diverted = true;
      }
      // The best element to blame is the one that covers el when el is centred in the view.
      if (hit && attempt === 1 && (!cover || encloses(cover, el))) cover = hit;
    }
    if (!diverted) continue;
    // The part of el that no inner control covers is usually at its top.
    scrollIntoView(el, { block: "start", behavior: "instant" });
    const hits = points().flatMap((point) => {
      const hit = elementAt(point);
      return hit && receives(el, hit) ? [{ point, own: !isDiverted(el, hit) }] : [];
    });
    const best = hits.find(({ own }) => own) ?? hits[0];
    if (best) return best.point;
  }
  if (!cover) throw new Refusal(`${describe(el)} is hidden, has no size or lies outside the page; open what holds it first`);
  const modal = document.querySelector("dialog:modal");
  if (modal && !encloses(modal, el)) cover = modal;
  if (encloses(cover, el)) throw new Refusal(`${describe(el)} takes no clicks: it is clipped, inert or has pointer-events: none`);
  throw new Refusal(`${describe(el)} is covered by ${describe(cover)}; close that or act on it first`);
}

/** @type {(el: Element) => (attempt: number) => void} A second try gets out from under a sticky header. */
const scrollerOf = (el) => (attempt) => scrollIntoView(el, { block: attempt === 2 ? "end" : "center", inline: "center", behavior: "instant" });

/** @type {(el: Element) => Promise<Point>} A styled checkbox is reached by its label. */
function reachElement(el) {
  const points = () => [el, ...new Names().labelsOf(el)].flatMap(pointsIn);
  return reach(el, points, scrollerOf(el));
}

/** @type {(el: Element) => void} */
function requireEnabled(el) {
  if (isDisabled(el)) throw new Refusal(`${describe(el)} is disabled; do what enables it first`);
}

/** @type {(frame: Element, point: Point) => Point} converts a point in a frame's document to this document's coordinates */
function outOfFrame(frame, { x, y }) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement && frame.offsetWidth ? box.width / frame.offsetWidth : 1;
  return {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale,
  };
}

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
  announceChange(input);
}

/**
 * Focuses a field and selects its text, so that typing replaces it.
 * @param {Element} el
 * @param {string} text
 * @returns {Promise<"" | "text" | "keys">} how the daemon must type the text, or "" if the field is already set
 */
async function prepareField(el, text) {
  requireEnabled(el);
  const native = (el instanceof HTMLInputElement && !/^(button|checkbox|radio)$/.test(INPUT_ROLES.get(el.type) ?? "")) || el instanceof HTMLTextAreaElement;
  if (!(el instanceof HTMLElement) || !(native || el.isContentEditable || el instanceof HTMLSelectElement)) {
    throw new Refusal(`${describe(el)} takes no text; use browser_click, or the ref of a textbox`);
  }
  if (native && el.readOnly) throw new Refusal(`${describe(el)} is read-only`);
  // Code editors receive keys through a hidden field.
  if (focused() !== el) await reachElement(el);
  isPassword(el);
  if (el instanceof HTMLSelectElement) return choose(el, [text]), "";
  el.focus();
  if (el instanceof HTMLInputElement && /^(date|time|datetime-local|month|week|color|range)$/.test(el.type)) return pick(el, text), "";
  if (el instanceof HTMLInputElement && el.type === "number" && Number.isNaN(Number(text))) throw new Refusal(`${describe(el)} takes only a number`);
  if (native) el.select();
  else getSelection()?.selectAllChildren(el);
  const active = focused();
  if (!active || !encloses(active, el) || (native && active !== el)) throw new Refusal(`${describe(el)} did not keep the keyboard; click it first`);
  // Each box of a one-time code takes one character and then moves the focus to the next.
  return native && el.maxLength === 1 && text.length > 1 && text.length <= 32 ? "keys" : "text";
}
