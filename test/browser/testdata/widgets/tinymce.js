import { LETTER, load, show } from "./lib/page.js";

await load("tinymce/tinymce.min.js");
const [editor] = await window.tinymce.init({ target: show(`<textarea>${LETTER}</textarea>`), license_key: "gpl", promotion: false, menubar: false });
export default () => editor.getContent({ format: "text" }).replace(/\n+/g, "\n");
