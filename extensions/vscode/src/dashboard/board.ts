import { realpath } from "node:fs/promises";
import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import { onHost, type Overview, type Session } from "../api";
import type { Context } from "../context";
import type { Calls } from "../protocol";
import { Node, type Subject } from "./tree";

/** Where a call runs: in a session, in whichever one has a path, or just on a host. */
export type Place = Session | { host?: string | undefined; dir?: string };

const nothing: Overview = { projects: [], attention: [], busy: 0 };

/** The daemon's latest overview, the session that the user is dealing with, and the way to call on any of them. */
export class Board {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when `overview` or `current` has changed. */
  readonly onDidChange = this.changed.event;
  private readonly selected = new vscode.EventEmitter<Session>();
  /** Fires when the user has turned to a session. */
  readonly onDidSelect = this.selected.event;
  overview = nothing;

  private byKey = new Map<string, Session>();
  private chosen = "";
  private arrived: () => void = () => undefined;
  /** Resolves with the first overview of a connection. */
  private arrival = this.expect();
  /** The real paths of the window's folders. */
  folders: string[] = [];
  foldersRead = this.readFolders();

  constructor(readonly context: Context) {
    const { daemon } = context;
    daemon.on("thole/overview", (overview) => this.update(overview));
    context.own(
      this.changed,
      this.selected,
      daemon.onDidChangeConnection(({ connected }) => {
        if (!connected) this.update(nothing);
        void vscode.commands.executeCommand("setContext", "thole.down", !connected);
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(() => (this.foldersRead = this.readFolders())),
    );
  }

  get sessions(): Session[] {
    return [...this.byKey.values()];
  }

  /** The session that was selected or gone to last, or else the window's own. */
  get current(): Session | undefined {
    return this.find(this.chosen) ?? this.folders.map((folder) => this.owner(folder)).find(Boolean);
  }

  select(session: Session): void {
    this.chosen = keyOf(session);
    // One that was just made may be ahead of the overview.
    if (!this.find(this.chosen)) this.byKey.set(this.chosen, session);
    this.changed.fire();
    this.selected.fire(session);
  }

  find(key: string): Session | undefined {
    return this.byKey.get(key);
  }

  /** As `find`, for a session that the user is acting on. */
  get(key: string): Session {
    const session = this.find(key);
    if (!session) throw new Error("that session is closed or out of reach.");
    return session;
  }

  /** The innermost session of this machine that holds a real path. That of the home folder stands only for itself. */
  owner(file: string): Session | undefined {
    const holders = this.sessions.filter(({ host, dir }) => !host && (dir === homedir() ? file === dir : isInside(file, dir)));
    return holders.sort((a, b) => b.dir.length - a.dir.length)[0];
  }

  /** Spells a real path as the window does, so that a file under a linked folder does not open as a second document. */
  uriOf(file: string): vscode.Uri {
    const index = this.folders.findIndex((folder) => isInside(file, folder));
    const [real, given] = [this.folders[index], vscode.workspace.workspaceFolders?.[index]];
    return real && given ? vscode.Uri.joinPath(given.uri, path.relative(real, file)) : vscode.Uri.file(file);
  }

  /** Calls the daemon of a place's host, about that place. */
  call<M extends keyof Calls>(place: Place, method: M, params: Omit<Calls[M]["params"], "session">): Promise<Calls[M]["result"]> {
    const target = { host: place.host, session: "id" in place ? this.nameOf(place) : place.dir };
    return this.context.daemon.call(method, { ...params, ...target });
  }

  /** Registers a command that acts on the row that it was run from, if any. */
  command(id: string, run: (about: Subject) => unknown): void {
    this.context.command(id, (from: unknown) => run((from instanceof Node ? from.row.about : undefined) ?? {}));
  }

  /** Resolves once the overview is that of a running daemon, which is started if need be. */
  async ready(): Promise<void> {
    if (this.overview !== nothing) return;
    await this.call({}, "thole/session/list", {});
    await this.arrival;
  }

  /** This machine, which has no name, and then the hosts that are online. */
  get reachable(): (string | undefined)[] {
    return [undefined, ...(this.overview.hosts ?? []).filter(({ online }) => online).map(({ name }) => name)];
  }

  /** A name serves where it is unique: a path would reopen a session that has just closed, and fail once it is gone. */
  private nameOf(session: Session): string {
    const full = ({ project, name }: Session): string => `${project.name}/${name}`;
    const name = full(this.find(keyOf(session)) ?? session);
    const alike = (other: Session): boolean => other.host === session.host && (full(other) === name || other.name === name);
    return this.sessions.some((other) => other.id !== session.id && alike(other)) ? session.dir : name;
  }

  private expect(): Promise<void> {
    return new Promise((resolve) => (this.arrived = resolve));
  }

  private update(overview: Overview): void {
    if (overview !== nothing) this.arrived();
    else if (this.overview !== nothing) this.arrival = this.expect();
    this.overview = overview;
    this.byKey = new Map(overview.projects.flatMap(({ sessions }) => sessions).map((session) => [keyOf(session), session]));
    this.changed.fire();
  }

  private async readFolders(): Promise<void> {
    const given = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
    this.folders = await Promise.all(given.map((folder) => realpath(folder).catch(() => folder)));
    this.changed.fire();
  }
}

/** Tells sessions apart across hosts and renames. */
export function keyOf({ host, id }: Pick<Session, "host" | "id">): string {
  return onHost(host, id);
}

export function isInside(file: string, dir: string): boolean {
  return file === dir || file.startsWith(dir + path.sep);
}
