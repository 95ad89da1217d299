// The questions that commands ask. Escape ends the command.

import * as path from "node:path";
import * as vscode from "vscode";
import { onHost, type Project, type Session } from "../api";
import { ask } from "../keyboard";
import { plain } from "../text";
import type { Board } from "./board";
import { sessionIcon, sessionSummary } from "./rows";
import type { Subject } from "./tree";

export interface Option<V> {
  value: V;
  icon?: string;
  label: string;
  description?: string | undefined;
  detail?: string | undefined;
}

/** Has the user choose. With no options, they are told `none` instead. */
export async function pick<V>(placeHolder: string, options: Option<V>[], none = "there is nothing to choose from."): Promise<V> {
  if (options.length === 0) {
    inform(`Thole: ${none}`);
    throw new vscode.CancellationError();
  }
  const items = options.map(({ value, icon, label, description = "", detail = "" }) => ({
    value,
    label: (icon ? `$(${icon}) ` : "") + plain(label),
    description: plain(description),
    detail: plain(detail),
  }));
  return answered(await ask(() => vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }))).value;
}

/** As `pick`, but a single option is taken without asking. */
export async function pickUnlessSole<V>(placeHolder: string, options: Option<V>[], none?: string): Promise<V> {
  return options.length === 1 && options[0] ? options[0].value : pick(placeHolder, options, none);
}

export async function input(options: vscode.InputBoxOptions): Promise<string> {
  return answered(await ask(() => vscode.window.showInputBox({ ignoreFocusOut: true, ...options })));
}

export async function confirm<A extends string>(question: string, detail: string, ...actions: A[]): Promise<A> {
  return answered(await vscode.window.showWarningMessage(question, { modal: true, detail }, ...actions));
}

export function inform(message: string): void {
  void vscode.window.showInformationMessage(plain(message));
}

/** Shows that something slow is under way. */
export async function busy<V>(title: string, work: Promise<V>): Promise<V> {
  return vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: plain(title) }, () => work);
}

/** The row's session, or the user's choice, with the current one first. A folder of the window gets a session if it is chosen. */
export async function pickSession(board: Board, about: Subject, placeHolder: string): Promise<Session> {
  if (about.session) return about.session;
  await board.ready();
  const { current } = board;
  const open = board.sessions.map((session) => ({
    value: session,
    icon: sessionIcon(session)[0],
    label: session.name,
    description: [onHost(session.host, session.project.name), sessionSummary(session)].filter(Boolean).join(" · "),
  }));
  const choice = await pickUnlessSole<Session | string>(
    placeHolder,
    [...open.filter(({ value }) => value === current), ...unopened(board), ...open.filter(({ value }) => value !== current)],
    "there is no session. Open a folder first.",
  );
  return typeof choice === "string" ? board.call({ dir: choice }, "thole/session/open", {}) : choice;
}

/** The row's project, or the user's choice among those of some hosts. */
export async function pickProject(
  board: Board,
  about: Subject,
  placeHolder: string,
  hosts = board.reachable,
): Promise<Pick<Project, "name" | "dir" | "host">> {
  if (about.project) return about.project;
  await board.ready();
  const isCurrent = ({ sessions }: Project): number => Number(sessions.some((session) => session === board.current));
  const known = board.overview.projects
    .filter(({ host }) => hosts.includes(host))
    .sort((a, b) => isCurrent(b) - isCurrent(a))
    .map((project) => ({ value: project, icon: "repo", label: project.name, description: onHost(project.host, project.dir) }));
  const [host] = hosts;
  const others = host ? [{ value: "", icon: "folder", label: `Another folder on ${host}…` }] : unopened(board);
  const choice = await pickUnlessSole<Project | string>(placeHolder, [...known, ...others], "there is no project. Open a folder first.");
  if (typeof choice !== "string") return choice;
  const validateInput = (text: string): string => (text.startsWith("/") ? "" : "Give an absolute path.");
  const dir = choice || (await input({ prompt: "The project's folder on that host", validateInput }));
  return { ...(await board.call({ host, dir }, "thole/session/open", {})).project, host };
}

export function pickHost(hosts: (string | undefined)[]): Promise<string | undefined> {
  return pick("Host", hosts.map((value) => ({ value, icon: value ? "remote" : "vm", label: value ?? "This machine" })));
}

function unopened(board: Board): Option<string>[] {
  const folders = board.folders.filter((folder) => !board.owner(folder));
  return folders.map((value) => ({ value, icon: "folder", label: path.basename(value), description: "this window's folder" }));
}

function answered<V>(answer: V | undefined): V {
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
