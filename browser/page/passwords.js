// This file also runs by itself at the start of each document, because a user can type a password and
// reveal it before any outline is made.

/**
 * The fields that have held a password, so that it stays hidden after "show password". All runs of
 * this file share the set.
 * @type {WeakSet<EventTarget>}
 */
const passwordFields = (/** @type {any} */ (globalThis)[Symbol.for("passwordFields")] ??= new WeakSet());

/** @type {(el: Element) => boolean} */
function isPassword(el) {
  if (!(el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) || !/^(password|text|textarea|search|number|tel|email|url|hidden)$/.test(el.type)) return false;
  const masked = getComputedStyle(el).getPropertyValue("-webkit-text-security") !== "none";
  const named = !/^(search|number)$/.test(el.type) && /passw(or)?d|passphrase|pwd/i.test(`${el.autocomplete} ${el.name} ${el.id}`);
  if (masked || named || el.type === "password") passwordFields.add(el);
  return passwordFields.has(el);
}

function watchPasswords() {
  if (matchMedia("(scripting: none)").matches) return;
  new MutationObserver((changes) => {
    for (const { target, oldValue } of changes) if (oldValue?.toLowerCase() === "password") passwordFields.add(target);
  }).observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
  // The observer does not reach into shadow roots.
  addEventListener("input", (event) => {
    const [field] = event.composedPath();
    if (field instanceof HTMLInputElement && field.type === "password") passwordFields.add(field);
  }, true);
}
