import { CODE, load, show } from "./lib/page.js";

// Without EditContext, Monaco takes the keys in a textarea, as its older versions do.
await load("monaco-editor/min/vs/loader.js");
const amd = window.require;
amd.config({ paths: { vs: "/node_modules/monaco-editor/min/vs" } });
await new Promise((resolve) => amd(["vs/editor/editor.main"], resolve));
const options = { value: CODE, language: "go", editContext: false, wordWrap: "on" };
const editor = window.monaco.editor.create(show(`<div style="height: 300px"></div>`), options);
export default () => editor.getValue();
