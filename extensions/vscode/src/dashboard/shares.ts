import * as path from "node:path";
import * as vscode from "vscode";
import { onHost, type Session, type Share } from "../api";
import type { SharedFiles } from "../share";
import { when } from "../text";
import { keyOf, type Board } from "./board";
import { busy, pick, pickSession } from "./pick";
import { Tree, type Row } from "./tree";

/** The Shared files view, with those of the current session, newest first. */
export class SharesView {
  private showing = "";

  constructor(
    private readonly board: Board,
    private readonly files: SharedFiles,
  ) {
    const { context } = board;
    const tree = new Tree(context, "thole.shares", () => (board.current ? this.rows(board.current) : []));
    context.own(
      board.onDidChange(() => {
        const { current } = board;
        const showing = current ? `${keyOf(current)} ${current.name}` : "";
        if (showing === this.showing) return;
        this.showing = showing;
        tree.view.description = current ? onHost(current.host, current.name) : "";
        tree.refresh();
      }),
    );
    context.daemon.on("thole/event", ({ type }) => {
      if (type === "share.added") tree.refresh();
    });
    board.command("thole.openShare", async (about) => {
      const session = await pickSession(board, about, "Session of the shared file");
      await this.open(session, about.share ?? (await this.choose(session)));
    });
  }

  private async list(session: Session): Promise<Share[]> {
    const shares = (await this.board.call(session, "thole/share/list", {})) ?? [];
    // Fetching a host's file again shares its copy, which is nothing new.
    const copies = new Set(shares.filter((share) => share.path !== share.source).map((share) => share.path));
    return shares.filter(({ source }) => !copies.has(source)).reverse();
  }

  private async rows(session: Session): Promise<Row[]> {
    return (await this.list(session)).map((share) => ({
      ...describe(share),
      id: `share ${keyOf(session)} ${share.id}`,
      tooltip: `${share.source}\nShared by ${share.agent ?? "you"}`,
      click: "thole.openShare",
      about: { session, share },
    }));
  }

  private async choose(session: Session): Promise<Share> {
    const options = (await this.list(session)).map((value) => ({ value, ...describe(value) }));
    return pick("Shared file to open", options, `nothing has been shared in ${session.name}.`);
  }

  private async open(session: Session, share: Share): Promise<void> {
    const { line, note } = share;
    // Another host's path is never opened here. Sharing it again brings the file over.
    if (session.host) await busy("Fetching the file", this.board.call(session, "thole/session/share", { path: share.path, line, note }));
    else await this.files.open(this.board.uriOf(share.path), share, { viewColumn: vscode.ViewColumn.Active, preserveFocus: false, preview: true });
  }
}

function describe({ source, note, time }: Share): { label: string; description: string } {
  return { label: path.basename(source), description: [note, when(time)].filter(Boolean).join(" · ") };
}
