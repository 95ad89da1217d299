// The extension reports and shows; the daemon decides. Each feature is a class that takes the context.

import type * as vscode from "vscode";
import { Approvals } from "./approvals";
import { Browsers } from "./browsers";
import { installShellCommand } from "./bundled";
import { Context } from "./context";
import { Cursor } from "./cursor";
import { Documents } from "./documents";
import { Knowledge } from "./knowledge";
import { Screen } from "./screen";
import { SharedFiles } from "./share";
import { ConnectionStatus } from "./status";
import { Terminals } from "./terminals";

export function activate(extension: vscode.ExtensionContext): void {
  const context = new Context(extension);
  const documents = new Documents(context);
  const screen = new Screen(context, documents, new Terminals(context), new Browsers(context));
  new SharedFiles(context, new Cursor(context, documents, screen));
  new Knowledge(context, documents);
  new Approvals(context);
  new ConnectionStatus(context);
  context.command("thole.installShellCommand", async () => installShellCommand(await context.daemon.program()));
  context.daemon.start();
}
