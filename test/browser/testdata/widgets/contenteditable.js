import { LETTER, show } from "./lib/page.js";

const field = show(`<div contenteditable role="textbox" aria-label="Message">${LETTER}</div>`);
export default () => field.innerText.trim().replace(/\n+/g, "\n");
