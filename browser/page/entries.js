// This file runs with passwords.js at the start of each document. It tells the daemon which passwords the page holds
// and whether it was given a file, so that browser_requests can hide the passwords and the file, whatever field names
// they are sent under.

/** @param {(json: string) => void} report */
function watchEntries(report) {
  if (matchMedia("(scripting: none)").matches) return;
  /** @type {Set<HTMLInputElement>} */
  const fields = new Set();
  let files = false;
  let last = JSON.stringify({ passwords: [], files });
  /** @param {Event} event */
  function check(event) {
    const [target] = event.composedPath();
    if (target instanceof HTMLInputElement) {
      if (isPassword(target) || /one-time-code|cc-(number|csc)/.test(target.autocomplete)) fields.add(target);
      files ||= target.type === "file" && event.type !== "click";
    }
    if (event instanceof DragEvent) files ||= Boolean(event.dataTransfer?.files.length);
    // Also collect the password fields that a script or the server filled, and any that a click on "show password" is
    // about to turn into a text field.
    if (event.type !== "input") for (const field of document.querySelectorAll("input[type=password]")) fields.add(/** @type {HTMLInputElement} */ (field));
    const now = JSON.stringify({ passwords: [...fields].map((field) => field.value).filter(Boolean), files });
    if (now !== last) report((last = now));
  }
  for (const type of ["input", "change", "click", "submit", "drop"]) addEventListener(type, check, true);
}
