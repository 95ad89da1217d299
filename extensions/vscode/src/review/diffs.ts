import * as path from "node:path";
import * as vscode from "vscode";
import type { ChangedFile, ChangesToShow } from "../api.gen";
import { uriOf } from "../dashboard/folders";
import type { Comments } from "./comments";
import { keyOf, versionUri, type Versions } from "./versions";

/** Opens the diffs of a review. */
export class Diffs {
  constructor(
    private readonly versions: Versions,
    private readonly comments: Comments,
  ) {}

  async show(changes: ChangesToShow): Promise<void> {
    const { session, files, start, all, comment } = changes;
    const pairs = await Promise.all(files.map((file) => this.sides(changes, file)));
    this.versions.reload();
    if (start) await vscode.commands.executeCommand("thole.changes.focus");
    if (!pairs[0]) return;
    const [before, after] = pairs[0];
    if (all) {
      await vscode.commands.executeCommand("vscode.changes", `Changes in ${session.name}`, pairs.map((pair) => [pair[1], ...pair]));
    } else if (files[0]?.binary && after.scheme === "file") {
      // An image is better seen than compared as text.
      await vscode.commands.executeCommand("vscode.open", after);
    } else {
      const selection = comment?.start_line ? new vscode.Range(comment.start_line - 1, 0, comment.start_line - 1, 0) : undefined;
      await vscode.commands.executeCommand("vscode.diff", before, after, `${path.basename(after.path)} (${session.name})`, { selection });
    }
  }

  /** Returns the two documents of a file's diff, and lets the user comment on them. A file on this machine can be edited in its diff. */
  private async sides({ session, base }: ChangesToShow, file: ChangedFile): Promise<[vscode.Uri, vscode.Uri]> {
    const [oldPath, newPath] = [path.join(session.dir, file.old_path ?? file.path), path.join(session.dir, file.path)];
    const before = versionUri(session, oldPath, true, base);
    const after = session.host || file.status === "deleted" ? versionUri(session, newPath, false, "") : await uriOf(newPath);
    this.comments.allow(before, { session: keyOf(session), path: oldPath, base: true });
    this.comments.allow(after, { session: keyOf(session), path: newPath, base: false });
    return [before, after];
  }
}
