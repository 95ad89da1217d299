import CodeMirror from "codemirror";
import "codemirror/addon/edit/closebrackets.js";
import "codemirror/lib/codemirror.css";
import "codemirror/mode/javascript/javascript.js";
import { CODE, show } from "./lib/page.js";

const editor = CodeMirror(show("<div></div>"), { value: CODE, lineNumbers: true, autoCloseBrackets: true });
export default () => editor.getValue();
