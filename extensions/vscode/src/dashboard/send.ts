// The commands that send the selection, a file or its problems to an agent.

import * as vscode from "vscode";
import type { ActParams, Remark } from "../api.gen";
import type { Context } from "../context";
import { fileOf } from "../documents";
import { sessionOfKey, versionOf } from "../review/versions";
import type { Actions } from "./actions";

export function registerSendCommands(context: Context, actions: Actions): void {
  context.command("thole.sendFile", (from: unknown) =>
    actions.run({ action: "send.reference", ...places(from instanceof vscode.Uri ? from : editor().document.uri, [{}]) }),
  );
  actions.prepare((params) => {
    if (params.action === "send.reference" && !params.remarks) {
      const { document, selections } = editor();
      Object.assign(params, places(document.uri, selections.toSorted((a, b) => a.start.compareTo(b.start)).map(linesOf)));
    } else if (params.action === "send.problems") {
      const { document, selection } = editor();
      Object.assign(params, places(document.uri, [selection.isEmpty ? {} : linesOf(selection)]));
      params.diagnostics = vscode.languages.getDiagnostics(document.uri).map(({ range, severity, message }) => ({ ...linesOf(range), severity: severity + 1, message }));
    }
  });
}

/** Describes some lines of a document for the daemon. If the document is a side of a review's diff, the result also names the session. */
function places(uri: vscode.Uri, lines: Remark[]): Pick<ActParams, "subject" | "remarks"> {
  const version = versionOf(uri);
  const path = version ? uri.path : fileOf(uri)?.fsPath;
  if (!path) throw new Error("only a file on disk can be sent. Save it first.");
  const base = version?.base ?? uri.scheme === "git";
  return { subject: version && sessionOfKey(version.session), remarks: lines.map((each) => ({ path, base, ...each })) };
}

/** Returns a range's lines, counted from 1. A range that ends at the start of a line leaves that line out. */
export function linesOf({ start, end }: vscode.Range): { start_line: number; end_line: number } {
  return { start_line: start.line + 1, end_line: end.character === 0 && end.line > start.line ? end.line : end.line + 1 };
}

function editor(): vscode.TextEditor {
  const { activeTextEditor } = vscode.window;
  if (!activeTextEditor) throw new Error("no file is in front. Go to one first.");
  return activeTextEditor;
}
