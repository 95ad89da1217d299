import * as vscode from "vscode";
import { onHost, type Session, type Tab } from "../api";
import type { Browsers } from "../browsers";
import type { Terminals } from "../terminals";
import { plain } from "../text";
import type { Board } from "./board";
import { confirm, inform, pick, pickSession } from "./pick";
import type { Subject } from "./tree";

/** Opens, starts and ends a session's tabs. */
export class Tabs {
  constructor(
    private readonly board: Board,
    private readonly terminals: Terminals,
    private readonly browsers: Browsers,
  ) {
    board.command("thole.openTab", ({ session, tab }) => session && tab && this.open(session, tab));
    board.command("thole.openBrowser", async (about) => {
      await browsers.show(await pickSession(board, about, "Session whose browser to show"), about.server?.address);
    });
    board.command("thole.endPane", (about) => this.end(about));
    board.command("thole.newSessionTerminal", async (about) => {
      const session = await pickSession(board, about, "Session for the new terminal");
      await this.open(session, await board.call(session, "thole/pane/new", {}));
    });
  }

  /** Gives a tab the keyboard, and makes its session the current one. */
  async open(session: Session, { id, title, kind }: Pick<Tab, "id" | "title" | "kind">): Promise<void> {
    this.board.select(session);
    if (id) return this.terminals.show({ id, title, session: session.name, host: session.host });
    if (kind === "browser") return this.browsers.show(session);
    inform(`${title} runs in a terminal that is not a pane of Thole, in ${onHost(session.host, session.dir)}.`);
    await this.board.call(session, "thole/agent/seen", {});
  }

  /** Follows a message to the agent that got it. One that no agent could take goes to the clipboard. */
  async follow(session: Session, pane: number | undefined, message: string): Promise<void> {
    if (pane) {
      const title = session.tabs?.find(({ id }) => id === pane)?.title ?? "agent";
      await this.open(session, { id: pane, title, kind: "agent" });
    } else {
      await vscode.env.clipboard.writeText(message);
      inform(`Copied to the clipboard, as no agent in a pane of ${session.name} can take it now.`);
    }
  }

  private async end(about: Subject): Promise<void> {
    const session = await pickSession(this.board, about, "Session of the pane to end");
    const panes = (session.tabs ?? []).filter(({ id }) => id).map((value) => ({ value, label: value.title, description: value.state }));
    const { id, title } = about.tab ?? (await pick("Pane to end", panes, `${session.name} has no panes.`));
    if (!id) return;
    await confirm(plain(`End ${title} in ${session.name}?`), "Its processes are ended, except shared servers such as tmux.", "End");
    const { message } = await this.board.call(session, "thole/pane/kill", { pane: id });
    if (message) inform(message);
  }
}
