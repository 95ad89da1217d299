import { CODE, load, show } from "./lib/page.js";

await load("ace-builds/src-min-noconflict/ace.js");
const editor = window.ace.edit(show(`<div style="height: 300px"></div>`), { value: CODE, mode: "ace/mode/javascript", useWorker: false });
export default () => editor.getValue();
