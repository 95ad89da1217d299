import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import type { Pane } from "./api.gen";
import type { Context } from "./context";
import { folderPaths } from "./dashboard/folders";
import { holdTrees, keyboardSettled } from "./keyboard";
import type { AttachedTerminal } from "./protocol";
import { Questions } from "./questions";
import { onHost, plain, shorten } from "./text";

/** How long a terminal may take to start on a busy machine. */
const startMs = 10_000;

/**
 * Shows panes as terminals that run `thole attach`. After a reload VS Code restores those terminals without their
 * options, so each is matched to its pane by looking for its process id among the pane's clients.
 */
export class Terminals {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a terminal has been matched to its pane, or has closed. */
  readonly onDidChange = this.changed.event;

  private readonly pids = new Map<vscode.Terminal, number>();
  /** By the pane's name for `thole attach`. */
  private readonly panes = new Map<string, { pane: Pane; terminal: vscode.Terminal }>();

  constructor(private readonly context: Context) {
    const { daemon } = context;
    context.own(
      this.changed,
      vscode.window.registerTerminalProfileProvider("thole.pane", { provideTerminalProfile: () => this.profile() }),
      vscode.window.onDidOpenTerminal((terminal) => context.background(this.adopt(terminal))),
      vscode.window.onDidCloseTerminal((terminal) => this.forget(terminal)),
      daemon.onDidChangeConnection(() => context.background(this.matchAll())),
    );
    daemon.on("thole/event", ({ type, host, data }) => {
      if (type === "pane.focus") this.match({ ...(data as Pane), host });
      else if (type === "host.changed") context.background(this.matchAll());
      else if (type === "session.changed") context.background(this.renameActive());
    });
    context.command("thole.newTerminal", async () => this.show(await this.newPane()));
    for (const terminal of vscode.window.terminals) context.background(this.adopt(terminal));
  }

  /** The window's terminals that show a pane. */
  attached(): AttachedTerminal[] {
    return [...this.panes.values()].flatMap(({ pane, terminal }) => {
      const pid = this.pids.get(terminal);
      return pid ? [{ pane: pane.id, host: pane.host, pid, visible: isVisible(terminal) }] : [];
    });
  }

  /** Gives the keyboard to a pane's terminal, which is opened if the window has none. */
  async show(pane: Pane): Promise<void> {
    const [options] = await Promise.all([this.options(pane), keyboardSettled()]);
    const known = this.panes.get(refOf(pane))?.terminal;
    const terminal = known ?? vscode.window.createTerminal({ ...options, ...location() });
    this.panes.set(refOf(pane), { pane, terminal });
    terminal.show();
    if (known) return;
    // A terminal among the editors cannot take the keyboard until it has started.
    const shown = terminal.processId.then((pid) => {
      if (pid && tabOf(terminal)) terminal.show();
    });
    holdTrees(Promise.race([shown, pause(startMs)]));
    await shown;
  }

  private async profile(): Promise<vscode.TerminalProfile> {
    const options = await this.options(await this.newPane());
    await keyboardSettled();
    // VS Code does not open the panel for a terminal from an extension's profile, so show the terminal here.
    const opened = vscode.window.onDidOpenTerminal((terminal) => {
      if (terminal.creationOptions.name !== options.name) return;
      opened.dispose();
      terminal.show();
    });
    return new vscode.TerminalProfile(options);
  }

  private async newPane(): Promise<Pane> {
    return this.context.daemon.call("thole/pane/new", { session: await pickFolder(), cols: 0, rows: 0 });
  }

  private async options(pane: Pane): Promise<vscode.TerminalOptions> {
    return {
      name: nameOf(pane),
      shellPath: await this.context.daemon.program(),
      shellArgs: ["attach", refOf(pane), "--no-detach-key"],
      // The terminal must reach the same daemon as the extension, whatever the settings put in its environment.
      env: { THOLE_HOME: process.env.THOLE_HOME ?? null },
    };
  }

