// Unlike the other files here, this one runs alongside the page's own scripts. It formats the result of
// browser_evaluate.

/**
 * Writes a result as JSON. A function is called first, and a promise awaited.
 * @param {unknown} result
 * @param {Element} [element]
 */
async function present(result, element) {
  const value = await (typeof result === "function" ? result(element) : result);
  /** @type {unknown[]} */
  const path = [];
  const json = JSON.stringify(value, function (_, each) {
    if (typeof each === "bigint" || typeof each === "function" || each instanceof Error || each instanceof RegExp) return String(each);
    if (typeof each === "number" && !Number.isFinite(each)) return String(each);
    if (typeof each !== "object" || each === null) return each;
    if (each instanceof Node) return each instanceof Element ? each.outerHTML.slice(0, 500) : each.textContent;
    path.length = path.indexOf(this) + 1;
    if (path.includes(each)) return "[circular]";
    const shown = each instanceof Map || each instanceof Set || each instanceof NodeList || each instanceof HTMLCollection ? Array.from(each) : each;
    path.push(each, shown);
    return shown;
  });
  return (json ?? "undefined").slice(0, 100000);
}
