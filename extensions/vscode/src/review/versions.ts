// The sides of a diff that are no files on this machine: a file at the base commit, and one on another host.

import * as vscode from "vscode";
import type { Session } from "../api";
import { keyOf, type Board } from "../dashboard/board";

const scheme = "thole-version";

interface Version {
  /** The session's key. */
  session: string;
  local: boolean;
  base: boolean;
  /** Changes when the text may have, since VS Code keeps a document's text by its URI. */
  stamp: string;
}

export function versionUri(session: Session, path: string, base: boolean, stamp: string): vscode.Uri {
  const version: Version = { session: keyOf(session), local: !session.host, base, stamp };
  return vscode.Uri.from({ scheme, path, query: JSON.stringify(version) });
}

export function versionOf(uri: vscode.Uri): Version | undefined {
  return uri.scheme === scheme ? (JSON.parse(uri.query) as Version) : undefined;
}

/** Whether a document is an earlier version of a file on this machine. */
export function isLocalVersion(uri: vscode.Uri): boolean {
  return versionOf(uri)?.local ?? false;
}

/** Gives those documents their text. */
export class Versions implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly board: Board) {
    board.context.own(this.changed, vscode.workspace.registerTextDocumentContentProvider(scheme, this));
  }

  /** Reads a session's present files again, where they are open. */
  reload(session: Session): void {
    for (const { uri } of vscode.workspace.textDocuments) {
      const version = versionOf(uri);
      if (version?.session === keyOf(session) && !version.base) this.changed.fire(uri);
    }
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const version = versionOf(uri);
    if (!version) return "";
    await this.board.ready();
    const method = version.base ? "thole/session/base_text" : "thole/session/file_text";
    const { binary, text } = await this.board.call(this.board.get(version.session), method, { path: uri.path });
    // VS Code leaves out a file's byte order mark, so here it would show as a change.
    return binary ? "This is not a text file.\n" : text.replace(/^\ufeff/, "");
  }
}
