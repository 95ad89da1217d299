import * as path from "node:path";
import * as vscode from "vscode";
import type { Context } from "./context";
import type { Cursor } from "./cursor";
import type { Board } from "./dashboard/board";
import type { SharedFile } from "./protocol";
import { plain } from "./text";
import { Viewers } from "./viewers";

const beside: number = vscode.ViewColumn.Beside;

/** Shows the files that agents share, beside the user's work and without taking the keyboard. */
export class SharedFiles {
  private readonly viewers: Viewers;

  constructor(
    private readonly context: Context,
    private readonly cursor: Cursor,
    private readonly board: Board,
  ) {
    this.viewers = new Viewers(context.extension.extensionUri);
    context.daemon.answer("thole/show", async (file) => {
      await this.show(file);
      return null;
    });
  }

  private async show({ kind, line, note, agent, ...file }: SharedFile): Promise<void> {
    const uri = await this.locate(file.uri);
    const message = plain(`${agent ?? "You"} shared ${path.basename(uri.fsPath)}${note ? `: ${note}` : ""}`);
    if (kind === "other") {
      void vscode.window.showInformationMessage(message, "Open").then(async (choice) => {
        if (choice) await this.context.attempt(() => vscode.commands.executeCommand("vscode.open", uri));
      });
      return;
    }
    const viewColumn = spareColumn();
    // Even without the focus, `vscode.open` makes any column but Beside the active one.
    if (viewColumn !== beside) this.cursor.overlook(uri);
    await this.open(uri, { kind, line }, { viewColumn, preserveFocus: true, preview: false });
    void vscode.window.showInformationMessage(message);
  }

  /** Opens a file in the viewer for its kind. */
  async open(
    uri: vscode.Uri,
    { kind, line }: Pick<SharedFile, "kind"> & { line?: number | undefined },
    options: { viewColumn: number; preserveFocus: boolean; preview: boolean },
  ): Promise<void> {
    if (kind === "pdf" || (kind === "html" && !line)) {
      await this.viewers.show(kind, uri, options);
    } else {
      const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
      await vscode.commands.executeCommand("vscode.open", uri, { ...options, selection });
    }
  }

  /** A file that waited for a window comes before the window's folders have been read. */
  private async locate(uri: string): Promise<vscode.Uri> {
    await this.board.foldersRead;
    return this.board.uriOf(vscode.Uri.parse(uri).fsPath);
  }
}

/** A column where a new tab covers neither what the user is working in nor a terminal. */
function spareColumn(): number {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!activeTabGroup.activeTab) return vscode.ViewColumn.Active;
  const right = all[all.indexOf(activeTabGroup) + 1];
  return right?.activeTab?.input instanceof vscode.TabInputTerminal ? all.length + 1 : beside;
}
