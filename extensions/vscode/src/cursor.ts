import * as vscode from "vscode";
import type { Context } from "./context";
import { fileOf, fits, type Documents } from "./documents";
import { toPosition, toRange, type CursorReport } from "./protocol";
import type { Screen } from "./screen";
import { Symbols } from "./symbols";

/** The file in the active tab. It has no editor if a viewer shows it, as with an image. */
interface Place {
  uri: string;
  editor?: vscode.TextEditor;
}

/** Reports where the user last had the cursor. The report stays valid while the user is in a terminal or a panel. */
export class Cursor {
  private readonly symbols = new Symbols(() => this.report());
  /** Where the user is now. */
  private here: Place | undefined;
  /** The file that the user was in last, and when. */
  private last: (Place & { time: number }) | undefined;
  /** A file that became the active one without the user going to it. */
  private unvisited: string | undefined;

  constructor(
    private readonly context: Context,
    private readonly documents: Documents,
    private readonly screen: Screen,
  ) {
    context.own(
      this.symbols,
      context.daemon.onDidStartBridge(() => this.report()),
      documents.onDidChangeTabs(() => this.follow()),
      vscode.window.onDidChangeActiveTextEditor(() => this.follow()),
      vscode.window.onDidChangeTextEditorSelection((change) => this.move(change)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (document === this.last?.editor?.document) this.symbols.refresh(document);
      }),
    );
  }

  /** Says that a file is about to become the active one without the user going to it. */
  ignoreOpening(uri: vscode.Uri): void {
    this.unvisited = uri.toString();
  }

  /** Notices that the user has gone to another file, or closed the last one. */
  private follow(): void {
    if (this.last && !this.documents.files.has(this.last.uri)) this.last = undefined;
    const before = this.here;
    const place = front();
    this.here = place && this.documents.files.has(place.uri) ? place : undefined;
    if (this.here?.uri === before?.uri && this.here?.editor === before?.editor) return;
    if (before?.uri === this.unvisited) this.unvisited = undefined;
    if (this.here?.uri !== this.unvisited) this.visit();
  }

  private move({ textEditor, kind }: vscode.TextEditorSelectionChangeEvent): void {
    // The kind is also Command when the extension shows a shared file at a line, which is not the user's move.
    // A change with no kind comes from an edit, perhaps an agent's.
    const byUser =
      kind === vscode.TextEditorSelectionChangeKind.Command ? this.here?.uri !== this.unvisited : kind !== undefined;
    if (byUser && textEditor === this.here?.editor) this.visit();
    else if (textEditor === this.last?.editor) this.report();
  }

  private visit(): void {
    if (!this.here) return;
    this.unvisited = undefined;
    this.last = { ...this.here, time: this.screen.touch() };
    this.report();
  }

  private report(): void {
    if (!this.last) return;
    const { uri, editor, time } = this.last;
    const position = editor ? toPosition(editor.selection.active) : { line: 0, character: 0 };
    const report: CursorReport = { time, uri, position };
    // The daemon reads a selection from the file's present text, so a selection in an older version would be wrong.
    if (editor?.document.uri.scheme === "file") {
      const selections = editor.selections.filter((selection) => !selection.isEmpty);
      if (selections.length > 0) report.selections = selections.sort((a, b) => a.start.compareTo(b.start)).map(toRange);
      report.symbol = this.symbols.around(editor.document, position.line);
    } else if (editor && fits(editor.document)) {
      report.old_text = editor.document.getText();
    }
    this.context.daemon.report("thole/cursor", report);
  }
}

function front(): Place | undefined {
  const editor = vscode.window.activeTextEditor;
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const file = editor && fileOf(editor.document.uri);
  if (file) return { uri: file.toString(), editor };
  const viewer = input instanceof vscode.TabInputCustom || input instanceof vscode.TabInputNotebook;
  return viewer ? { uri: input.uri.toString() } : undefined;
}
