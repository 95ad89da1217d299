import * as vscode from "vscode";
import type { Comment, Subject } from "../api.gen";
import type { MenuTarget } from "../dashboard/actions";
import { linesOf } from "../dashboard/send";
import { sessionOfKey } from "./versions";

/** Says which file of which session a document shows, and whether it is the old side of a diff. */
export interface Side {
  /** The session's key. */
  session: string;
  path: string;
  base: boolean;
  scope?: string | undefined;
  new_path?: string | undefined;
}

/** An unsent comment as one document shows it. VS Code passes it to the comment's commands, with the edited text as its body. */
export class Draft implements vscode.Comment, MenuTarget {
  readonly author = { name: "You" };
  readonly label = "Not sent yet";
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
    this.lines = linesOf(thread.range);
  }

  subjectFor(): Subject {
    return { ...sessionOfKey(this.side.session), comment: this.id };
  }

  get document(): vscode.TextDocument | undefined {
    return vscode.workspace.textDocuments.find(({ uri }) => uri.toString() === this.thread.uri.toString());
  }

  /** The text of a new comment's lines, if the document has unsaved edits. Otherwise the daemon reads the lines from the file. */
  get quote(): string | undefined {
    const { start_line, end_line } = this.lines;
    if (this.stored || !this.document?.isDirty) return undefined;
    return this.document.getText().split(/\r?\n/).slice(start_line - 1, end_line).join("\n") + "\n";
  }

  get editing(): boolean {
    return this.mode === vscode.CommentMode.Editing;
  }

  draw(mode: vscode.CommentMode, body = this.stored?.text ?? ""): void {
    Object.assign(this, { mode, body });
    Object.assign(this.thread, { label: this.stored?.gone ? "Comment on text that is gone" : "Comment for the agent", canReply: false, comments: [this] });
  }

  /** Applies any change to the comment's text or lines that the daemon reports. The daemon does not see unsaved edits. */
  update(comment: Comment): void {
    const before = this.stored;
    this.stored = comment;
    if (!this.document?.isDirty) {
      this.thread.range = rangeOf(comment);
      this.lines = linesOf(this.thread.range);
    }
    if ((comment.text !== before?.text || comment.gone !== before?.gone) && !this.editing) this.draw(vscode.CommentMode.Preview);
  }

  /** Moves the comment with an edit of its document. VS Code moves a thread only while an editor shows it. */
  follow({ contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const change of contentChanges) {
      this.lines = { start_line: lineAfter(change, this.lines.start_line), end_line: lineAfter(change, this.lines.end_line) };
    }
  }
}

/** Returns where a line, counted from 1, is after a change. A line that the change replaced stays within the new text. */
function lineAfter({ range: { start, end }, text }: vscode.TextDocumentContentChangeEvent, line: number): number {
  const newEnd = start.line + text.split("\n").length - 1;
  return end.isBeforeOrEqual(new vscode.Position(line - 1, 0)) ? line + newEnd - end.line : Math.min(line, newEnd + 1);
}

export function sameLines(a: Comment, b: Comment): boolean {
  return a.start_line === b.start_line && a.end_line === b.end_line;
}

export function rangeOf({ start_line = 1, end_line = start_line }: Comment): vscode.Range {
  return new vscode.Range(start_line - 1, 0, end_line - 1, 1);
}