  private async adopt(terminal: vscode.Terminal): Promise<void> {
    const pid = await terminal.processId;
    if (!pid || terminal.exitStatus) return;
    this.pids.set(terminal, pid);
    this.changed.fire();
    await this.matchAll();
  }

  private forget(terminal: vscode.Terminal): void {
    this.pids.delete(terminal);
    for (const [ref, shown] of this.panes) if (shown.terminal === terminal) this.panes.delete(ref);
    this.changed.fire();
  }

  private async matchAll(): Promise<void> {
    // A call would start a daemon that the user has stopped.
    if (this.pids.size === 0 || !this.context.daemon.connection.connected) return;
    for (const pane of await this.context.daemon.call("thole/pane/list", {})) this.match(pane);
  }

  /**
   * Gives the active terminal its session's new name, unless the user has named it. VS Code can rename only the active
   * terminal. The others are not renamed when they become active, because by then the user may have switched again.
   */
  private async renameActive(): Promise<void> {
    if (this.panes.size === 0) return;
    const panes = await this.context.daemon.call("thole/pane/list", {});
    const terminal = vscode.window.activeTerminal;
    const pane = terminal && panes.find((each) => this.panes.get(refOf(each))?.terminal === terminal);
    if (!pane || !terminal.name.endsWith(` #${pane.id}`) || terminal.name.startsWith(placeOf(pane))) return;
    await vscode.commands.executeCommand("workbench.action.terminal.renameWithArg", { name: nameOf(pane) });
  }

  private match(pane: Pane): void {
    for (const [terminal, pid] of this.pids) {
      const known = this.panes.get(refOf(pane))?.terminal;
      if (terminal === known || !pane.clients.some((client) => client.pid === pid)) continue;
      if (known) {
        // The user opened the pane before VS Code had restored its terminal.
        this.pids.delete(terminal);
        terminal.dispose();
      } else {
        this.panes.set(refOf(pane), { pane, terminal });
        this.changed.fire();
      }
    }
  }
}

function refOf({ host, id }: Pane): string {
  return onHost(host, id);
}

function placeOf({ host, session }: Pane): string {
  return plain(`${onHost(host, shorten(session, 30))} · `);
}

function nameOf(pane: Pane): string {
  return placeOf(pane) + plain(`${shorten(pane.title, 30)} #${pane.id}`);
}

function location(): Pick<vscode.TerminalOptions, "location"> {
  const beside = vscode.workspace.getConfiguration("thole").get("openPanesIn") === "editorBeside";
  if (!beside) return {};
  // Panes share one column, or each would split the window further.
  const group = vscode.window.tabGroups.all.find(({ tabs }) => tabs.some(({ input }) => input instanceof vscode.TabInputTerminal));
  return { location: { viewColumn: group?.viewColumn ?? vscode.ViewColumn.Beside } };
}

/** A terminal among the editors is found by its tab's label. */
function tabOf({ name }: vscode.Terminal): vscode.Tab | undefined {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return tabs.find(({ input, label }) => input instanceof vscode.TabInputTerminal && label === name);
}

/** Whether a terminal is in view. VS Code does not say whether the panel is open, so the panel's active terminal counts as visible. */
function isVisible(terminal: vscode.Terminal): boolean {
  const tab = tabOf(terminal);
  return tab ? tab.isActive : terminal === vscode.window.activeTerminal;
}

/** Returns the folder for a new pane. The user chooses if the window has several. */
async function pickFolder(): Promise<string> {
  const [first, second] = folderPaths();
  if (!first) throw new Error("a pane belongs to a project. Open a folder first.");
  if (!second) return first;
  const options = (vscode.workspace.workspaceFolders ?? []).map(({ uri, name }) => ({ id: uri.fsPath, label: name, description: uri.fsPath }));
  const questions = new Questions();
  const folder = await questions.ask({ kind: "pick", title: "Folder for the new pane", options });
  questions.close();
  if (!folder) throw new vscode.CancellationError();
  return folder;
}
