// The sides of a diff that are not files on this machine: the old side, and a file on another host.

import * as vscode from "vscode";
import type { Session } from "../api.gen";
import type { Context } from "../context";
import { onHost } from "../text";

const scheme = "thole-version";

interface Version {
  /** The session's key. */
  session: string;
  local: boolean;
  base: boolean;
  /** For an old side: which changes its diff shows, such as those of one turn. */
  scope?: string | undefined;
  /** The present path of a renamed file, on its old side. */
  newPath?: string | undefined;
}

/** Returns a session's key: its id, after its host's name if it has one. A rename does not change the key. */
export function keyOf({ host, id }: Session): string {
  return onHost(host, id);
}

/** Turns a key into the parameters that name the session in a call. */
export function sessionOfKey(key: string): { host: string | undefined; session_id: number } {
  const [id, host] = key.split(":").reverse();
  return { host, session_id: Number(id) };
}

export function versionUri(session: Session, path: string, base: boolean, scope?: string, newPath?: string): vscode.Uri {
  const version: Version = { session: keyOf(session), local: !session.host, base, scope, newPath };
  return vscode.Uri.from({ scheme, path, query: JSON.stringify(version) });
}

export function versionOf(uri: vscode.Uri): Version | undefined {
  return uri.scheme === scheme ? (JSON.parse(uri.query) as Version) : undefined;
}

/** Whether a document is an earlier version of a file on this machine. */
export function isLocalVersion(uri: vscode.Uri): boolean {
  return versionOf(uri)?.local ?? false;
}

/**
 * Whether VS Code has reloaded a file from disk. It is also true for the first keystroke in a file, because the file is not yet
 * dirty then.
 */
function isReadFromDisk({ document, contentChanges }: vscode.TextDocumentChangeEvent): boolean {
  return document.uri.scheme === "file" && !document.isDirty && contentChanges.length > 0;
}

/** Provides the text of old sides, and of files on another host. */
export class Versions implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly context: Context) {
    context.own(this.changed, vscode.workspace.registerTextDocumentContentProvider(scheme, this));
    // A merge changes a file on disk and its old side together, perhaps while the list of changes is out of sight.
    context.own(vscode.workspace.onDidChangeTextDocument((change) => isReadFromDisk(change) && this.reload()));
    // The status changes when an agent ends its turn.
    context.daemon.on("thole/status", () => this.reload());
    context.daemon.on("thole/event", ({ type }) => type === "review.changed" && this.reload());
  }

  /** Reads the open documents again. An old side changes too, as after a keep or a merge. */
  reload(): void {
    if (!this.context.daemon.connection.connected) return;
    for (const { uri } of vscode.workspace.textDocuments) if (versionOf(uri)) this.changed.fire(uri);
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const version = versionOf(uri);
    if (!version) return "";
    const { daemon } = this.context;
    const session = sessionOfKey(version.session);
    const { binary, text } = await (version.base
      ? daemon.call("thole/review/text", { ...session, scope: version.scope, path: version.newPath ?? uri.path, old_path: uri.path })
      : daemon.call("thole/session/file_text", { ...session, path: uri.path }));
    // VS Code drops the byte order mark of a file on disk, so a mark on this side would show as a change.
    return binary ? "This is not a text file.\n" : text.replace(/^\ufeff/, "");
  }
}
