import { load, show } from "./lib/page.js";

await Promise.all([load("jsoneditor/dist/jsoneditor-minimalist.min.js"), load("jsoneditor/dist/jsoneditor.min.css")]);
const editor = new window.JSONEditor(show("<div></div>"), { mode: "form" }, { host: "alpha", port: 8080 });
export default () => editor.getText();
