import * as path from "node:path";
import * as vscode from "vscode";
import type { Shown } from "./api.gen";
import type { Context } from "./context";
import type { Cursor } from "./cursor";
import type { Actions } from "./dashboard/actions";
import { uriOf } from "./dashboard/folders";
import { plain } from "./text";
import { Viewers } from "./viewers";

const beside: number = vscode.ViewColumn.Beside;

/** Shows the files that agents share, beside the user's work and without taking the keyboard. */
export class SharedFiles {
  private readonly viewers: Viewers;

  constructor(
    private readonly context: Context,
    private readonly cursor: Cursor,
    actions: Actions,
  ) {
    this.viewers = new Viewers(context, actions);
    context.daemon.answer("thole/show", async (file) => {
      await this.show(file);
      return null;
    });
  }

  /** Opens a shared file that the user has asked for, and gives it the keyboard. */
  async openInFront(file: Shown): Promise<void> {
    await this.open(await uriOf(vscode.Uri.parse(file.uri).fsPath), file, { viewColumn: vscode.ViewColumn.Active, preserveFocus: false, preview: true });
  }

  private async show(file: Shown): Promise<void> {
    const { kind, note, agent } = file;
    const uri = await uriOf(vscode.Uri.parse(file.uri).fsPath);
    const message = plain(`${agent ?? "You"} shared ${path.basename(uri.fsPath)}${note ? `: ${note}` : ""}`);
    if (kind === "other") {
      void vscode.window.showInformationMessage(message, "Open").then(async (choice) => {
        if (choice) await this.context.attempt(() => vscode.commands.executeCommand("vscode.open", uri));
      });
      return;
    }
    const viewColumn = spareColumn();
    // Even with `preserveFocus`, `vscode.open` makes the column the active one, unless it is Beside.
    if (viewColumn !== beside) this.cursor.ignoreOpening(uri);
    await this.open(uri, file, { viewColumn, preserveFocus: true, preview: false });
    void vscode.window.showInformationMessage(message);
  }

  /** Opens a file in the viewer for its kind. */
  private async open(uri: vscode.Uri, file: Shown, options: { viewColumn: number; preserveFocus: boolean; preview: boolean }): Promise<void> {
    const { kind, line } = file;
    if (kind === "pdf" || (kind === "html" && !line)) {
      this.viewers.show(kind, file, options);
    } else {
      const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
      await vscode.commands.executeCommand("vscode.open", uri, { ...options, selection });
    }
  }
}

/** Returns a column where a new tab covers neither what the user is working in nor a terminal. */
function spareColumn(): number {
  const { all, activeTabGroup } = vscode.window.tabGroups;
  if (!activeTabGroup.activeTab) return vscode.ViewColumn.Active;
  const right = all[all.indexOf(activeTabGroup) + 1];
  return right?.activeTab?.input instanceof vscode.TabInputTerminal ? all.length + 1 : beside;
}
