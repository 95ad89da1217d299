// Geometry: where on the screen an element may be hit. These are only guesses, which a hit test then checks.

/** @typedef {{x: number, y: number}} Point */
/** @typedef {{x?: number, y?: number}} Offset from an element's top left corner. A missing x or y means the middle. */

/** How many of an element's boxes are tried. */
const BOX_LIMIT = 12;
/** An oddly shaped element is searched with a grid of GRID by GRID points. */
const GRID = 12;

/** @type {(el: Element) => DOMRectList} */
const clientRectsOf = unshadowed(Element, "getClientRects");

/** @type {(box: DOMRect) => boolean} */
const hasArea = (box) => box.width >= 1 && box.height >= 1;

/** @type {(box: DOMRect) => Point} */
const middleOf = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

/** @type {(box: DOMRect, point: Point) => boolean} */
const contains = (box, { x, y }) => x >= box.left && y >= box.top && x < box.right && y < box.bottom;

/** @type {(el: Element) => Element | undefined} the image that an area of an image map is part of */
function imageOf(el) {
  const map = el instanceof HTMLAreaElement && el.closest("map");
  if (!map) return undefined;
  return [...rootOf(el).querySelectorAll("img")].find((img) => [map.name, map.id].includes(img.useMap.slice(1)) && img.useMap && checkVisibility(img));
}

