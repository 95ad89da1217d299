// This file runs by itself at the start of each document, because the protocol has no event for a
// change of title.

/** @param {(title: string) => void} report */
function watchTitle(report) {
  if (window !== top || matchMedia("(scripting: none)").matches) return;
  let last = "";
  const observer = new MutationObserver(check);
  function check() {
    if (document.head) observer.observe(document.head, { subtree: true, childList: true, characterData: true });
    if (document.title !== last) report((last = document.title));
  }
  // A popup reuses its initial window, and therefore this script, for the document that it was opened for.
  addEventListener("readystatechange", check, true);
}
