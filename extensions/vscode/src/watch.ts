import * as vscode from "vscode";
import type { Daemon } from "./daemon";

/**
 * Keeps a long call to the daemon going. A call ends with its daemon, so the watch starts again on each new
 * connection. It never starts while disconnected, because a call would start a daemon that the user has stopped.
 */
export class Watch implements vscode.Disposable {
  private running = new vscode.CancellationTokenSource();
  private readonly listener: vscode.Disposable;

  /** `follow` makes the call, and deals with its failure. */
  constructor(
    private readonly daemon: Daemon,
    private readonly follow: (token: vscode.CancellationToken) => Promise<void>,
  ) {
    this.listener = daemon.onDidChangeConnection(() => this.restart());
  }

  restart(): void {
    this.running.cancel();
    this.running = new vscode.CancellationTokenSource();
    if (this.daemon.connection.connected) void this.follow(this.running.token);
  }

  dispose(): void {
    this.running.cancel();
    this.listener.dispose();
  }
}
