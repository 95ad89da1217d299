import { basicSetup, EditorView } from "codemirror6";
import { CODE, show } from "./lib/page.js";

const editor = new EditorView({ parent: show("<div></div>"), doc: CODE, extensions: [basicSetup] });
export default () => editor.state.doc.toString();
