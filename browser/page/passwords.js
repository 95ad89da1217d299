// This also runs alone, at the start of each document, since a user can type a password and have it
// shown before any outline is made.

/**
 * Fields that have held a password, so that one stays hidden after "show password". Both runs share it.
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
