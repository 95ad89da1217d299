import * as vscode from "vscode";
import type { Context } from "./context";

/** A status bar item that is there only while the daemon cannot be reached, and the command to try again. */
export class ConnectionStatus {
  private readonly item = vscode.window.createStatusBarItem("connection", vscode.StatusBarAlignment.Left);

  constructor(context: Context) {
    const { daemon } = context;
    this.item.name = "Thole connection";
    this.item.text = "$(debug-disconnect) Thole is not connected";
    this.item.command = "thole.connect";
    context.own(
      this.item,
      daemon.onDidChangeConnection(({ connected, message }) => {
        this.item.tooltip = `${message ?? "The daemon is not running."}\nClick to reconnect.`;
        if (connected) this.item.hide();
        else this.item.show();
      }),
    );
    context.command("thole.connect", () => {
      daemon.start();
      return daemon.reach();
    });
  }
}
