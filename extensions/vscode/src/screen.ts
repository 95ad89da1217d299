import * as vscode from "vscode";
import type { Browsers } from "./browsers";
import type { Context } from "./context";
import { fileOf, urisOf, type Documents } from "./documents";
import type { ScreenReport } from "./protocol";
import type { Terminals } from "./terminals";

/** A time before any other. It is not 0, because the daemon replaces 0 with the present time. */
const longAgo = 1;

/** Reports what the window shows, and when the user last did something in it. */
export class Screen {
  private time = vscode.window.state.focused ? Date.now() : longAgo;
  private sent = "";
  private frontTab: vscode.Tab | undefined;

  constructor(
    private readonly context: Context,
    private readonly documents: Documents,
    private readonly terminals: Terminals,
    private readonly browsers: Browsers,
  ) {
    let { focused } = vscode.window.state;
    context.own(
      context.daemon.onDidStartBridge(() => {
        this.sent = "";
        this.report();
      }),
      documents.onDidChangeTabs(() => this.report()),
      terminals.onDidChange(() => this.report()),
      browsers.onDidChangeFocus(() => {
        if (browsers.focused()) this.touch();
        this.report();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.report()),
      vscode.window.onDidChangeActiveTerminal(() => this.report()),
      vscode.window.onDidChangeWindowState((state) => {
        if (state.focused && !focused) this.touch();
        focused = state.focused;
        this.report();
      }),
    );
  }

  /** Notes that the user acted, and returns the time to report. A change in a window without the focus is not the user's act. */
  touch(): number {
    if (vscode.window.state.focused) this.time = Date.now();
    return this.time;
  }

  private report(): void {
    const browser = this.browsers.focused();
    const report: ScreenReport = {
      time: this.time,
      active: vscode.window.state.focused,
      focus: browser ? "browser" : focus(),
      front: browser ? undefined : this.front(),
      browser: browser?.id,
      host: browser?.host,
      files: [...this.documents.files.values()],
      terminals: this.terminals.attached(),
    };
    const text = JSON.stringify(report);
    if (text !== this.sent) this.context.daemon.report("thole/screen", report);
    this.sent = text;
  }

  /**
   * What the active tab shows. While a terminal's tab is active, it describes the previous tab, just as the cursor's report
   * does.
   */
  private front(): string | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    if (!(tab?.input instanceof vscode.TabInputTerminal)) this.frontTab = tab;
    const shown = this.frontTab;
    if (!shown?.group.tabs.includes(shown)) return undefined;
    const [uri] = urisOf(shown);
    if (uri?.scheme === "untitled") return "untitled";
    if (shown.input instanceof vscode.TabInputWebview) return "preview";
    return urisOf(shown).map(fileOf).find(Boolean)?.toString() ?? "other";
  }
}

/** VS Code does not say when a terminal has the keyboard; `thole attach` tells the daemon that. */
function focus(): ScreenReport["focus"] {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  const inOutputPanel = vscode.window.activeTextEditor?.document.uri.scheme === "output";
  return tab && !inOutputPanel && urisOf(tab).some(fileOf) ? "code" : "none";
}
