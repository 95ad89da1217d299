import * as vscode from "vscode";
import { onHost, type TabRef } from "../api";
import { plain } from "../text";
import { keyOf, type Board } from "./board";
import { inform } from "./pick";
import type { Tabs } from "./tabs";

/** Counts who needs the user, in the status bar and on the view's icon, and takes them there. */
export class Attention {
  private readonly item = vscode.window.createStatusBarItem("attention", vscode.StatusBarAlignment.Left, 9_000);
  private waiting: TabRef[] = [];
  private drawn = "";

  constructor(
    private readonly board: Board,
    private readonly tabs: Tabs,
    private readonly view: Pick<vscode.TreeView<unknown>, "badge">,
  ) {
    this.item.name = "Thole agents";
    board.context.own(
      this.item,
      board.onDidChange(() => this.update()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("thole.statusBar")) this.draw();
      }),
    );
    board.command("thole.nextAttention", () => this.next());
  }

  private update(): void {
    const before = new Set(this.waiting.map(idOf));
    this.waiting = this.board.overview.attention;
    this.draw();
    const added = this.waiting.filter((tab) => !before.has(idOf(tab)));
    // The daemon tells the desktop when no window has the focus.
    if (added[0] && vscode.window.state.focused && vscode.workspace.getConfiguration("thole").get("notifyOnAttention")) {
      const [first] = added;
      const more = added.length > 1 ? `, and so do ${added.length - 1} more` : "";
      void vscode.window.showInformationMessage(plain(`${this.describe(first)} needs you${more}.`), "Go there").then(async (choice) => {
        if (choice) await this.board.context.attempt(() => this.visit(first));
      });
    }
  }

  private draw(): void {
    const { busy, projects } = this.board.overview;
    const waiting = this.waiting.length;
    const needs = `${waiting} ${waiting === 1 ? "needs" : "need"} you`;
    const text = [waiting && `$(bell-dot) ${needs}`, busy && `$(hubot) ${busy} working`].filter(Boolean).join("  ") || "$(hubot) Thole";
    const tooltip = waiting ? [...this.waiting.map((tab) => this.describe(tab)), "Click to go to the next."].join("\n") : "Show the sessions";
    const shown = projects.length > 0 && vscode.workspace.getConfiguration("thole").get("statusBar") === true;
    const look = JSON.stringify([text, tooltip, shown]);
    if (look === this.drawn) return;
    this.drawn = look;
    this.view.badge = { value: waiting, tooltip: needs };
    Object.assign(this.item, { text, tooltip: plain(tooltip), command: waiting ? "thole.nextAttention" : "thole.sessions.focus" });
    this.item.backgroundColor = waiting ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    if (shown) this.item.show();
    else this.item.hide();
  }

  /** Goes to the one that has waited longest. */
  private async next(): Promise<void> {
    const [tab] = this.waiting;
    if (tab) await this.visit(tab);
    else inform("Thole: nobody needs you.");
  }

  private async visit(tab: TabRef): Promise<void> {
    await this.tabs.open(this.board.get(sessionOf(tab)), { id: tab.pane, title: tab.title, kind: "agent" });
  }

  private describe(tab: TabRef): string {
    return `${tab.title} in ${onHost(tab.host, this.board.find(sessionOf(tab))?.name ?? "a closed session")}`;
  }
}

function sessionOf({ host, session_id }: TabRef): string {
  return keyOf({ host, id: session_id });
}

function idOf(tab: TabRef): string {
  return `${sessionOf(tab)} ${tab.pane ?? tab.title}`;
}
