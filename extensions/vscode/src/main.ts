// The extension reports what the window shows, and draws what the daemon sends. The daemon makes the decisions.

import type * as vscode from "vscode";
import { Browsers } from "./browsers";
import { installShellCommand } from "./bundled";
import { ConnectionStatus } from "./connection";
import { Context } from "./context";
import { Cursor } from "./cursor";
import { Actions } from "./dashboard/actions";
import { startDashboard } from "./dashboard/dashboard";
import { Documents } from "./documents";
import { Knowledge } from "./knowledge";
import { Screen } from "./screen";
import { SharedFiles } from "./share";
import { Terminals } from "./terminals";
import { answerAboutUnsaved } from "./unsaved";

export function activate(extension: vscode.ExtensionContext): void {
  const context = new Context(extension);
  const documents = new Documents(context);
  const terminals = new Terminals(context);
  const actions = new Actions(context);
  const browsers = new Browsers(context, actions);
  const cursor = new Cursor(context, documents, new Screen(context, documents, terminals, browsers));
  startDashboard(context, actions, terminals, browsers, new SharedFiles(context, cursor, actions));
  new Knowledge(context, documents);
  answerAboutUnsaved(context, documents);
  new ConnectionStatus(context);
  context.command("thole.installShellCommand", async () => installShellCommand(await context.daemon.program()));
  context.daemon.start();
}
