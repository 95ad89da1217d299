// The extension reports and shows; the daemon decides. Each feature is a class that takes the context.

import type * as vscode from "vscode";
import { Approvals } from "./approvals";
import { Browsers } from "./browsers";
import { installShellCommand } from "./bundled";
import { Context } from "./context";
import { Cursor } from "./cursor";
import { Board } from "./dashboard/board";
import { startDashboard } from "./dashboard/dashboard";
import { Documents } from "./documents";
import { Knowledge } from "./knowledge";
import { Screen } from "./screen";
import { SharedFiles } from "./share";
import { ConnectionStatus } from "./status";
import { Terminals } from "./terminals";
import { answerAboutUnsaved } from "./unsaved";

export function activate(extension: vscode.ExtensionContext): void {
  const context = new Context(extension);
  const documents = new Documents(context);
  const terminals = new Terminals(context);
  const browsers = new Browsers(context);
  const board = new Board(context);
  const cursor = new Cursor(context, documents, new Screen(context, documents, terminals, browsers));
  startDashboard(board, terminals, browsers, new SharedFiles(context, cursor, board));
  new Knowledge(context, documents);
  answerAboutUnsaved(context, documents);
  new Approvals(context);
  new ConnectionStatus(context);
  context.command("thole.installShellCommand", async () => installShellCommand(await context.daemon.program()));
  context.daemon.start();
}
