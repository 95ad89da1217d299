import { writeFile } from "node:fs/promises";
import * as vscode from "vscode";
import type { Context } from "./context";
import type { Documents } from "./documents";
import type { UnsavedFile } from "./protocol";

/** Answers the daemon's questions about unsaved files, which it asks when a session is closed. */
export function answerAboutUnsaved({ daemon }: Context, documents: Documents): void {
  daemon.answer("thole/unsaved", () => Promise.resolve({ files: unsavedFiles(documents) }));
  daemon.answer("thole/copy", async ({ uri, path }) => {
    const wanted = vscode.Uri.parse(uri).fsPath;
    const document = vscode.workspace.textDocuments.find((each) => isUnsavedFile(each) && each.uri.fsPath === wanted);
    if (document) await writeFile(path, document.getText(), { mode: 0o600 });
    return null;
  });
}

function unsavedFiles(documents: Documents): UnsavedFile[] {
  // The tab of an image or another custom editor has no document, and so no version.
  const versions = new Map([...documents.files.values()].filter(({ unsaved }) => unsaved).map(({ uri }) => [uri, 0]));
  for (const { uri, version } of [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments].filter(isUnsavedFile)) {
    versions.set(vscode.Uri.file(uri.fsPath).toString(), version);
  }
  return [...versions].map(([uri, version]) => ({ uri, version }));
}

/** A file that is opened by its path before it exists has the scheme `untitled`. */
function isUnsavedFile({ uri, isDirty }: vscode.TextDocument | vscode.NotebookDocument): boolean {
  return isDirty && (uri.scheme === "file" || (uri.scheme === "untitled" && uri.path.startsWith("/")));
}
