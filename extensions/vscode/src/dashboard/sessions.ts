import * as vscode from "vscode";
import type { CloseCheck, ClosedSession, Session } from "../api";
import { plain } from "../text";
import { askPrompt, pickAgent } from "./agents";
import type { Board } from "./board";
import { busy, confirm, inform, input, pick, pickProject, pickSession } from "./pick";
import { closedSummary } from "./rows";
import type { Tabs } from "./tabs";
import type { Subject } from "./tree";

const keep = "Keep the worktree";

/** The commands that make, rename, close and restore sessions. */
export class Sessions {
  constructor(
    private readonly board: Board,
    private readonly tabs: Tabs,
  ) {
    board.command("thole.newSession", (about) => this.create(about));
    board.command("thole.renameSession", async (about) => {
      const session = await pickSession(board, about, "Session to rename");
      await board.call(session, "thole/session/rename", { name: await askName("Rename session", session.name) });
    });
    board.command("thole.closeSession", async (about) => this.close(await pickSession(board, about, "Session to close")));
    board.command("thole.restoreSession", async ({ closed }) => this.restore(closed ?? (await this.pickClosed())));
  }

  private async create(about: Subject): Promise<void> {
    const { board } = this;
    await board.ready();
    const name = await askName("New session");
    const hosts = about.project ? [about.project.host] : board.reachable;
    const { agent, host } = await pickAgent(board, hosts, "Agent to start in it", { optional: true });
    const project = await pickProject(board, about, "Project of the new session", [host]);
    const prompt = agent && (await askPrompt(agent));
    const place = { host, dir: project.dir };
    // A bare repository's folder is no checkout, so one of its sessions stands for it.
    const siblings = board.sessions.filter((session) => session.host === host && session.project.dir === project.dir);
    const source = siblings.find(({ kind }) => kind === "main") ?? siblings[0] ?? place;
    const made = await busy(`Making ${name}`, board.call(source, "thole/session/new", { name, agent: agent?.id, prompt }));
    board.select(made);
    warn(made.notes);
    if (agent) await this.tabs.open(made, { id: made.agent_pane, title: agent.id, kind: "agent" });
    else if (made.setup_pane) await this.tabs.open(made, { id: made.setup_pane, title: "setup", kind: "setup" });
    else await vscode.commands.executeCommand("thole.sessions.focus");
  }

  private check(session: Session): Promise<CloseCheck> {
    return busy(`Checking ${session.name}`, this.board.call(session, "thole/session/close_check", {}));
  }

  /** Shows a check and closes the session if the user says so. It asks again about work done meanwhile. */
  private async close(session: Session, checked?: CloseCheck): Promise<void> {
    const found = checked ?? (await this.check(session));
    const actions = found.obstacle ? [keep] : [found.blockers?.length ? "Close anyway" : "Close", ...(found.worktree ? [keep] : [])];
    const keep_worktree = (await confirm(`Close ${session.name}?`, consequences(found), ...actions)) === keep;
    const { fingerprint } = found;
    const force = !!found.blockers?.length;
    let left: string[];
    try {
      const closing = this.board.call(session, "thole/session/close", { force, fingerprint, keep_worktree });
      const { left_running = [] } = await busy(`Closing ${session.name}`, closing);
      left = left_running.map(({ name, pid }) => `${name} (process ${pid})`);
    } catch (error) {
      const now = await this.check(session).catch(() => found);
      if (now.fingerprint === fingerprint) throw error;
      return this.close(session, now);
    }
    const note = left.length ? ` Shared servers left running: ${left.join(", ")}.` : "";
    void vscode.window.showInformationMessage(plain(`Closed ${session.name}.${note}`), "Restore").then(async (choice) => {
      if (choice) await this.board.context.attempt(() => this.restore(session));
    });
  }

  private async pickClosed(): Promise<Session> {
    await this.board.ready();
    const options = (await closedSessions(this.board)).map((value) => ({ value, label: value.name, description: closedSummary(value) }));
    return pick("Session to restore", options, "no closed session can be restored.");
  }

  private async restore({ host, id, name }: Session): Promise<void> {
    const restored = await busy(`Restoring ${name}`, this.board.call({ host }, "thole/session/restore", { id }));
    this.board.select(restored);
    inform(`Restored ${restored.name}.`);
    warn(restored.notes);
  }
}

/** What can be restored on the hosts that answer. */
export async function closedSessions(board: Board): Promise<ClosedSession[]> {
  const lists = board.reachable.map(async (host) => {
    const list = board.call({ host }, "thole/session/closed", {});
    return ((await (host ? list.catch(() => []) : list)) ?? []).map((closed) => ({ ...closed, host }));
  });
  return (await Promise.all(lists)).flat();
}

async function askName(title: string, value = ""): Promise<string> {
  const validateInput = (text: string): string => (text.trim() ? "" : "Give a name, such as fix-login.");
  return (await input({ title, value, prompt: "The session's name", placeHolder: "fix-login", validateInput })).trim();
}

function consequences({ obstacle, blockers, worktree, branch }: CloseCheck): string {
  const work = blockers?.length ? `It has:\n${blockers.map((line) => `• ${line}`).join("\n")}` : "";
  const trash = `Its worktree${branch ? ` and the branch ${branch} go` : " goes"} to the trash, from where the session can be restored.`;
  const fate = obstacle ?? (worktree ? trash : "Its folder stays as it is.");
  return [work, `Its panes and servers are ended. ${fate}`].filter(Boolean).join("\n\n");
}

function warn(notes: string[] = []): void {
  if (notes.length > 0) void vscode.window.showWarningMessage(plain(notes.join(" ")));
}
