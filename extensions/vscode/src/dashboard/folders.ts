// The window's folders, and opening a session's folder.

import { realpath } from "node:fs/promises";
import * as path from "node:path";
import * as vscode from "vscode";
import type { SessionToShow } from "../api.gen";

const focusWindow = "workbench.action.focusWindow";

export function folderPaths(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
}

/** Returns the URI by which the window knows a real path. Otherwise a file under a symlinked folder would open as a second document. */
export async function uriOf(file: string): Promise<vscode.Uri> {
  for (const folder of folderPaths()) {
    const real = await realpath(folder).catch(() => folder);
    if (file === real || file.startsWith(real + path.sep)) return vscode.Uri.file(path.join(folder, path.relative(real, file)));
  }
  return vscode.Uri.file(file);
}

/** Opens a session's folder where the setting says, unless this window already has it. */
export async function openFolder({ session, target }: SessionToShow): Promise<void> {
  const where = vscode.workspace.getConfiguration("thole").get<string>("openSessionIn");
  if (session.host) {
    if (!target) throw new Error(`the host ${session.host} has been removed.`);
    await openRemote(overSSH(target, session.dir));
  } else if (folderPaths().includes((await uriOf(session.dir)).fsPath)) {
    await vscode.commands.executeCommand("workbench.view.explorer");
  } else if (where === "workspace") {
    vscode.workspace.updateWorkspaceFolders(folderPaths().length, 0, { uri: vscode.Uri.file(session.dir), name: session.name });
  } else {
    const options = where === "thisWindow" ? { forceReuseWindow: true } : { forceNewWindow: true };
    await vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(session.dir), options);
  }
}

/** Opens a folder through Remote-SSH. It refuses in a web browser, where VS Code has no Remote-SSH and would open the same path on this machine. */
async function openRemote(folder: vscode.Uri): Promise<void> {
  if (vscode.env.uiKind === vscode.UIKind.Web) {
    throw new Error(`another host's folder opens through Remote-SSH, in VS Code on the desktop: ${folder.toString(true)}`);
  }
  await vscode.commands.executeCommand("vscode.openFolder", folder, { forceNewWindow: true });
}

/** Returns Remote-SSH's address for a folder. The destination is JSON, because a URI's authority would lose the user, the port and capital letters. */
function overSSH(target: string, path: string): vscode.Uri {
  const [, user, hostName = target, port] = /^ssh:\/\/(?:(.*)@)?\[?(.+?)\]?(?::(\d+))?$/.exec(target) ?? /^(?:(.*)@)?(.+)$/.exec(target) ?? [];
  const destination = JSON.stringify({ hostName, user, port: port && Number(port) });
  return vscode.Uri.from({ scheme: "vscode-remote", authority: `ssh-remote+${Buffer.from(destination).toString("hex")}`, path });
}

/**
 * Brings this window to the front, which is impossible in a web browser. Older versions of VS Code have no command for that. But
 * when asked to open a folder, they raise the window that already shows the folder.
 */
export async function comeForward(): Promise<void> {
  const shown = vscode.workspace.workspaceFile ?? vscode.workspace.workspaceFolders?.[0]?.uri;
  if ((await vscode.commands.getCommands(true)).includes(focusWindow)) {
    await vscode.commands.executeCommand(focusWindow);
  } else if (shown && vscode.env.uiKind === vscode.UIKind.Desktop) {
    await vscode.commands.executeCommand("vscode.openFolder", shown, { forceNewWindow: true });
  }
}
