import * as vscode from "vscode";
import type { Context } from "./context";
import type { Daemon } from "./daemon";
import { toRange, type Diagnostic, type OpenFile } from "./protocol";
import { isLocalVersion } from "./review/versions";
import { shorten } from "./text";

/** The protocol's limit on a synced file. */
const maxDocumentBytes = 4 << 20;
/** These two limits keep a report of diagnostics below the protocol's limit on a message. */
const maxDiagnostics = 1000;
const maxDiagnosticLength = 2000;

/**
 * Keeps the daemon's copy of each open file's text and problems current. A file counts as open only if it has a tab,
 * because VS Code also holds documents that other extensions read, and keeps closed ones for minutes.
 */
export class Documents {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when tabs have changed, once `files` and the daemon's copies are up to date. */
  readonly onDidChangeTabs = this.changed.event;
  /** The open files, by URI. */
  files = new Map<string, OpenFile>();

  private readonly daemon: Daemon;
  private readonly synced = new Set<vscode.TextDocument>();

  constructor(context: Context) {
    this.daemon = context.daemon;
    context.own(
      this.changed,
      this.daemon.onDidStartBridge(() => {
        this.synced.clear();
        this.readTabs();
      }),
      vscode.window.tabGroups.onDidChangeTabs(() => this.readTabs()),
      vscode.window.tabGroups.onDidChangeTabGroups(() => this.readTabs()),
      vscode.workspace.onDidOpenTextDocument((document) => this.sync(document)),
      vscode.workspace.onDidCloseTextDocument((document) => this.close(document)),
      vscode.workspace.onDidChangeTextDocument((change) => this.edit(change)),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) if (this.files.has(uri.toString())) this.reportDiagnostics(uri);
      }),
    );
  }

  private readTabs(): void {
    this.files = new Map();
    for (const tab of vscode.window.tabGroups.all.flatMap((group) => group.tabs)) {
      for (const [side, shown] of urisOf(tab).entries()) {
        const uri = fileOf(shown)?.toString();
        if (!uri) continue;
        this.files.set(uri, { uri, unsaved: (side === 0 && tab.isDirty) || !!this.files.get(uri)?.unsaved });
      }
    }
    for (const document of vscode.workspace.textDocuments) this.sync(document);
    this.changed.fire();
  }

  /**
   * Sends the daemon a document that has a tab and is not too large. If the document has no tab, closes the daemon's copy.
   */
  private sync(document: vscode.TextDocument): void {
    const uri = document.uri.toString();
    if (!this.files.has(uri)) {
      this.close(document);
    } else if (!this.synced.has(document) && fits(document)) {
      this.synced.add(document);
      const { languageId, version } = document;
      this.daemon.report("textDocument/didOpen", { textDocument: { uri, languageId, version, text: document.getText() } });
      this.reportDiagnostics(document.uri);
    }
  }

  private close(document: vscode.TextDocument): void {
    if (this.synced.delete(document)) {
      this.daemon.report("textDocument/didClose", { textDocument: { uri: document.uri.toString() } });
    }
  }

  private edit({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    if (!this.synced.has(document)) {
      this.sync(document);
    } else if (!fits(document)) {
      this.close(document);
    } else if (contentChanges.length > 0) {
      this.daemon.report("textDocument/didChange", {
        textDocument: { uri: document.uri.toString(), version: document.version },
        contentChanges: contentChanges.map(({ range, text }) => ({ range: toRange(range), text })),
      });
    }
  }

  private reportDiagnostics(uri: vscode.Uri): void {
    const diagnostics = diagnosticsOf(vscode.languages.getDiagnostics(uri));
    this.daemon.report("thole/diagnostics", { uri: uri.toString(), diagnostics });
  }
}

/** An error of a past run that Thole has put in the Problems list. It says nothing of the file's present text. */
export class RunProblem extends vscode.Diagnostic {}

/** Whether a problem comes from a language server or another extension. */
export function isLive(problem: vscode.Diagnostic): boolean {
  return !(problem instanceof RunProblem);
}

/** One file's live problems as the protocol has them, the gravest first. */
export function diagnosticsOf(found: vscode.Diagnostic[]): Diagnostic[] {
  return found
    .filter(isLive)
    .toSorted((a, b) => a.severity - b.severity)
    .slice(0, maxDiagnostics)
    .map(({ range, severity, message, source }) => ({
      line: range.start.line,
      severity: severity + 1,
      message: shorten(message, maxDiagnosticLength),
      source,
    }));
}

/** Returns the file on disk that a document shows, even if it shows an older version of that file. */
export function fileOf(uri: vscode.Uri): vscode.Uri | undefined {
  return uri.scheme === "file" || uri.scheme === "git" || isLocalVersion(uri) ? vscode.Uri.file(uri.fsPath) : undefined;
}

/** Returns the documents that a tab shows. Of a diff, the side that can be edited comes first. */
export function urisOf({ input }: vscode.Tab): vscode.Uri[] {
  if (input instanceof vscode.TabInputTextDiff || input instanceof vscode.TabInputNotebookDiff) {
    return [input.modified, input.original];
  }
  const single =
    input instanceof vscode.TabInputText ||
    input instanceof vscode.TabInputCustom ||
    input instanceof vscode.TabInputNotebook;
  return single ? [input.uri] : [];
}

/** Whether a document is small enough to send. */
export function fits(document: vscode.TextDocument): boolean {
  // A UTF-16 unit takes one to three bytes, so most documents need not be measured.
  const units = document.offsetAt(new vscode.Position(document.lineCount, 0));
  if (units > maxDocumentBytes) return false;
  return 3 * units <= maxDocumentBytes || Buffer.byteLength(document.getText()) <= maxDocumentBytes;
}
