import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import type { Remark, Session, TellKind } from "../api";
import { fileOf } from "../documents";
import { versionOf } from "../review/versions";
import { shorten } from "../text";
import { isInside, keyOf, type Board } from "./board";
import { inform, pickSession } from "./pick";
import type { Tabs } from "./tabs";

const mostProblems = 20;
const longestProblem = 300;

/** Types a reference to the selection, a file or its problems to the agent of the file's session. */
export class Tell {
  constructor(
    private readonly board: Board,
    private readonly tabs: Tabs,
  ) {
    const { context } = board;
    context.command("thole.sendSelection", () => {
      const { document, selections } = editor();
      return this.send(document.uri, "reference", selections.toSorted((a, b) => a.start.compareTo(b.start)).map(linesOf));
    });
    context.command("thole.sendFile", (from: unknown) => this.send(from instanceof vscode.Uri ? from : editor().document.uri, "reference", [{}]));
    context.command("thole.sendProblems", async () => {
      const { document, selection } = editor();
      const problems = vscode.languages
        .getDiagnostics(document.uri)
        .filter(({ severity, range }) => severity <= vscode.DiagnosticSeverity.Warning && (selection.isEmpty || range.intersection(selection)))
        .sort((a, b) => a.severity - b.severity || a.range.start.compareTo(b.range.start))
        .slice(0, mostProblems)
        .map(({ range, message }) => ({ ...linesOf(range), text: shorten(message, longestProblem) }));
      if (problems.length > 0) await this.send(document.uri, "diagnostics", problems);
      else inform(`Thole: ${selection.isEmpty ? "this file" : "the selection"} has no errors or warnings.`);
    });
  }

  private async send(uri: vscode.Uri, kind: TellKind, places: Remark[]): Promise<void> {
    const { session, ...file } = await this.locate(uri);
    const { pane, text } = await this.board.call(session, "thole/agent/tell", { kind, remarks: places.map((place) => ({ ...file, ...place })) });
    await this.tabs.follow(this.board.find(keyOf(session)) ?? session, pane, text);
  }

  private async locate(uri: vscode.Uri): Promise<Remark & { session: Session }> {
    const { board } = this;
    const version = versionOf(uri);
    if (version) return { session: board.get(version.session), path: uri.path, base: version.base };
    const path = fileOf(uri)?.fsPath;
    if (!path) throw new Error("only a file on disk can be sent. Save it first.");
    const real = await realpath(path).catch(() => path);
    const known = board.owner(real) ?? board.folders.some((folder) => isInside(real, folder));
    const session = await (known ? board.call({ dir: real }, "thole/session/open", {}) : pickSession(board, {}, "Session whose agent gets it"));
    return { session, path, base: uri.scheme === "git" };
  }
}

/** A range's lines, from 1. One that ends at the start of a line leaves that line out. */
export function linesOf({ start, end }: vscode.Range): { start_line: number; end_line: number } {
  return { start_line: start.line + 1, end_line: end.character === 0 && end.line > start.line ? end.line : end.line + 1 };
}

function editor(): vscode.TextEditor {
  const { activeTextEditor } = vscode.window;
  if (!activeTextEditor) throw new Error("no file is in front. Go to one first.");
  return activeTextEditor;
}
