import { access, constants, readFile } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { unpack } from "./bundled";

/** The file in the extension's folder where `thole install vscode` records its own path. */
const record = "program-path";

/**
 * Finds the thole program. It tries the user's setting, the program that installed the extension, the one included
 * in the extension, and then PATH. A repository cannot choose the program: the setting has machine scope, and
 * only absolute paths count.
 */
export async function findProgram(extensionPath: string): Promise<string> {
  const configured = vscode.workspace.getConfiguration("thole").get<string>("path");
  if (configured) {
    const program = configured.replace(/^~(?=\/)/, homedir);
    if (await runnable(program)) return program;
    throw new Error(`the setting thole.path (${configured}) is not the absolute path of a program. Correct or clear it.`);
  }
  const installer = await readFile(path.join(extensionPath, record), "utf8").catch(() => "");
  if (await runnable(installer)) return installer;
  const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, "thole"));
  for (const program of [(await unpack(extensionPath)) ?? "", ...onPath]) {
    if (await runnable(program)) return program;
  }
  throw new Error("the thole program was not found. Run `thole install vscode` again, or set thole.path.");
}

async function runnable(program: string): Promise<boolean> {
  if (!path.isAbsolute(program)) return false;
  return access(program, constants.X_OK).then(
    () => true,
    () => false,
  );
}
