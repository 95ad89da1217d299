import * as vscode from "vscode";
import type { Session } from "./api.gen";
import { BrowserPane, type Target } from "./browser_pane";
import type { Context } from "./context";
import type { Actions } from "./dashboard/actions";

const viewType = "thole.browser";

/** The window's browser panes, at most one for each session. */
export class Browsers {
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when a pane has got or lost the keyboard. */
  readonly onDidChangeFocus = this.changed.event;

  private readonly panes = new Set<BrowserPane>();

  constructor(
    private readonly context: Context,
    private readonly actions: Actions,
  ) {
    context.own(
      this.changed,
      vscode.window.registerWebviewPanelSerializer(viewType, {
        deserializeWebviewPanel: (panel, target: Target | undefined) => this.restore(panel, target),
      }),
    );
    context.daemon.on("thole/event", ({ type, host, session_id }) => {
      for (const pane of this.panes) {
        if (type === "host.changed" && pane.session.host) pane.resume();
        else if (type === "session.closed" && pane.session.host === host && pane.session.id === session_id) pane.panel.dispose();
      }
    });
  }

  /** The session whose pane has the keyboard. */
  focused(): Session | undefined {
    return [...this.panes].find((pane) => pane.focused)?.session;
  }

  /** Gives the keyboard to a session's pane, which is opened if need be. */
  show(session: Session): void {
    const known = this.find(session);
    known?.panel.reveal();
    const column = vscode.window.tabGroups.activeTabGroup.activeTab ? vscode.ViewColumn.Beside : vscode.ViewColumn.Active;
    if (!known) this.add(vscode.window.createWebviewPanel(viewType, "Browser", column), session);
  }

  /** Takes over a pane from before a reload, unless its session is gone. */
  private async restore(panel: vscode.WebviewPanel, target: Target | undefined): Promise<void> {
    const session = target && (await this.context.daemon.call("thole/session/open", target).catch(() => undefined));
    if (session && !this.find(session)) this.add(panel, session);
    else panel.dispose();
  }

  private find({ dir, host }: Session): BrowserPane | undefined {
    return [...this.panes].find(({ session }) => session.dir === dir && session.host === host);
  }

  private add(panel: vscode.WebviewPanel, session: Session): void {
    const pane = new BrowserPane(this.context, this.actions, panel, session, () => this.changed.fire());
    this.panes.add(pane);
    panel.onDidDispose(() => {
      this.panes.delete(pane);
      this.changed.fire();
    });
  }
}
