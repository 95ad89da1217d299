import * as vscode from "vscode";
import type { ClosedSession } from "../api";
import type { Board } from "./board";
import { overviewRows, sessionRowId } from "./rows";
import { closedSessions } from "./sessions";
import { Tree } from "./tree";

/** The Sessions view. The daemon counts changed lines only once a window has asked, which this does on coming into sight. */
export class SessionsView {
  readonly tree: Tree;
  private closed: ClosedSession[] = [];
  private shown = "";

  constructor(private readonly board: Board) {
    const { context } = board;
    this.tree = new Tree(context, "thole.sessions", () => overviewRows(board.overview, this.closed), true);
    context.own(
      board.onDidChange(() => this.follow()),
      board.onDidSelect((session) => this.tree.reveal(sessionRowId(session))),
      context.daemon.onDidChangeConnection(() => this.inSight(() => this.lookUp())),
      this.tree.view.onDidChangeVisibility(() => this.inSight(() => this.lookUp())),
      this.tree.view.onDidChangeSelection(({ selection }) => {
        const session = selection[0]?.row.about?.session;
        if (session) board.select(session);
      }),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (uri.scheme === "file") this.inSight(() => board.call({}, "thole/overview/refresh", { path: uri.fsPath }));
      }),
    );
    context.daemon.on("thole/event", ({ type }) => {
      if (type === "trash.changed" || type.startsWith("host.")) this.inSight(() => this.lookUp());
    });
    board.command("thole.refresh", () => this.lookUp());
  }

  /** A pane at work may animate its title. That alone redraws nothing: VS Code can lose a click, or take back the keyboard, during a redraw. */
  private follow(): void {
    const shown = JSON.stringify(this.board.overview, function (this: { state?: string }, key, value: unknown) {
      return key === "title" && this.state === "busy" ? "" : value;
    });
    if (shown !== this.shown) this.tree.refresh();
    this.shown = shown;
  }

  private inSight(work: () => Promise<unknown>): void {
    const { context } = this.board;
    if (this.tree.view.visible && context.daemon.connection.connected) context.background(work());
  }

  private async lookUp(): Promise<void> {
    await this.board.call({}, "thole/overview/refresh", {});
    this.closed = await closedSessions(this.board);
    this.tree.refresh();
  }
}
