// This file also runs by itself at the start of each document, because a user can type a password and
// reveal it before any outline is made.

/**
 * The fields that have held a password, so that it stays hidden after "show password". Both runs of
 * this file share the set.
 * @type {WeakSet<EventTarget>}
 */
const passwordFields = (/** @type {any} */ (globalThis)[Symbol.for("passwordFields")] ??= new WeakSet());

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
