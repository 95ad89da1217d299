import * as path from "node:path";
import * as vscode from "vscode";
import type { Context } from "./context";
import type { Cursor } from "./cursor";
import type { SharedFile } from "./protocol";
import { plain } from "./text";
import { Viewers } from "./viewers";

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
    const uri = vscode.Uri.parse(file.uri);
    const message = plain(`${agent || "You"} shared ${path.basename(uri.fsPath)}${note ? `: ${note}` : ""}`);
    if (kind === "other") {
      void vscode.window.showInformationMessage(message, "Open").then(async (choice) => {
        if (choice) await this.context.attempt(() => vscode.commands.executeCommand("vscode.open", uri));
      });
      return;
    }
    const viewColumn = spareColumn();
    if (!vscode.window.tabGroups.activeTabGroup.activeTab) this.cursor.overlook(uri);
    const options = { viewColumn, preserveFocus: true, preview: false };
    if (line && (kind === "text" || kind === "html")) {
      await vscode.window.showTextDocument(uri, { ...options, selection: new vscode.Range(line - 1, 0, line - 1, 0) });
    } else if (kind === "html" || kind === "pdf") {
      await this.viewers.show(kind, uri, options);
    } else {
      await vscode.commands.executeCommand("vscode.open", uri, options);
    }
    void vscode.window.showInformationMessage(message);
  }
}

/** A column where a new tab covers neither what the user is working in nor a terminal. */
function spareColumn(): number {
  const groups = vscode.window.tabGroups.all;
  const spare =
    groups.find(({ activeTab }) => !activeTab) ??
    groups.findLast(({ isActive, activeTab }) => !isActive && !(activeTab?.input instanceof vscode.TabInputTerminal));
  return spare?.viewColumn ?? groups.length + 1;
}
