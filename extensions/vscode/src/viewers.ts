import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import type { FromReport } from "../webview/messages";
import type { Shown } from "./api.gen";
import type { Context } from "./context";
import type { Actions } from "./dashboard/actions";
import { uriOf } from "./dashboard/folders";
import { escapeHtml } from "./text";

/** Webviews for HTML and PDF files, which VS Code has no viewer for. Neither webview runs a file's scripts or reaches the network. */
export class Viewers {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly dist: vscode.Uri;

  constructor(
    private readonly context: Context,
    private readonly actions: Actions,
  ) {
    this.dist = vscode.Uri.joinPath(context.extension.extensionUri, "dist");
  }

  /** Shows the file as it is now, in place of an earlier view of it. */
  show(kind: "html" | "pdf", file: Shown, options: { viewColumn: number; preserveFocus: boolean }): void {
    const uri = vscode.Uri.parse(file.uri);
    const root = vscode.Uri.file(file.root ?? path.dirname(uri.fsPath));
    const panel = vscode.window.createWebviewPanel(`thole.${kind}`, path.basename(uri.fsPath), options, {
      enableScripts: true,
      enableForms: false,
      // Do not add `enableFindWidget`. Together with this option, it makes the webview take the keyboard when another tab covers
      // it.
      retainContextWhenHidden: true,
      localResourceRoots: [root, this.dist],
    });
    this.panels.get(uri.fsPath)?.dispose();
    this.panels.set(uri.fsPath, panel);
    panel.onDidDispose(() => this.panels.delete(uri.fsPath));
    panel.webview.onDidReceiveMessage((message: FromReport) => this.context.attempt(() => this.obey(message, file, root)));
    panel.webview.html = this.page(kind, panel.webview, uri);
  }

  private async obey({ type, file }: FromReport, shown: Shown, root: vscode.Uri): Promise<void> {
    const shared = vscode.Uri.parse(shown.uri).fsPath;
    const target = path.resolve(file);
    if (!target.startsWith(root.fsPath + path.sep)) throw new Error(`${path.basename(target)} is not among the shared page's files.`);
    if (type === "open") {
      await vscode.commands.executeCommand("vscode.open", await uriOf(target));
    } else {
      const { host, session_id, share } = shown;
      const args = target === shared ? [] : [path.relative(path.dirname(shared), target)];
      await this.actions.run({ action: "share.browse", subject: { host, session_id, share }, args });
    }
  }

  /**
   * Returns the viewer's HTML. Only the viewer's own script has the nonce. That script fetches the file, so none of the file's
   * text is in this markup.
   */
  private page(kind: "html" | "pdf", webview: vscode.Webview, uri: vscode.Uri): string {
    const address = (file: vscode.Uri): string => escapeHtml(webview.asWebviewUri(file).toString());
    const own = (name: string): string => address(vscode.Uri.joinPath(this.dist, name));
    const nonce = randomUUID();
    const local = `${webview.cspSource} data:`;
    const policy = `default-src 'none'; form-action 'none'; script-src 'nonce-${nonce}' ${kind === "pdf" ? "'wasm-unsafe-eval'" : ""};
      connect-src ${webview.cspSource}; style-src 'unsafe-inline' ${local}; img-src ${local}; font-src ${local}; media-src ${local}`;
    return `<!DOCTYPE html>
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      ${kind === "pdf" ? `<link rel="stylesheet" href="${own("pdf.css")}">` : ""}
      <script type="module" nonce="${nonce}" src="${own(kind === "pdf" ? "pdf.js" : "report.js")}"></script>
      <body data-source="${address(uri)}">`;
  }
}
