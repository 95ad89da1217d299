import * as vscode from "vscode";
import type { ActParams, Row, Tone, View } from "../api.gen";
import type { Context } from "../context";
import { plain, shorten } from "../text";
import type { Actions } from "./actions";
import { textOf } from "./rows";

const summaryIcons: Partial<Record<Tone, string>> = { attention: "$(bell-dot) ", busy: "$(hubot) " };
const warning = new vscode.ThemeColor("statusBarItem.warningBackground");

/** Draws the daemon's status view: the waiting requests, who needs the user, and the unsent comments. It never takes the keyboard. */
export class StatusBar {
  private readonly requestItem = statusItem("request", "Thole request", 10_000);
  private readonly attentionItem = statusItem("attention", "Thole agents", 9_000);
  private readonly reviewItem = statusItem("review", "Thole review", 8_000);
  private status: View | undefined;
  private lostRequestAt = 0;

  constructor(
    private readonly context: Context,
    private readonly actions: Actions,
    private readonly sessions: Pick<vscode.TreeView<unknown>, "badge">,
  ) {
    Object.assign(this.requestItem, { command: "thole.reviewRequest", backgroundColor: warning });
    Object.assign(this.reviewItem, { command: "thole.sendReview", tooltip: "Send your comments to the agent as one prompt" });
    context.own(
      this.requestItem,
      this.attentionItem,
      this.reviewItem,
      context.daemon.onDidChangeConnection(({ connected }) => {
        if (!connected && this.requests().length > 0) this.lostRequestAt = Date.now();
        if (!connected) this.update(undefined);
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("thole.statusBar")) this.draw();
      }),
    );
    context.daemon.on("thole/status", (status) => this.update(status));
    actions.prepare((params) => this.addShownRequests(params));
  }

  private requests(): Row[] {
    return this.status?.rows.filter(isRequest) ?? [];
  }

  /** Tells the daemon which requests the user could see when the command began. The daemon answers only one of those requests. */
  private addShownRequests(params: ActParams): void {
    const { connected, message = "it is still starting" } = this.context.daemon.connection;
    if (!connected && params.action.startsWith("request.")) throw new Error(`no request can be answered while the daemon is out of reach: ${message}`);
    params.shown = this.requests().flatMap(({ subject }) => subject?.request ?? []);
    params.lost_request_at = this.lostRequestAt;
  }

  private update(status: View | undefined): void {
    const known = new Set(this.status?.rows.map(({ id }) => id));
    const added = status?.rows.filter(({ id }) => !known.has(id)) ?? [];
    this.status = status;
    this.draw();
    // Only a focused window announces a pane. If no window has the focus, the daemon sends a desktop notification.
    const pane = vscode.window.state.focused && setting("notifyOnAttention") ? added.find((row) => !isRequest(row)) : undefined;
    for (const row of added) if (row.notice && (isRequest(row) || row === pane)) void this.actions.notify(row.notice);
  }

  private draw(): void {
    const { rows = [], summary = [], count = 0, review, message } = this.status ?? {};
    const [oldest, ...others] = this.requests();
    this.requestItem.tooltip = plain(this.requests().map(({ notice }) => notice?.text).join("\n\n"));
    show(this.requestItem, oldest && `$(shield) ${plain(shorten(oldest.label, 80))}${others.length > 0 ? ` +${others.length}` : ""}`);

    Object.assign(this.attentionItem, {
      tooltip: count ? plain([...rows.map(({ label }) => label), "Click to go to the next."].join("\n")) : "Show the sessions",
      command: count ? "thole.nextAttention" : "thole.sessions.focus",
      backgroundColor: count ? warning : undefined,
    });
    const counts = summary.map(({ text, tone = "dim" }) => (summaryIcons[tone] ?? "") + text).join("");
    show(this.attentionItem, this.status && !message && setting("statusBar") ? counts || "$(hubot) Thole" : undefined);
    this.sessions.badge = { value: count, tooltip: textOf(summary) };
    show(this.reviewItem, review && `$(comment-discussion) ${review}`);
  }
}

function isRequest({ subject }: Row): boolean {
  return !!subject?.request;
}

function setting(name: string): boolean {
  return vscode.workspace.getConfiguration("thole").get(name) === true;
}

function statusItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  return Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority), { name });
}

/** Shows an item with a text, or hides it if there is none. */
function show(item: vscode.StatusBarItem, text: string | undefined): void {
  item.text = text ?? "";
  if (text) item.show();
  else item.hide();
}
