import { registerRichText } from "@lexical/rich-text";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";
import { show } from "./lib/page.js";

const editor = createEditor();
editor.setRootElement(show(`<div contenteditable role="textbox" aria-label="Message"></div>`));
registerRichText(editor);
editor.update(() => $getRoot().append(...["Dear all,", "See you soon"].map((text) => $createParagraphNode().append($createTextNode(text)))));
export default () => editor.read(() => $getRoot().getTextContent()).replace(/\n+/g, "\n");
