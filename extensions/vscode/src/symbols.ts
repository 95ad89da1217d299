import * as vscode from "vscode";
import type { EnclosingSymbol } from "./protocol";

const { Function, Method, Constructor, Class, Interface, Struct, Enum, Variable, Constant, Property, Field } = vscode.SymbolKind;
const definitions = new Set([Function, Method, Constructor, Class, Interface, Struct, Enum]);
/** Language servers give these kinds to `const f = () => {…}`. */
const bindings = new Set([Variable, Constant]);
/** Language servers give these kinds to a getter, a setter, and a class's field that holds a function. */
const members = new Set([Property, Field]);
const codeOnOneLine = /=>|\bfunction\b|\b[gs]et\b/;

/** The pause in typing after which the symbols are fetched. */
const settleMs = 100;
/** The longest wait between tries. A language server that is still starting gives no symbols, and sends no event once it has them. */
const lastRetryMs = 15_000;

/** Holds the symbols of one document, so that a cursor report never waits for a language server. */
export class Symbols implements vscode.Disposable {
  private outline: { document: vscode.TextDocument; version: number; symbols: vscode.DocumentSymbol[] } | undefined;
  private timer: NodeJS.Timeout | undefined;
  /** A document's first problems show that its language server has started. */
  private readonly listener = vscode.languages.onDidChangeDiagnostics(({ uris }) => {
    const missing = this.outline?.symbols.length === 0 ? this.outline.document.uri.toString() : undefined;
    if (uris.some((uri) => uri.toString() === missing)) this.fetchAfter(settleMs);
  });

  /** `arrived` is called when `around` has a new answer. */
  constructor(private readonly arrived: () => void) {}

  /** The innermost function or type around a line, if the document's present symbols are known. */
  around(document: vscode.TextDocument, line: number): EnclosingSymbol | undefined {
    const chain = enclosing(this.refresh(document), line);
    const holdsCode = ({ kind, range }: vscode.DocumentSymbol, depth: number): boolean =>
      members.has(kind) && chain[depth - 1]?.kind === Class && (!range.isSingleLine || codeOnOneLine.test(document.getText(range)));
    const symbol =
      chain.findLast((each, depth) => definitions.has(each.kind) || holdsCode(each, depth)) ??
      chain.find(({ kind, range }) => bindings.has(kind) && !range.isSingleLine);
    if (!symbol) return undefined;
    const { name, kind, range } = symbol;
    return { name, kind: vscode.SymbolKind[kind].toLowerCase(), start_line: range.start.line, end_line: range.end.line };
  }

  /** Returns the known symbols of the document's present text, and fetches them if the text has changed. */
  refresh(document: vscode.TextDocument): vscode.DocumentSymbol[] {
    if (this.outline?.document !== document || this.outline.version !== document.version) {
      this.outline = { document, version: document.version, symbols: [] };
      this.fetchAfter(settleMs);
    }
    return this.outline.symbols;
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.listener.dispose();
    this.outline = undefined;
  }

  private fetchAfter(delayMs: number): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.fetch(delayMs), delayMs);
  }

  private async fetch(delayMs: number): Promise<void> {
    const { outline } = this;
    if (!outline || outline.document.isClosed) return;
    const symbols = await vscode.commands
      .executeCommand<vscode.DocumentSymbol[] | undefined>("vscode.executeDocumentSymbolProvider", outline.document.uri)
      .then(undefined, () => undefined);
    if (outline !== this.outline) return;
    if (symbols?.length) {
      outline.symbols = symbols;
      this.arrived();
    } else if (delayMs < lastRetryMs) {
      this.fetchAfter(2 * delayMs);
    }
  }
}

/** The symbols that hold a line, outermost first. */
function enclosing(symbols: vscode.DocumentSymbol[], line: number): vscode.DocumentSymbol[] {
  const symbol = symbols.find(({ range }) => range.start.line <= line && line <= range.end.line);
  return symbol ? [symbol, ...enclosing(symbol.children, line)] : [];
}
