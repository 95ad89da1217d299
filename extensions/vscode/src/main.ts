// The extension reports and shows; the daemon decides. Each feature is a class that takes the context.

import type * as vscode from "vscode";
import { Approvals } from "./approvals";
import { Context } from "./context";
import { Cursor } from "./cursor";
import { Documents } from "./documents";
import { Screen } from "./screen";
import { SharedFiles } from "./share";
import { ConnectionStatus } from "./status";
import { Terminals } from "./terminals";

export function activate(extension: vscode.ExtensionContext): void {
  const context = new Context(extension);
  const documents = new Documents(context);
  const screen = new Screen(context, documents, new Terminals(context));
  new SharedFiles(context, new Cursor(context, documents, screen));
  new Approvals(context);
  new ConnectionStatus(context);
  context.daemon.start();
}
