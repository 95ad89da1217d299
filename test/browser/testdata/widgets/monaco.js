import { CODE, load, show } from "./lib/page.js";

await load("monaco-editor/min/vs/loader.js");
const amd = window.require;
amd.config({ paths: { vs: "/node_modules/monaco-editor/min/vs" } });
await new Promise((resolve) => amd(["vs/editor/editor.main"], resolve));
const editor = window.monaco.editor.create(show(`<div style="height: 300px"></div>`), { value: CODE, language: "go" });
export default () => editor.getValue();
