import { realpath } from "node:fs/promises";
import * as vscode from "vscode";
import type { Comment, EventType } from "../api.gen";
import type { Context } from "../context";
import type { Actions } from "../dashboard/actions";
import { Draft, rangeOf, sameLines, type Side } from "./draft";
import { importComments } from "./import";
import { keyOf, sessionOfKey, versionOf } from "./versions";

/** After these events a session's comments may have changed, or the session may have become reachable. */
const reloadEvents: EventType[] = ["comments.changed", "session.opened", "session.closed", "host.changed"];

/** Shows the daemon's review comments beside their lines, and lets the user write and edit them. */
export class Comments {
  /** The documents that take comments, by URI. */
  private readonly sides = new Map<string, Side>();
  private readonly drafts = new Set<Draft>();
  private controller: vscode.CommentController | undefined;
  /** Whether any session has comments. */
  private exist = false;
  private lastCall: Promise<unknown> = Promise.resolve();
  private reloadQueued = false;

  constructor(
    private readonly context: Context,
    actions: Actions,
  ) {
    const { daemon } = context;
    context.own(
      daemon.onDidChangeConnection(() => this.reload()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.exist && this.reload()),
      vscode.workspace.onDidChangeTextDocument((change) => {
        const drafts = this.draftsIn(change.document.uri);
        for (const draft of drafts) draft.follow(change);
        // VS Code has reloaded the file from disk, so ask the daemon where the comments are now.
        if (drafts.length > 0 && change.contentChanges.length > 0 && !change.document.isDirty) this.reload();
      }),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => context.background(this.saveLines(this.draftsIn(uri)))),
    );
    daemon.on("thole/event", ({ type }) => reloadEvents.includes(type) && this.reload());
    daemon.on("thole/status", ({ review }) => {
      if (this.exist === !!review) return;
      this.exist = !!review;
      void vscode.commands.executeCommand("setContext", "thole.hasComments", this.exist);
      this.reload();
    });
    actions.prepare(({ action }) => action === "review.send" && this.saveLines([...this.drafts]));
    context.command("thole.addComment", ({ thread, text }: vscode.CommentReply) => {
      const side = this.sides.get(thread.uri.toString());
      return side && text.trim() && this.save(new Draft(thread, side, crypto.randomUUID()), text);
    });
    context.command("thole.editComment", (draft: Draft) => draft.draw(vscode.CommentMode.Editing));
    context.command("thole.saveComment", (draft: Draft) => this.save(draft, draft.body));
    context.command("thole.cancelEdit", (draft: Draft) => {
      draft.draw(vscode.CommentMode.Preview);
      this.reload();
    });
  }

  /** Lets the user comment on a document, and shows the comments that it has. */
  allow(uri: vscode.Uri, side: Side): void {
    if (this.sides.get(uri.toString())?.session === side.session) return;
    this.sides.set(uri.toString(), side);
    // Setting the provider has VS Code ask again about a document that is already open.
    this.getController().commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) => (this.sides.has(uri.toString()) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : []),
    };
    this.reload();
  }

  /** The controller is made on first use, because it adds VS Code's Comments panel to the window. */
  private getController(): vscode.CommentController {
    if (!this.controller) {
      this.controller = vscode.comments.createCommentController("thole", "Thole review");
      this.controller.options = { prompt: "Comment for the agent", placeHolder: "What should the agent change here?" };
      this.context.own(this.controller);
    }
    return this.controller;
  }

  private draftsIn(uri: vscode.Uri): Draft[] {
    return [...this.drafts].filter(({ thread }) => thread.uri.toString() === uri.toString());
  }

  /** Runs work after all earlier work, so that an old list of comments never undoes a change. */
  private inOrder(work: () => Promise<void>): Promise<void> {
    const done = this.lastCall.then(work);
    this.lastCall = done.catch(() => undefined);
    return done;
  }

  /** Stores a comment's text in the daemon. If that fails, the comment stays open for editing, with the new text. */
  private save(draft: Draft, text: string): Promise<void> {
    return this.inOrder(async () => {
      const { session, ...place } = draft.side;
      this.drafts.add(draft);
      try {
        await this.context.daemon.call("thole/comment/put", { ...sessionOfKey(session), comments: [{ id: draft.id, ...place, ...draft.lines, quote: draft.quote, text }] });
        draft.draw(vscode.CommentMode.Preview, text);
        this.reload();
      } catch (error) {
        draft.draw(vscode.CommentMode.Editing, text);
        throw error;
      }
    });
  }

  /** Tells the daemon of the comments that edits have moved. */
  private saveLines(drafts: Draft[]): Promise<void> {
    return this.inOrder(async () => {
      for (const draft of drafts) {
        const { id, side, lines, stored } = draft;
        if (!stored || sameLines(lines, stored) || !this.context.daemon.connection.connected) continue;
        await this.context.daemon.call("thole/comment/put", { ...sessionOfKey(side.session), comments: [{ id, ...lines }], moved: true });
        draft.stored = { ...stored, ...lines };
      }
    });
  }

  private reload(): void {
    if (this.reloadQueued) return;
    this.reloadQueued = true;
    this.context.background(this.inOrder(() => this.load()));
  }

  /** Draws the comments of every document in `sides`, and of every visible document. */
  private async load(): Promise<void> {
    const { daemon } = this.context;
    this.reloadQueued = false;
    await importComments(this.context);
    const sides = new Map(this.sides);
    for (const { document } of this.exist ? vscode.window.visibleTextEditors : []) {
      const side = sides.get(document.uri.toString()) ?? (await this.sideOf(document.uri));
      if (side) sides.set(document.uri.toString(), side);
    }
    const lists = new Map<string, Comment[]>();
    for (const { session } of sides.values()) {
      // A call would start a daemon that the user has stopped.
      if (!daemon.connection.connected) return;
      // A session that is closed or out of reach shows no comments.
      if (!lists.has(session)) lists.set(session, await daemon.call("thole/comment/list", sessionOfKey(session)).catch(() => []));
    }
    for (const [uri, side] of sides) {
      this.draw(vscode.Uri.parse(uri), side, lists.get(side.session)?.filter(({ path, base = false, scope }) => path === side.path && base === side.base && scope === side.scope) ?? []);
    }
  }

  private async sideOf(uri: vscode.Uri): Promise<Side | undefined> {
    const version = versionOf(uri);
    if (version) return { session: version.session, path: uri.path, base: version.base, scope: version.scope, new_path: version.newPath };
    const path = uri.scheme === "file" && (await realpath(uri.fsPath).catch(() => undefined));
    if (!path || !this.context.daemon.connection.connected) return undefined;
    const session = await this.context.daemon.call("thole/session/at", { path });
    return session ? { session: keyOf(session), path, base: false } : undefined;
  }

  private draw(uri: vscode.Uri, side: Side, comments: Comment[]): void {
    const drawn = this.draftsIn(uri);
    for (const draft of drawn.filter(({ id, editing }) => !editing && !comments.some((comment) => comment.id === id))) {
      this.drafts.delete(draft);
      draft.thread.dispose();
    }
    for (const comment of comments) {
      this.allow(uri, side);
      const draft = drawn.find(({ id }) => id === comment.id) ?? new Draft(this.getController().createCommentThread(uri, rangeOf(comment), []), side, comment.id ?? "");
      this.drafts.add(draft);
      draft.update(comment);
    }
  }
}
