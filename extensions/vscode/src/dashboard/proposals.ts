import * as path from "node:path";
import * as vscode from "vscode";
import type { ActParams, ProposalToShow } from "../api.gen";
import type { Context } from "../context";
import { urisOf } from "../documents";
import type { Actions } from "./actions";

const scheme = "thole-proposal";

/** One side of a diff, or a plan. */
interface Side {
  request: string;
  /** The text as the agent proposed it. */
  proposed: string;
  saved: string;
  editable: boolean;
  mtime: number;
}

/**
 * Shows an agent's edit as a diff, and its plan as a document. The texts are files in memory. Saving such a file writes nothing
 * to disk, and only keeps the user's change for the approval.
 */
export class Proposals implements vscode.FileSystemProvider {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  /** By URI. */
  private readonly sides = new Map<string, Side>();

  constructor(context: Context, actions: Actions) {
    context.own(this.changed, vscode.workspace.registerFileSystemProvider(scheme, this, { isCaseSensitive: true }));
    actions.on("show_proposal", (proposal) => this.show(proposal));
    actions.on("close_proposal", (request) => this.close(request));
    actions.prepare((params) => this.addChanges(params));
    // A proposal closes with its request, unless that would lose what the user wrote in it.
    context.daemon.on("thole/status", ({ rows }) => {
      const changes = this.changes();
      for (const request of new Set([...this.sides.values()].map((side) => side.request))) {
        const waits = rows.some(({ subject }) => subject?.request === request);
        if (!waits && !(request in changes && tabsOf(request).length > 0)) context.background(this.close(request));
      }
    });
  }

  private async show({ request, title, files, plan, editable = false }: ProposalToShow): Promise<void> {
    const add = (file: string, name: string, text: string, editable: boolean): vscode.Uri => {
      const uri = vscode.Uri.from({ scheme, path: path.posix.join("/", file), query: `${request} ${name}` });
      if (!this.sides.has(uri.toString())) this.sides.set(uri.toString(), { request, proposed: text, saved: text, editable, mtime: Date.now() });
      return uri;
    };
    const pairs = files.map((file) => [add(file.path, "before", file.before ?? "", false), add(file.path, "after", file.after ?? "", editable)] as const);
    if (!pairs[0]) return;
    const [before, after] = pairs[0];
    if (plan) {
      await vscode.window.showTextDocument(after, { preview: false });
    } else if (pairs.length > 1) {
      await vscode.commands.executeCommand("vscode.changes", `Proposed by ${title}`, pairs.map((pair) => [pair[1], ...pair]));
    } else {
      await vscode.commands.executeCommand("vscode.diff", before, after, `${path.posix.basename(after.path)} (proposed by ${title})`, { preview: false });
    }
  }

  private async close(request: string): Promise<void> {
    // Save first, because VS Code would prompt before closing an unsaved document.
    for (const document of vscode.workspace.textDocuments) if (requestOf(document.uri) === request && document.isDirty) await document.save();
    for (const [uri, side] of this.sides) if (side.request === request) this.sides.delete(uri);
    // An answered request is closed twice: by the action, and by the next status. The later close fails, because the tabs are
    // gone.
    await vscode.window.tabGroups.close(tabsOf(request), true).then(undefined, () => undefined);
  }

  /** Returns, by request, the texts that the user has changed, whether saved or not. */
  private changes(): Record<string, string> {
    const changes: Record<string, string> = {};
    for (const [uri, { request, proposed, saved, editable }] of this.sides) {
      if (!editable) continue;
      const unsaved = vscode.workspace.textDocuments.find((document) => document.isDirty && document.uri.toString() === uri);
      const text = (unsaved?.getText() ?? saved).replaceAll("\r\n", "\n");
      if (text !== proposed) changes[request] = text;
    }
    return changes;
  }

  /** Adds the user's changes to an action's parameters. A command that is run in a proposal's tab answers that proposal's request. */
  private addChanges(params: ActParams): void {
    if (!params.action.startsWith("request.")) return;
    params.changed = this.changes();
    const { activeTab } = vscode.window.tabGroups.activeTabGroup;
    const request = activeTab && requestIn(activeTab);
    if (request && ["request.approve", "request.deny", "request.always"].includes(params.action)) params.subject ??= { request };
  }

  private side(uri: vscode.Uri): Side {
    const side = this.sides.get(uri.toString());
    if (!side) throw vscode.FileSystemError.FileNotFound("This request is no longer waiting.");
    return side;
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    const { saved, editable, mtime } = this.side(uri);
    return { type: vscode.FileType.File, ctime: 0, mtime, size: Buffer.byteLength(saved), ...(editable ? {} : { permissions: vscode.FilePermission.Readonly }) };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return Buffer.from(this.side(uri).saved);
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): void {
    Object.assign(this.side(uri), { saved: new TextDecoder().decode(content), mtime: Date.now() });
  }

  watch(): vscode.Disposable {
    return new vscode.Disposable(() => undefined);
  }

  readDirectory(): [] {
    return [];
  }

  createDirectory = refuse;
  delete = refuse;
  rename = refuse;
}

function requestOf(uri: vscode.Uri): string | undefined {
  return uri.scheme === scheme ? uri.query.slice(0, uri.query.lastIndexOf(" ")) : undefined;
}

function tabsOf(request: string): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => requestIn(tab) === request);
}

function requestIn(tab: vscode.Tab): string | undefined {
  // VS Code's types do not declare the input of a tab with several diffs.
  const { textDiffs = [] } = (tab.input ?? {}) as { textDiffs?: vscode.TabInputTextDiff[] };
  return [...urisOf(tab), ...textDiffs.map((diff) => diff.modified)].map(requestOf).find(Boolean);
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("A proposal is not a file on disk.");
}
