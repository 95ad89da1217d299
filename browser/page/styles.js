// This file runs by itself, on one element.

/** The properties that are shown if the caller names none. Uninformative values, such as none or auto, are left out. */
const USUAL_STYLES = `display position inset z-index float box-sizing min-width max-width min-height max-height margin padding
  border-top border-right border-bottom border-left border-radius overflow flex-flow flex justify-content align-items align-self gap
  grid-template-columns grid-template-rows grid-area color background-color background-image font-family font-size font-weight
  font-style line-height letter-spacing text-align text-decoration-line text-transform text-overflow white-space opacity visibility
  transform box-shadow filter object-fit cursor pointer-events`;

/**
 * Returns the lines that give an element's box and computed styles.
 * @param {Element} el
 * @param {string[] | null} wanted
 */
function stylesOf(el, wanted) {
  const style = getComputedStyle(el);
  const idle = /^(|none|normal|auto|visible|static|0px|0px none .*|start|clip|fill|content-box|row|row nowrap|0 1 auto|rgba\(0, 0, 0, 0\))$/;
  const dashed = (/** @type {string} */ name) => (name.startsWith("--") ? name : name.replace(/(?<=[a-z])[A-Z]/g, "-$&").toLowerCase());
  /** @type {[string, string][]} */
  let pairs = (wanted?.length ? wanted : USUAL_STYLES.split(/\s+/)).map(dashed).map((name) => [name, style.getPropertyValue(name)]);
  if (!wanted?.length) {
    pairs = pairs.filter(([name, value]) => name === "display" || (!idle.test(value) && `${name} ${value}` !== "opacity 1"));
    const border = style.getPropertyValue("border");
    if (border) pairs = pairs.flatMap(([name, value]) => (/^border-(right|bottom|left)$/.test(name) ? [] : [[name === "border-top" ? "border" : name, value]]));
  }
  const box = Element.prototype.getBoundingClientRect.call(el);
  const [x, y, width, height] = [box.x, box.y, box.width, box.height].map((n) => Math.round(n * 100) / 100);
  const known = (/** @type {string} */ name) => name.startsWith("--") || CSS.supports(name, "initial");
  return [`box x=${x} y=${y} width=${width} height=${height}`, ...pairs.map(([name, value]) => `${name}: ${value || (known(name) ? "(no value)" : "(no such property)")}`)];
}
