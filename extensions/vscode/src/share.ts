import { realpath } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import type { Context } from "./context";
import type { Cursor } from "./cursor";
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
  ) {
    this.viewers = new Viewers(context.extension.extensionUri);
    context.daemon.answer("thole/show", async (file) => {
      await this.show(file);
      return null;
    });
  }

  async show({ kind, line, note, agent, ...file }: SharedFile): Promise<void> {
    const uri = await inWorkspace(vscode.Uri.parse(file.uri));
    const message = plain(`${agent || "You"} shared ${path.basename(uri.fsPath)}${note ? `: ${note}` : ""}`);
    if (kind === "other") {
      void vscode.window.showInformationMessage(message, "Open").then(async (choice) => {
        if (choice) await this.context.attempt(() => vscode.commands.executeCommand("vscode.open", uri));
      });
      return;
    }
    const viewColumn = spareColumn();
    // Even without the focus, `vscode.open` makes any column but Beside the active one.
    if (viewColumn !== beside) this.cursor.overlook(uri);
    const options = { viewColumn, preserveFocus: true, preview: false };
    if (kind === "pdf" || (kind === "html" && !line)) {
      await this.viewers.show(kind, uri, options);
    } else {
      const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
      await vscode.commands.executeCommand("vscode.open", uri, { ...options, selection });
    }
    void vscode.window.showInformationMessage(message);
  }
}

/** Spells a real path as the window does, so that a file under a linked folder does not open as a second document. */
async function inWorkspace(uri: vscode.Uri): Promise<vscode.Uri> {
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    const real = await realpath(folder.uri.fsPath).catch(() => folder.uri.fsPath);
    if (uri.fsPath.startsWith(real + path.sep)) return vscode.Uri.joinPath(folder.uri, path.relative(real, uri.fsPath));
  }
  return uri;
}

/** A column where a new tab covers neither what the user is working in nor a terminal. */
function spareColumn(): number {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!activeTabGroup.activeTab) return vscode.ViewColumn.Active;
  const right = all[all.indexOf(activeTabGroup) + 1];
  return right?.activeTab?.input instanceof vscode.TabInputTerminal ? all.length + 1 : beside;
}
