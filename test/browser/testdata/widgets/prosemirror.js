import { exampleSetup } from "prosemirror-example-setup";
import "prosemirror-menu/style/menu.css";
import { DOMParser } from "prosemirror-model";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import "prosemirror-view/style/prosemirror.css";
import { LETTER, show } from "./lib/page.js";

const doc = DOMParser.fromSchema(schema).parse(show(`<div>${LETTER}</div>`));
const view = new EditorView(show("<div></div>"), {
  state: EditorState.create({ doc, plugins: exampleSetup({ schema }) }),
  attributes: { role: "textbox", "aria-label": "Message" },
});
export default () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n", "\n");
