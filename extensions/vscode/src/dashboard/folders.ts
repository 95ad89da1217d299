import * as vscode from "vscode";
import type { Session } from "../api";
import type { Board } from "./board";
import { pickSession } from "./pick";

const focusWindow = "workbench.action.focusWindow";

/** Puts a session's folder in front of the user: from the Open command, or for `thole DIR`. */
export class Folders {
  constructor(private readonly board: Board) {
    board.command("thole.openSession", async (about) => this.open(await pickSession(board, about, "Session to open")));
    board.context.daemon.answer("thole/focus", async (session) => {
      board.select(session);
      vscode.window.setStatusBarMessage("Thole: this window has that session", 5000);
      await comeForward();
      return null;
    });
  }

  private async open(session: Session): Promise<void> {
    const { board } = this;
    // Opening is what brings back the tabs that a reboot has ended.
    await board.call(session, "thole/session/open", {});
    board.select(session);
    const where = vscode.workspace.getConfiguration("thole").get<string>("openSessionIn");
    const target = board.overview.hosts?.find(({ name }) => name === session.host)?.target;
    if (session.host) {
      if (!target) throw new Error(`the host ${session.host} has been removed.`);
      await openRemote(overSSH(target, session.dir));
    } else if (board.folders.includes(session.dir)) {
      await vscode.commands.executeCommand("workbench.view.explorer");
    } else if (where === "workspace") {
      vscode.workspace.updateWorkspaceFolders(board.folders.length, 0, { uri: vscode.Uri.file(session.dir), name: session.name });
    } else {
      const options = where === "thisWindow" ? { forceReuseWindow: true } : { forceNewWindow: true };
      await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(session.dir), options);
    }
  }
}

/** In a web browser VS Code has no Remote-SSH, and would open the same path on this machine. */
async function openRemote(folder: vscode.Uri): Promise<void> {
  if (vscode.env.uiKind === vscode.UIKind.Web) {
    throw new Error(`another host's folder opens through Remote-SSH, in VS Code on the desktop: ${folder.toString(true)}`);
  }
  await vscode.commands.executeCommand("vscode.openFolder", folder, { forceNewWindow: true });
}

/** Remote-SSH's address for a folder. Its JSON form keeps a user, a port and capital letters, which a URI's authority would not. */
function overSSH(target: string, path: string): vscode.Uri {
  const [, user, hostName = target, port] = /^ssh:\/\/(?:(.*)@)?\[?(.+?)\]?(?::(\d+))?$/.exec(target) ?? /^(?:(.*)@)?(.+)$/.exec(target) ?? [];
  const destination = JSON.stringify({ hostName, user, port: port && Number(port) });
  return vscode.Uri.from({ scheme: "vscode-remote", authority: `ssh-remote+${Buffer.from(destination).toString("hex")}`, path });
}

/** Where VS Code has no command for it, asking for a new window on what this one shows raises this one. A web page cannot raise itself. */
async function comeForward(): Promise<void> {
  const shown = vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri;
  if ((await vscode.commands.getCommands(true)).includes(focusWindow)) {
    await vscode.commands.executeCommand(focusWindow);
  } else if (shown && vscode.env.uiKind === vscode.UIKind.Desktop) {
    await vscode.commands.executeCommand("vscode.openFolder", shown, { forceNewWindow: true });
  }
}
