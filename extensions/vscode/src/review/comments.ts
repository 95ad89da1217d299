import * as vscode from "vscode";
import { onHost, type Session } from "../api";
import { keyOf, type Board } from "../dashboard/board";
import { confirm, pickUnlessSole } from "../dashboard/pick";
import type { Tabs } from "../dashboard/tabs";
import { linesOf } from "../dashboard/tell";
import { count, plain } from "../text";

const storageKey = "comments";

/** What a document is in a review. */
interface Side {
  /** The session's key. */
  session: string;
  path: string;
  base: boolean;
}

/** A comment as it is stored, so that it outlasts the window. */
interface Stored extends Side {
  uri: string;
  start_line: number;
  end_line: number;
  text: string;
}

/** A comment that has not been sent. VS Code passes it to its commands, with the edited text as its body. */
class Draft implements vscode.Comment {
  readonly author = { name: "You" };
  readonly label = "Not sent yet";
  mode = vscode.CommentMode.Preview;
  body: string;

  constructor(
    readonly thread: vscode.CommentThread,
    readonly side: Side,
    public text: string,
  ) {
    this.body = text;
    this.draw(vscode.CommentMode.Preview);
  }

  draw(mode: vscode.CommentMode): void {
    this.mode = mode;
    this.body = this.text;
    Object.assign(this.thread, { label: "Comment for the agent", canReply: false, comments: [this] });
  }

  toStored(): Stored {
    return { ...this.side, uri: this.thread.uri.toString(), ...linesOf(this.thread.range), text: this.text };
  }
}

/** The user's comments on lines of a review, until they go to the agent as one prompt. */
export class Comments {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  private readonly item = vscode.window.createStatusBarItem("review", vscode.StatusBarAlignment.Left, 8_000);
  private readonly sides = new Map<string, Side>();
  private readonly drafts = new Set<Draft>();
  private controller: vscode.CommentController | undefined;

  constructor(
    private readonly board: Board,
    private readonly tabs: Tabs,
  ) {
    const { context } = board;
    Object.assign(this.item, { name: "Thole review", command: "thole.sendReview", tooltip: "Send your comments to the agent as one prompt" });
    context.own(this.changed, this.item);
    context.command("thole.addComment", ({ thread, text }: vscode.CommentReply) => this.add(thread, text));
    context.command("thole.editComment", (draft: Draft) => draft.draw(vscode.CommentMode.Editing));
    context.command("thole.cancelEdit", (draft: Draft) => draft.draw(vscode.CommentMode.Preview));
    context.command("thole.saveComment", (draft: Draft) => {
      draft.text = draft.body;
      draft.draw(vscode.CommentMode.Preview);
      this.remove(draft.text.trim() ? [] : [draft]);
    });
    context.command("thole.deleteComment", (draft: Draft) => this.remove([draft]));
    context.command("thole.sendReview", () => this.send());
    context.command("thole.discardReview", async () => {
      const [, drafts] = await this.choose("Review to discard");
      await confirm(`Discard ${count(drafts.length, "comment")}?`, "They have not been sent.", "Discard");
      this.remove(drafts);
    });
    for (const stored of context.extension.workspaceState.get<Stored[]>(storageKey, [])) this.restore(stored);
  }

  /** Lets the user comment on a document. */
  allow(uri: vscode.Uri, side: Side): vscode.CommentController {
    if (!this.controller) {
      this.controller = vscode.comments.createCommentController("thole", "Thole review");
      this.controller.options = { prompt: "Comment for the agent", placeHolder: "What should the agent change here?" };
      this.board.context.own(this.controller);
    }
    if (!this.sides.has(uri.toString())) {
      // Setting the provider has VS Code ask again about a document that is already open.
      this.controller.commentingRangeProvider = {
        provideCommentingRanges: ({ uri, lineCount }) => (this.sides.has(uri.toString()) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : []),
      };
    }
    this.sides.set(uri.toString(), side);
    return this.controller;
  }

  /** The number of comments on some paths of a session. */
  on(session: Session, paths: string[]): number {
    return [...this.drafts].filter(({ side }) => side.session === keyOf(session) && paths.includes(side.path)).length;
  }

  private restore({ uri, start_line, end_line, text, ...side }: Stored): void {
    const document = vscode.Uri.parse(uri);
    this.add(this.allow(document, side).createCommentThread(document, new vscode.Range(start_line - 1, 0, end_line - 1, 1), []), text);
  }

  private add(thread: vscode.CommentThread, text: string): void {
    const side = this.sides.get(thread.uri.toString());
    if (!side || !text.trim()) return;
    this.drafts.add(new Draft(thread, side, text));
    this.store();
  }

  private remove(drafts: Draft[]): void {
    for (const draft of drafts) {
      this.drafts.delete(draft);
      draft.thread.dispose();
    }
    this.store();
  }

  private store(): void {
    const { size } = this.drafts;
    void this.board.context.extension.workspaceState.update(storageKey, [...this.drafts].map((draft) => draft.toStored()));
    void vscode.commands.executeCommand("setContext", "thole.hasComments", size > 0);
    this.item.text = `$(comment-discussion) Send ${count(size, "comment")}`;
    if (size > 0) this.item.show();
    else this.item.hide();
    this.changed.fire();
  }

  /** A session's key and its comments. */
  private choose(placeHolder: string): Promise<[string, Draft[]]> {
    const all = [...this.drafts];
    const options = [...new Set(all.map(({ side }) => side.session))].map((key) => {
      const drafts = all.filter(({ side }) => side.session === key);
      const session = this.board.find(key);
      const label = session ? onHost(session.host, session.name) : "A closed session";
      return { value: [key, drafts] as [string, Draft[]], label, description: count(drafts.length, "comment") };
    });
    return pickUnlessSole(placeHolder, options, "there are no comments. Run Thole: Review changes, then click beside a line.");
  }

  private async send(): Promise<void> {
    await this.board.ready();
    const [key, drafts] = await this.choose("Review to send");
    const session = this.board.get(key);
    const remarks = drafts
      .map((draft) => draft.toStored())
      .sort((a, b) => a.path.localeCompare(b.path) || a.start_line - b.start_line)
      .map(({ path, start_line, end_line, base, text }) => ({ path, start_line, end_line, base, text }));
    const { pane, text } = await this.board.call(session, "thole/agent/tell", { kind: "review", remarks });
    // A clipboard is easily overwritten, so comments that went there stay until they are discarded.
    if (pane) this.remove(drafts);
    await this.tabs.follow(session, pane, text);
    if (pane) vscode.window.setStatusBarMessage(plain(`Sent ${count(drafts.length, "comment")} to ${session.name}`), 3000);
  }
}
