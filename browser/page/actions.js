// Preparation for real input: scrolling an element to where a click hits it, or explaining why no click can.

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
  return encloses(el, hit) || standInsOf(el).some((each) => encloses(each, hit));
}

/**
 * Whether a click on el at hit would go to another control inside el, such as a child in a tree or a
 * link in a label. An inner control whose text starts el's text, such as a menu item's link, counts as
 * el itself.
 * @type {(el: Element, hit: Element) => boolean}
 */
function isDiverted(el, hit) {
  const path = [...selfAndAncestors(hit)];
  const own = path.includes(el) ? el : standInsOf(el).find((each) => path.includes(each));
  const inner = own && path.slice(0, path.indexOf(own)).find((each) => CONTROLS.has(roleOf(each)) || attr(each, "onclick") !== null);
  if (!own || !inner) return false;
  const [whole, part] = [squeeze(textOf(own)), squeeze(textOf(inner))];
  return part ? !whole.startsWith(part) : whole !== "";
}

/**
 * Returns the elements that a user clicks in place of el: its labels, or, if el is an invisible field, the element that
 * is drawn in its place.
 * @param {Element} el
 * @returns {Element[]}
 */
function standInsOf(el) {
  const editor = editorOf(el);
  if (editor) return [editor.frame];
  if (!LABELABLE.has(tagOf(el))) return [];
  const labels = [.../** @type {HTMLInputElement} */ (el).labels ?? []];
  const parent = el.parentElement;
  const unseen = el instanceof HTMLInputElement && (boxOf(el).width <= 2 || getComputedStyle(el).opacity === "0");
  const wraps = unseen && !labels.length && parent && boxOf(parent).height <= 64 && parent.querySelectorAll("input, button, a").length === 1;
  return wraps ? [parent] : labels;
}

/**
 * Finds a point where a click reaches el, scrolling if need be.
 * @param {Element} el
 * @param {() => Iterable<Point>} points
 * @param {(() => void)[]} scrolls the ways to bring el into view, the best first
 * @param {boolean} exact whether the caller chose the point, so that a control inside el may have the click
 * @returns {Promise<Point>}
 */
async function reach(el, points, scrolls, exact) {
  await animationsOver(el, /^(transform|translate|scale|rotate|top|left|right|bottom|inset|width|height|maxHeight|margin|clipPath)/);
  /** @type {Element | undefined} */
  let cover;
  /** @type {Point | undefined} */
  let diverted;
  const search = (blame = false) => {
    diverted = undefined;
    for (const point of points()) {
      const hit = elementAt(point);
      if (hit && receives(el, hit)) {
        if (exact || !isDiverted(el, hit)) return point;
        diverted ??= point;
      } else if (hit && blame && (!cover || encloses(cover, el))) cover = hit;
    }
    return undefined;
  };
  /** @type {(scroll: () => void, blame?: boolean) => Promise<Point | undefined>} */
  const searchAfter = async (scroll, blame) => {
    scroll();
    // The page may answer a scroll by drawing content that it had skipped, or by moving a header.
    await nextFrame();
    return search(blame);
  };
  let found = search();
  for (const [i, scroll] of scrolls.entries()) {
    if (found || diverted) break;
    // The best element to blame is the one that covers el when el is centred in the view.
    found = await searchAfter(scroll, i === 0);
  }
  if (!found && !diverted && scrolls[0] && (await animationsOver(cover ?? el, /./))) found = await searchAfter(scrolls[0]);
  // The part of el that no inner control covers is usually at its top.
  if (!found && diverted) found = (await searchAfter(() => scrollIntoView(el, { block: "start", behavior: "instant" }))) ?? diverted;
  if (found) return found;
  if (!cover) throw new Refusal(`${describe(el)} is hidden, has no size or lies outside the page; open what holds it first`);
  const modal = document.querySelector("dialog:modal");
  if (modal && !encloses(modal, el)) cover = modal;
  if (encloses(cover, el)) throw new Refusal(`${describe(el)} takes no clicks: it is clipped, inert or has pointer-events: none`);
  throw new Refusal(`${describe(el)} is covered by ${describe(cover)}; close that or act on it first`);
}

/**
 * Returns the ways to scroll to el. The later ones move el out from under a sticky header or footer, and reach content
 * that lies outside el's own box.
 * @param {Element} el
 * @returns {(() => void)[]}
 */
function scrollsTo(el) {
  /** @type {(block: ScrollLogicalPosition) => () => void} */
  const align = (block) => () => scrollIntoView(el, { block, inline: block === "center" ? block : "nearest", behavior: "instant" });
  const toContent = () => scrollToPoint(imageOf(el) ?? el, () => middleOf(boxesOf(el, 2).at(-1) ?? boxOf(el)));
  return hasArea(boxOf(el)) ? [align("center"), align("end"), align("start"), toContent] : [toContent, align("center")];
}

/** @type {(el: Element, point: () => Point) => (() => void)[]} the ways to scroll to one point of el */
const scrollsToPoint = (el, point) => [() => scrollToPoint(el, point), ...scrollsTo(el)];

/** @type {(el: Element, offset?: Offset | null) => Promise<Point>} */
function reachElement(el, offset) {
  if (offset) {
    const point = () => pointAt(editorOf(el)?.frame ?? el, offset);
    return reach(el, () => [point()], scrollsToPoint(el, point), true);
  }
  const standIns = standInsOf(el);
  // An invisible field may be positioned anywhere, so try its visible stand-ins first.
  const targets = editorOf(el) || boxOf(el).width <= 2 ? [...standIns, el] : [el, ...standIns];
  function* points() {
    for (const each of targets) yield* pointsIn(each);
  }
  return reach(el, points, targets.flatMap(scrollsTo), false);
}

/** @type {(el: Element) => void} */
function requireEnabled(el) {
  if (isDisabled(el)) throw new Refusal(`${describe(el)} is disabled; do what enables it first`);
}
