// Reads a JSON array of {cols, rows, output} and prints what xterm.js, with VS Code's character widths, shows for each.
import { readFileSync } from "node:fs";
import unicode from "@xterm/addon-unicode11";
import headless from "@xterm/headless";

const options = { scrollback: 20000, allowProposedApi: true, logLevel: "off", windowOptions: { pushTitle: true, popTitle: true } };
const attributes = ["Bold", "Dim", "Italic", "Underline", "Blink", "Inverse", "Invisible", "Strikethrough", "Overline"];

/**
 * Lists the columns where the style changes.
 * @param {import("@xterm/headless").IBufferLine} line
 * @returns {string}
 */
function styles(line) {
  let list = "";
  let last = "";
  for (let x = 0; x < line.length; x++) {
    const cell = line.getCell(x);
    const style = [
      cell.isFgDefault() ? "" : `fg${cell.getFgColorMode() >> 24}:${cell.getFgColor()}`,
      cell.isBgDefault() ? "" : `bg${cell.getBgColorMode() >> 24}:${cell.getBgColor()}`,
      ...attributes.filter((name) => cell[`is${name}`]()),
    ].join("");
    if (style !== last) list += ` ${x}=${style}`;
    last = style;
  }
  return list;
}

const views = [];
for (const { cols, rows, output, vscode } of JSON.parse(readFileSync(0, "utf8"))) {
  const term = new headless.Terminal({ ...options, cols, rows, scrollOnEraseInDisplay: vscode });
  term.loadAddon(new unicode.Unicode11Addon());
  term.unicode.activeVersion = "11";
  const view = { title: "", replies: "", scrollback: [], screen: [], styles: [] };
  term.onTitleChange((title) => (view.title = title));
  term.onData((reply) => (view.replies += reply));
  await new Promise((done) => term.write(Buffer.from(output ?? "", "base64"), done));

  const { active, normal } = term.buffer;
  const text = (line) => line.translateToString().replace(/ +$/, "");
  for (let y = 0; y < normal.baseY; y++) {
    view.scrollback.push(`${text(normal.getLine(y))}|${styles(normal.getLine(y))}`);
  }
  for (let y = active.baseY; y < active.baseY + rows; y++) {
    view.screen.push(text(active.getLine(y)));
    view.styles.push(styles(active.getLine(y)));
  }
  views.push({ ...view, x: active.cursorX, y: active.cursorY, modes: { ...term.modes, screen: active.type } });
  term.dispose();
}
process.stdout.write(JSON.stringify(views));
