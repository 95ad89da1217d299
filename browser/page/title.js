// This runs alone, at the start of each document: no event of the protocol says that a title has changed.

/** @param {(title: string) => void} report */
function watchTitle(report) {
  if (window !== top || matchMedia("(scripting: none)").matches) return;
  let last = "";
  const observer = new MutationObserver(check);
  function check() {
    if (document.head) observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    if (document.title !== last) report((last = document.title));
  }
  // A popup keeps its first window, and so this script, for the document that it was opened for.
  addEventListener("readystatechange", check, true);
}
