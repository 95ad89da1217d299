import Quill from "quill";
import "quill/dist/quill.snow.css";
import { LETTER, show } from "./lib/page.js";

const editor = new Quill(show(`<div>${LETTER}</div>`), { theme: "snow" });
editor.root.role = "textbox";
export default () => editor.getText().trim().replace(/\n+/g, "\n");
