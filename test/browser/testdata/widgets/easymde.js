import { load, show } from "./lib/page.js";

await Promise.all([load("easymde/dist/easymde.min.js"), load("easymde/dist/easymde.min.css")]);
const editor = new window.EasyMDE({ element: show("<textarea># Draft</textarea>"), spellChecker: false, autoDownloadFontAwesome: false });
export default () => editor.value();
