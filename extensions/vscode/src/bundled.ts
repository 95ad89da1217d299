// The package for one platform includes Thole's programs. They run from a copy outside the extension's folder, because
// an update removes that folder while panes, agents' settings and the shell still use the programs' paths.

import { execFile } from "node:child_process";
import { chmod, copyFile, lstat, mkdir, readFile, readdir, realpath, rename, rm, symlink } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";
import { messageOf, plain } from "./text";

/** This file holds the programs' version and hash. It is copied last, so an interrupted copy is detected and redone. */
const stamp = "stamp";

/** Copies the included programs if need be, and returns the path of `thole`. The plain package includes none. */
export async function unpack(extensionPath: string): Promise<string | undefined> {
  const from = path.join(extensionPath, "dist", "programs");
  const to = path.join(homedir(), ".local", "lib", "thole");
  const program = path.join(to, "thole");
  const [ours, theirs] = await Promise.all([from, to].map((folder) => readFile(path.join(folder, stamp), "utf8").catch(() => "")));
  if (!ours) return undefined;
  const names = (await readdir(from)).filter((name) => name !== stamp);
  const present = await readdir(to).catch((): string[] => []);
  // Keep programs of a later release: another editor may have a newer extension.
  if (theirs && (theirs === ours || isLater(theirs, ours)) && names.every((name) => present.includes(name))) return program;

  try {
    await mkdir(to, { recursive: true });
    for (const name of [...names, stamp]) {
      // Replace the file by renaming: the old program may be running, and another window may be copying too.
      const fresh = path.join(to, `.${name}.${crypto.randomUUID()}`);
      try {
        await copyFile(path.join(from, name), fresh);
        await chmod(fresh, name === "thole" || name === "tholed" ? 0o755 : 0o644);
        await rename(fresh, path.join(to, name));
      } finally {
        await rm(fresh, { force: true });
      }
    }
  } catch (error) {
    throw new Error(`the programs could not be copied to ${to}: ${messageOf(error)}`, { cause: error });
  }
  if (theirs) await replaceDaemon(program);
  else void offerShellCommand();
  return program;
}

function isLater(a: string, b: string): boolean {
  const version = (text: string): string => text.replace(/ .*/s, "");
  return version(a).localeCompare(version(b), "en", { numeric: true }) > 0;
}

/** Restarts the daemon, which leaves the panes running. If that fails, the old daemon serves until the user restarts it. */
async function replaceDaemon(program: string): Promise<void> {
  await promisify(execFile)(program, ["daemon", "restart"], { cwd: homedir() }).catch(() => undefined);
}

async function offerShellCommand(): Promise<void> {
  const message = "Thole is installed. Its terminals have the thole command, and your other shells can have it too.";
  if (await vscode.window.showInformationMessage(message, "Install shell command")) {
    await vscode.commands.executeCommand("thole.installShellCommand");
  }
}

/** Links the program into ~/.local/bin. An existing file there is replaced only if the user agrees. */
export async function installShellCommand(program: string): Promise<void> {
  const folder = path.join(homedir(), ".local", "bin");
  const link = path.join(folder, "thole");
  const target = await realpath(link).catch(() => undefined);
  if (target !== (await realpath(program))) {
    const taken = await lstat(link).catch(() => undefined);
    if (taken && !(await vscode.window.showWarningMessage(plain(`${link} is another program.`), { modal: true }, "Replace"))) return;
    await mkdir(folder, { recursive: true });
    await rm(link, { force: true });
    await symlink(program, link);
  }
  const onPath = process.env.PATH?.split(path.delimiter).includes(folder);
  void vscode.window.showInformationMessage(plain(`The thole command is in ${folder}.${onPath ? "" : " Add that folder to your PATH."}`));
}
