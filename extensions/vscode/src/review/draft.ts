import * as vscode from "vscode";
import type { Comment, Subject } from "../api.gen";
import { linesOf } from "../dashboard/send";
import { sessionOfKey } from "./versions";

/** Says which file of which session a document shows, and whether it shows the file at the base commit. */
export interface Side {
  /** The session's key. */
  session: string;
  path: string;
  base: boolean;
}

/** An unsent comment as one document shows it. VS Code passes it to the comment's commands, with the edited text as its body. */
export class Draft implements vscode.Comment {
  readonly author = { name: "You" };
  readonly label = "Not sent yet";
  readonly subject: Subject;
  mode = vscode.CommentMode.Preview;
  body = "";
  /** The comment as the daemon had it last. It is missing until a new comment has been saved. */
  stored: Comment | undefined;
  /** Where the comment is now. Unsaved edits may have moved it from the stored lines. */
  lines: { start_line: number; end_line: number };

  constructor(
    readonly thread: vscode.CommentThread,
    readonly side: Side,
    readonly id: string,
  ) {
    this.subject = { ...sessionOfKey(side.session), comment: id };
    this.lines = linesOf(thread.range);
  }

  get editing(): boolean {
    return this.mode === vscode.CommentMode.Editing;
  }

  draw(mode: vscode.CommentMode, body = this.stored?.text ?? ""): void {
    Object.assign(this, { mode, body });
    Object.assign(this.thread, { label: "Comment for the agent", canReply: false, comments: [this] });
  }

  /** Takes over whatever has changed in the daemon. */
  update(comment: Comment): void {
    const before = this.stored;
    this.stored = comment;
    if (comment.start_line !== before?.start_line || comment.end_line !== before?.end_line) {
      this.thread.range = rangeOf(comment);
      this.lines = linesOf(this.thread.range);
    }
    if (comment.text !== before?.text && !this.editing) this.draw(vscode.CommentMode.Preview);
  }

  /** Moves the comment with an edit of its document. VS Code moves a thread only while an editor shows it. */
  follow({ range: { start, end }, text }: vscode.TextDocumentContentChangeEvent): void {
    const newEnd = start.line + text.split("\n").length - 1;
    const move = (line: number): number => (end.isBeforeOrEqual(new vscode.Position(line - 1, 0)) ? line + newEnd - end.line : Math.min(line, newEnd + 1));
    this.lines = { start_line: move(this.lines.start_line), end_line: move(this.lines.end_line) };
  }
}

export function rangeOf({ start_line = 1, end_line = start_line }: Comment): vscode.Range {
  return new vscode.Range(start_line - 1, 0, end_line - 1, 1);
}