/** @type {(area: HTMLAreaElement, image: Element) => DOMRect} */
function areaBox(area, image) {
  const whole = boxOf(image);
  const numbers = area.coords.split(/[\s,;]+/).filter(Boolean).map(Number);
  const [x = 0, y = 0, radius = 0] = numbers;
  const corners = /^circ/i.test(area.shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  if (corners.length < 4 || area.shape === "default") return whole;
  const [xs, ys] = [corners.filter((_, i) => i % 2 === 0), corners.filter((_, i) => i % 2 === 1)];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return linearMap(image).box(new DOMRect(left, top, Math.max(...xs) - left, Math.max(...ys) - top));
}

/**
 * Yields el's own boxes, and then the boxes of its content, which may overflow el. An element with display: contents
 * has no boxes of its own.
 * @param {Element} el
 * @returns {Generator<DOMRect>}
 */
function* allBoxes(el) {
  const image = imageOf(el);
  if (image && el instanceof HTMLAreaElement) yield areaBox(el, image);
  yield* clientRectsOf(el);
  const assigned = el instanceof HTMLSlotElement ? el.assignedNodes() : [];
  for (let i = 0, node = assigned[0] ?? firstChildOf(shadowOf(el) ?? el); node; node = assigned.length ? (assigned[++i] ?? null) : nextSiblingOf(node)) {
    if (node instanceof Element) yield* allBoxes(node);
    if (!(node instanceof Text)) continue;
    const range = new Range();
    range.selectNode(node);
    yield* range.getClientRects();
  }
  yield* pseudoBoxes(el);
}

/**
 * Yields where el's ::before and ::after may be. No API gives their boxes.
 * @param {Element} el
 * @returns {Generator<DOMRect>}
 */
function* pseudoBoxes(el) {
  for (const pseudo of ["::before", "::after"]) {
    const style = getComputedStyle(el, pseudo);
    if (style.content === "none" || style.display === "none") continue;
    const [left = 0, top = 0, width = 0, height = 0] = [style.left, style.top, style.width, style.height].map((length) => parseFloat(length) || 0);
    const holder = [...selfAndAncestors(el)].find((each) => clientRectsOf(each).length && (style.position !== "absolute" || getComputedStyle(each).position !== "static"));
    const origin = style.position === "fixed" ? new DOMRect() : holder ? boxOf(holder) : new DOMRect(-scrollX, -scrollY);
    yield new DOMRect(origin.x + left, origin.y + top, width, height);
    yield new DOMRect(origin.x + left - 24, origin.y + top - 24, (width || origin.width) + 48, (height || origin.height) + 48);
  }
}

/** @type {(el: Element, limit: number) => DOMRect[]} the first of el's boxes that take up room */
function boxesOf(el, limit) {
  const boxes = [];
  for (const box of allBoxes(el)) {
    if (hasArea(box) && boxes.push(box) === limit) break;
  }
  return boxes;
}

/** @type {(el: Element) => DOMRect} el's bounding box or, if that is empty, the box of what it shows */
function extentOf(el) {
  const box = boxOf(el);
  return hasArea(box) ? box : (boxesOf(el, 1)[0] ?? box);
}

/** @type {(box: DOMRect, fractions: number[][]) => Point[]} points in the part of box that is in view */
function spread(box, fractions) {
  const left = Math.max(box.left, 0);
  const top = Math.max(box.top, 0);
  const width = Math.min(box.right, innerWidth) - left;
  const height = Math.min(box.bottom, innerHeight) - top;
  return width < 1 || height < 1 ? [] : fractions.map(([x = 0, y = 0]) => ({ x: left + width * x, y: top + height * y }));
}

/**
 * Yields the points at which el may be hit, the likeliest first.
 * @param {Element} el
 * @returns {Generator<Point>}
 */
function* pointsIn(el) {
  for (const box of [...clientRectsOf(el)].slice(0, 4)) {
    // The last two points are on the first line of text. In a tree item, that line is above the item's children.
    const line = Math.min(0.5, 8 / Math.min(box.height, innerHeight));
    yield* spread(box, [[0.5, 0.5], [0.15, 0.15], [0.85, 0.85], [0.5, line], [Math.min(0.5, 3 / box.width), line]]);
  }
  if (el instanceof SVGGraphicsElement) yield* strokePoints(el);
  const boxes = boxesOf(el, BOX_LIMIT);
  for (const box of boxes) yield* spread(box, [[0.5, 0.5]]);
  const grid = Array.from({ length: GRID * GRID }, (_, i) => [((i % GRID) + 0.5) / GRID, (Math.floor(i / GRID) + 0.5) / GRID]);
  for (const box of boxes.slice(0, 2)) yield* spread(box, grid);
}

/**
 * Yields points on the outlines of el's shapes. A line has no area, and a curve misses most of its box.
 * @param {SVGGraphicsElement} el
 * @returns {Generator<Point>}
 */
function* strokePoints(el) {
  for (const shape of [el, ...el.querySelectorAll("*")].slice(0, BOX_LIMIT)) {
    if (!(shape instanceof SVGGeometryElement) || !checkVisibility(shape)) continue;
    for (const part of [0.5, 0.3, 0.7, 0.1, 0.9]) {
      const { x, y } = shape.getPointAtLength(shape.getTotalLength() * part).matrixTransform(shape.getScreenCTM() ?? undefined);
      yield { x, y };
    }
  }
}

/** @type {(el: Element, offset: Offset) => Point} */
function pointAt(el, offset) {
  const box = extentOf(el);
  const [x, y] = [offset.x ?? box.width / 2, offset.y ?? box.height / 2];
  if (hasArea(box) && (x < 0 || y < 0 || x > box.width || y > box.height)) {
    throw new Refusal(`the point ${x},${y} is outside ${describe(el)}, which is ${Math.round(box.width)}x${Math.round(box.height)} px`);
  }
  // The right and bottom edges belong to the next element.
  return { x: box.x + Math.min(x, box.width - 1), y: box.y + Math.min(y, box.height - 1) };
}

/**
 * Converts between the viewport and the coordinates of el's content box, through every transform and zoom above it.
 * @param {Element} el
 */
function linearMap(el) {
  let matrix = new DOMMatrix();
  for (const each of selfAndAncestors(el)) {
    const { rotate, scale, transform } = getComputedStyle(each);
    const own = new DOMMatrix(`rotate(${/^\S+deg$/.test(rotate) ? rotate : "0deg"}) scale(${scale === "none" ? 1 : scale.split(" ").slice(0, 2)})`);
    const { a, b, c, d } = own.multiply(new DOMMatrix(transform));
    matrix = new DOMMatrix([a, b, c, d, 0, 0]).multiply(matrix);
    if (matches(each, ":modal, :popover-open")) break; // The top layer escapes its ancestors' transforms.
  }
  // The matrix has no translation yet. Any such transform maps the element's middle to the middle of its bounding box,
  // which gives the translation.
  const middle = middleOf(boxOf(el));
  const style = getComputedStyle(el);
  const size = el instanceof HTMLElement ? { x: el.offsetWidth, y: el.offsetHeight } : { x: 0, y: 0 };
  matrix = new DOMMatrix()
    .translate(middle.x, middle.y)
    .multiply(matrix.scale(el.currentCSSZoom))
    .translate(el.clientLeft + parseFloat(style.paddingLeft) - size.x / 2, el.clientTop + parseFloat(style.paddingTop) - size.y / 2);
  /** @type {(by: DOMMatrix, point: Point) => Point} */
  const apply = (by, point) => {
    const { x, y } = by.transformPoint(point);
    return { x: x || 0, y: y || 0 };
  };
  return {
    /** @param {Point} point */
    outward: (point) => apply(matrix, point),
    /** @param {Point} point */
    inward: (point) => apply(matrix.inverse(), point),
    /** @param {DOMRect} box */
    box(box) {
      const { p1, p2, p3, p4 } = DOMQuad.fromRect(box);
      return new DOMQuad(apply(matrix, p1), apply(matrix, p2), apply(matrix, p3), apply(matrix, p4)).getBounds();
    },
  };
}

/** @type {(el: Element, style?: CSSStyleDeclaration) => {x: boolean, y: boolean} | undefined} the directions in which a user can scroll el */
function scrollsIn(el, style = getComputedStyle(el)) {
  if (!/auto|scroll/.test(style.overflow)) return undefined;
  // The root's overflow belongs to the viewport, and so does the body's if the root has none.
  if (el === document.documentElement || (el === document.body && getComputedStyle(document.documentElement).overflow === "visible")) return undefined;
  const x = style.overflowX !== "hidden" && el.scrollWidth > el.clientWidth + 1;
  const y = style.overflowY !== "hidden" && el.scrollHeight > el.clientHeight + 1;
  return x || y ? { x, y } : undefined;
}

/**
 * Scrolls the containers of el and the page so that a point comes to the middle of each.
 * @param {Element} el
 * @param {() => Point} point
 */
function scrollToPoint(el, point) {
  /** @type {(middle: Point) => ScrollToOptions} */
  const towards = (middle) => ({ left: point().x - middle.x, top: point().y - middle.y, behavior: "instant" });
  for (const each of selfAndAncestors(el)) {
    if (each !== el && scrollsIn(each)) each.scrollBy(towards(middleOf(boxOf(each))));
  }
  scrollBy(towards({ x: innerWidth / 2, y: innerHeight / 2 }));
}
