import * as path from "node:path";
import * as vscode from "vscode";
import { onHost, type ChangedFile, type Changes, type Session } from "../api";
import { keyOf, type Board } from "../dashboard/board";
import { inform, pickSession } from "../dashboard/pick";
import { Tree, type Icon, type Row } from "../dashboard/tree";
import { count, lineCounts } from "../text";
import type { Comments } from "./comments";
import { Versions, versionUri } from "./versions";

const icons: Record<ChangedFile["status"], Icon> = {
  added: ["diff-added", "gitDecoration.addedResourceForeground"],
  untracked: ["diff-added", "gitDecoration.untrackedResourceForeground"],
  modified: ["diff-modified", "gitDecoration.modifiedResourceForeground"],
  deleted: ["diff-removed", "gitDecoration.deletedResourceForeground"],
  renamed: ["diff-renamed", "gitDecoration.renamedResourceForeground"],
};

/** The Changes view, with the current session's files that differ from its base, and their diffs. */
export class ChangesView {
  private readonly tree: Tree;
  private readonly versions: Versions;
  /** Each session's base commit, as last listed. */
  private readonly bases = new Map<string, string>();
  private showing = "";

  constructor(
    private readonly board: Board,
    private readonly comments: Comments,
  ) {
    this.versions = new Versions(board);
    this.tree = new Tree(board.context, "thole.changes", () => this.rows());
    board.context.own(
      board.onDidChange(() => this.follow()),
      comments.onDidChange(() => this.tree.refresh()),
    );
    board.command("thole.review", async (about) => this.review(await pickSession(board, about, "Session to review")));
    board.command("thole.openChange", ({ session, file }) => session && file && this.open(session, file));
    board.command("thole.openAllChanges", async () => this.openAll(board.current ?? (await pickSession(board, {}, "Session to review"))));
  }

  private follow(): void {
    const { current } = this.board;
    const showing = JSON.stringify(current ? [keyOf(current), current.name, current.branch, current.state, current.lines] : []);
    if (showing === this.showing) return;
    this.showing = showing;
    this.tree.view.description = current ? onHost(current.host, current.name) : "";
    this.tree.refresh();
    if (current) this.versions.reload(current);
  }

  private async list(session: Session): Promise<Changes> {
    const changes = await this.board.call(session, "thole/session/changes", {});
    this.bases.set(keyOf(session), changes.base);
    return changes;
  }

  private async rows(): Promise<Row[]> {
    const session = this.board.current;
    if (!session) return [];
    const { files, omitted } = await this.list(session);
    const rows = files.map((file): Row => {
      const comments = this.comments.on(session, [file.path, file.old_path ?? file.path].map((name) => path.join(session.dir, name)));
      const folder = path.dirname(file.path);
      const parts = [lineCounts(file), comments && count(comments, "comment"), folder !== "." && folder];
      return {
        id: `file ${keyOf(session)} ${file.path}`,
        label: path.basename(file.path),
        description: parts.filter(Boolean).join(" · "),
        tooltip: `${file.path}\n${file.status}${file.old_path ? ` from ${file.old_path}` : ""}`,
        icon: icons[file.status],
        click: "thole.openChange",
        about: { session, file },
      };
    });
    return omitted ? [...rows, { id: "omitted", label: `${count(omitted, "more file")} not listed`, icon: ["ellipsis"] }] : rows;
  }

  private async review(session: Session): Promise<void> {
    this.board.select(session);
    const { files } = await this.list(session);
    const first = files.find(({ binary }) => !binary) ?? files[0];
    if (!first) {
      inform(`Thole: ${session.name} has no changes.`);
      return;
    }
    await vscode.commands.executeCommand("thole.changes.focus");
    await this.open(session, first);
  }

  private async open(session: Session, file: ChangedFile): Promise<void> {
    const [before, after] = this.sides(session, file);
    // An image is better seen than compared as text.
    if (file.binary && after.scheme === "file") await vscode.commands.executeCommand("vscode.open", after);
    else await vscode.commands.executeCommand("vscode.diff", before, after, `${path.basename(file.path)} (${session.name})`);
  }

  private async openAll(session: Session): Promise<void> {
    const files = (await this.list(session)).files.filter(({ binary }) => !binary);
    const pairs = files.map((file) => this.sides(session, file)).map(([before, after]) => [after, before, after]);
    if (pairs.length > 0) await vscode.commands.executeCommand("vscode.changes", `Changes in ${session.name}`, pairs);
    else inform(`Thole: ${session.name} has no changed text.`);
  }

  /** The two documents of a file's diff, which take comments from now on. A file on this machine can be edited in its diff. */
  private sides(session: Session, file: ChangedFile): [vscode.Uri, vscode.Uri] {
    const [was, is] = [path.join(session.dir, file.old_path ?? file.path), path.join(session.dir, file.path)];
    const before = versionUri(session, was, true, this.bases.get(keyOf(session)) ?? "");
    const after = session.host || file.status === "deleted" ? versionUri(session, is, false, "") : this.board.uriOf(is);
    this.comments.allow(before, { session: keyOf(session), path: was, base: true });
    this.comments.allow(after, { session: keyOf(session), path: is, base: false });
    this.versions.reload(session);
    return [before, after];
  }
}
