import * as path from "node:path";
import * as vscode from "vscode";
import type { ActParams, ChangedFile, ChangesToShow } from "../api.gen";
import type { Context } from "../context";
import type { Actions } from "../dashboard/actions";
import { uriOf } from "../dashboard/folders";
import { linesOf } from "../dashboard/send";
import type { Comments } from "./comments";
import { keyOf, sessionOfKey, versionOf, versionUri, type Versions } from "./versions";

/** The old and the new side of a diff. */
type Pair = [vscode.Uri, vscode.Uri];

/** Opens the diffs of a review, and adds the diff that the user sees to the parameters of a keep or an undo. */
export class Diffs {
  /** The diffs of each multi-diff tab, by the tab's title. VS Code does not say which diffs such a tab holds. */
  private readonly together = new Map<string, Pair[]>();

  constructor(
    context: Context,
    actions: Actions,
    private readonly versions: Versions,
    private readonly comments: Comments,
  ) {
    const mark = (): void => void vscode.commands.executeCommand("setContext", "thole.inReview", this.inTab().length > 0);
    context.own(vscode.window.onDidChangeActiveTextEditor(mark), vscode.window.tabGroups.onDidChangeTabs(mark));
    mark();
    actions.prepare((params) => /^review\.(keep|undo|redo)/.test(params.action) && !params.subject && this.describe(params));
  }

  /** Returns the review's diffs that the tab in front shows. */
  private inTab(): Pair[] {
    const { input, label = "" } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
    if (input instanceof vscode.TabInputTextDiff) return versionOf(input.original)?.base ? [[input.original, input.modified]] : [];
    if (input instanceof vscode.TabInputText) return [];
    // Match by prefix, because VS Code adds the number of files to the title. The file alone would not identify the diff, since
    // other tabs may show it against another old side.
    const [title = ""] = [...this.together.keys()].filter((each) => label.startsWith(each)).sort((a, b) => b.length - a.length);
    return this.together.get(title) ?? [];
  }

  /** Returns the review's diff that has the cursor. */
  private front(): Pair | undefined {
    const active = vscode.window.activeTextEditor?.document.uri.toString();
    return this.inTab().find((pair) => pair.some((uri) => uri.toString() === active));
  }

  /** Adds the texts and the selected lines of the diff in front to an action's parameters. */
  private describe(params: ActParams): void {
    const [before, after] = this.front()?.map((uri) => vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString())) ?? [];
    const version = before && versionOf(before.uri);
    const editor = vscode.window.activeTextEditor;
    if (!before || !after || !version || !editor) return;
    params.subject = sessionOfKey(version.session);
    params.diff = {
      scope: version.scope,
      path: version.newPath ?? before.uri.path,
      old_path: before.uri.path,
      old: before.getText(),
      new: after.getText(),
      base: editor.document === before,
      ...linesOf(editor.selection),
    };
  }

  async show(changes: ChangesToShow): Promise<void> {
    const { session, files, start, all, comment } = changes;
    const name = changes.scope_name ? `${session.name}, ${changes.scope_name}` : session.name;
    const pairs = await Promise.all(files.map((file) => this.sides(changes, file)));
    this.versions.reload();
    if (start) await vscode.commands.executeCommand("thole.changes.focus");
    if (!pairs[0]) return;
    const [before, after] = pairs[0];
    if (all) {
      const title = `Changes in ${name}`;
      this.together.set(title, pairs);
      await vscode.commands.executeCommand("vscode.changes", title, pairs.map((pair) => [pair[1], ...pair]));
    } else if (files[0]?.binary && after.scheme === "file") {
      // An image is better seen than compared as text.
      await vscode.commands.executeCommand("vscode.open", after);
    } else {
      const selection = comment?.start_line ? new vscode.Range(comment.start_line - 1, 0, comment.start_line - 1, 0) : undefined;
      await vscode.commands.executeCommand("vscode.diff", before, after, `${path.basename(after.path)} (${name})`, { selection });
    }
  }

  /** Returns the two documents of a file's diff, and lets the user comment on them. A file on this machine can be edited in its diff. */
  private async sides({ session, scope }: ChangesToShow, file: ChangedFile): Promise<Pair> {
    const [oldPath, newPath] = [path.join(session.dir, file.old_path ?? file.path), path.join(session.dir, file.path)];
    const renamedTo = file.old_path ? newPath : undefined;
    const before = versionUri(session, oldPath, true, scope, renamedTo);
    const after = session.host || file.status === "deleted" ? versionUri(session, newPath, false) : await uriOf(newPath);
    this.comments.allow(before, { session: keyOf(session), path: oldPath, base: true, scope, new_path: renamedTo });
    this.comments.allow(after, { session: keyOf(session), path: newPath, base: false });
    return [before, after];
  }
}
