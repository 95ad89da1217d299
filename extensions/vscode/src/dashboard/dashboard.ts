// The dashboard: the views in the activity bar and the commands on what they show. Nothing here works while
// its view is out of sight, except the count of who needs the user.

import * as vscode from "vscode";
import type { Browsers } from "../browsers";
import { ChangesView } from "../review/changes";
import { Comments } from "../review/comments";
import type { SharedFiles } from "../share";
import type { Terminals } from "../terminals";
import { Agents } from "./agents";
import { Attention } from "./attention";
import type { Board } from "./board";
import { Folders } from "./folders";
import { hostCommands } from "./hosts";
import { SessionsView } from "./overview";
import { Pages } from "./pages";
import { Runs } from "./runs";
import { Servers } from "./servers";
import { Sessions } from "./sessions";
import { SharesView } from "./shares";
import { Tabs } from "./tabs";
import { Tell } from "./tell";
import { Trust } from "./trust";

export function startDashboard(board: Board, terminals: Terminals, browsers: Browsers, files: SharedFiles): void {
  const tabs = new Tabs(board, terminals, browsers);
  const pages = new Pages(board.context);
  new Attention(board, tabs, new SessionsView(board).tree.view);
  new ChangesView(board, new Comments(board, tabs));
  new Runs(board, tabs, pages);
  new SharesView(board, files);
  new Sessions(board, tabs);
  new Agents(board, tabs);
  new Servers(board, pages, tabs);
  new Tell(board, tabs);
  new Folders(board);
  new Trust(board);
  hostCommands(board);
  board.command("thole.walkthrough", () => openWalkthrough(`${board.context.extension.extension.id}#start`));
}

async function openWalkthrough(id: string): Promise<void> {
  // VS Code reads the extensions' walkthroughs only on first use of any, and meanwhile would open its own.
  await vscode.commands.executeCommand("welcome.markStepIncomplete", id).then(undefined, () => undefined);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}
