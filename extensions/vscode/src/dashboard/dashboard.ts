// The dashboard: the four views in the activity bar, and the commands on what they show.

import * as vscode from "vscode";
import type { Subject } from "../api.gen";
import type { Browsers } from "../browsers";
import type { Context } from "../context";
import { Comments } from "../review/comments";
import { Diffs } from "../review/diffs";
import { Versions } from "../review/versions";
import type { SharedFiles } from "../share";
import type { Terminals } from "../terminals";
import type { Actions } from "./actions";
import { RunErrors } from "./errors";
import { comeForward, folderPaths, openFolder } from "./folders";
import { Pages } from "./pages";
import { Proposals } from "./proposals";
import { registerSendCommands } from "./send";
import { StatusBar } from "./status";
import { sameSession, Tree } from "./tree";

export function startDashboard(context: Context, actions: Actions, terminals: Terminals, browsers: Browsers, files: SharedFiles): void {
  const { daemon } = context;
  const versions = new Versions(context);
  const diffs = new Diffs(context, actions, versions, new Comments(context, actions));
  const pages = new Pages(context);
  const errors = new RunErrors(context);

  /** The session that the user selected or went to last. */
  let current: Subject | undefined;
  const sessions = new Tree(context, actions, "sessions");
  const followers = (["changes", "runs", "shares"] as const).map((name) => new Tree(context, actions, name, () => ({ subject: current, folders: folderPaths() })));
  const refresh = (trees: Tree[]): void => trees.forEach((tree) => tree.refresh());
  const select = (session: Subject): void => {
    sessions.reveal(session);
    if (sameSession(current, session)) return;
    current = session;
    refresh(followers);
  };

  actions.prepare((params) => Object.assign(params, { current, folders: folderPaths() }));
  actions.on("select", ({ host, id }) => select({ host, session_id: id }));
  actions.on("show_session", (shown) => (shown.new_session ? vscode.commands.executeCommand("thole.sessions.focus") : openFolder(shown)));
  actions.on("show_pane", ({ pane, session }) => terminals.show({ ...pane, host: session.host }));
  actions.on("show_browser", (session) => browsers.show(session));
  actions.on("show_page", (page) => pages.show(page));
  actions.on("show_changes", (changes) => diffs.show(changes));
  actions.on("show_share", (file) => files.openInFront(file));
  actions.on("show_errors", (list) => errors.show(list));
  new Proposals(context, actions);
  new StatusBar(context, actions, sessions.view);
  registerSendCommands(context, actions);

  context.own(
    sessions.view.onDidChangeSelection(({ selection }) => {
      const { host, session_id } = selection[0]?.row.subject ?? {};
      if (session_id) select({ host, session_id });
    }),
    ...followers.map((tree) => tree.onDidDraw(() => versions.reload())),
    vscode.workspace.onDidChangeWorkspaceFolders(() => refresh(followers)),
  );
  daemon.answer("thole/focus", async ({ host, id }) => {
    select({ host, session_id: id });
    vscode.window.setStatusBarMessage("Thole: this window has that session", 5000);
    await comeForward();
    return null;
  });
  context.command("thole.refresh", async () => {
    await daemon.call("thole/daemon/status", {}); // Any call starts the daemon.
    refresh([sessions, ...followers]);
  });
  context.command("thole.walkthrough", () => openWalkthrough(`${context.extension.extension.id}#start`));
}

async function openWalkthrough(id: string): Promise<void> {
  // VS Code loads the extensions' walkthroughs only when a command first uses one. Without this call, it would open
  // its own walkthrough instead of Thole's.
  await vscode.commands.executeCommand("welcome.markStepIncomplete", id).then(undefined, () => undefined);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", id);
}
