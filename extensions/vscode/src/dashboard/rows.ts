// How the daemon's rows look in VS Code.

import * as vscode from "vscode";
import type { Icon, Row, Span, Tone } from "../api.gen";

const codicons: Record<Icon, string> = {
  added: "diff-added",
  agent: "hubot",
  attention: "bell-dot",
  browser: "globe",
  busy: "loading~spin",
  cancelled: "circle-slash",
  comment: "comment",
  deleted: "diff-removed",
  failed: "error",
  folder: "root-folder",
  host: "remote",
  modified: "diff-modified",
  more: "ellipsis",
  offline: "debug-disconnect",
  passed: "pass",
  project: "repo",
  renamed: "diff-renamed",
  request: "shield",
  server: "server-process",
  setup: "tools",
  shell: "terminal",
  task: "play",
  trash: "archive",
  user: "account",
  worktree: "git-branch",
};

const colors: Record<Tone, string> = {
  added: "gitDecoration.addedResourceForeground",
  attention: "list.warningForeground",
  busy: "progressBar.background",
  changed: "gitDecoration.modifiedResourceForeground",
  dim: "disabledForeground",
  failed: "list.errorForeground",
  ok: "testing.iconPassed",
  removed: "gitDecoration.deletedResourceForeground",
};

export function iconOf(icon: Icon, tone?: Tone): vscode.ThemeIcon {
  return new vscode.ThemeIcon(codicons[icon], tone && new vscode.ThemeColor(colors[tone]));
}

export function textOf(spans: Span[] = []): string {
  return spans.map(({ text }) => text).join("");
}

/** The dim text after a label. The status comes first, because a narrow side bar cuts off the end. */
export function descriptionOf({ status, description }: Row): string {
  return [textOf(status), description].filter(Boolean).join(" · ");
}
