import * as vscode from "vscode";
import { Daemon } from "./daemon";
import { messageOf, plain } from "./text";

/** What every feature shares: the log, the daemon, and a lifetime that ends with the extension's. */
export class Context {
  readonly log = vscode.window.createOutputChannel("Thole", { log: true });
  readonly daemon: Daemon;

  constructor(readonly extension: vscode.ExtensionContext) {
    this.daemon = new Daemon(extension.extensionPath, this.log);
    this.own(this.daemon, this.log);
    this.command("thole.showLog", () => this.log.show());
  }

  /** Disposes of these when the extension ends. */
  own(...disposables: { dispose(): unknown }[]): void {
    this.extension.subscriptions.push(...disposables);
  }

  /** Registers a command whose failure is explained to the user. */
  command(id: string, run: (...args: never[]) => unknown): void {
    this.own(vscode.commands.registerCommand(id, (...args: never[]) => this.attempt(() => run(...args))));
  }

  /** Does something that the user asked for, and tells them why if it fails. */
  async attempt(run: () => unknown): Promise<void> {
    try {
      await run();
    } catch (error) {
      if (error instanceof vscode.CancellationError) return;
      this.log.error(messageOf(error));
      void vscode.window.showErrorMessage(plain(`Thole: ${messageOf(error)}`), "Show log").then((choice) => {
        if (choice) this.log.show();
      });
    }
  }

  /** Lets work continue in the background, and logs it if it fails. */
  background(work: PromiseLike<unknown>): void {
    work.then(undefined, (error: unknown) => this.log.warn(messageOf(error)));
  }
}
