import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import { escapeHtml } from "./text";

/** Webviews for HTML and PDF files, which VS Code has no viewer for. Neither webview runs a file's scripts or reaches the network. */
export class Viewers {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly scripts: vscode.Uri;

  constructor(extensionUri: vscode.Uri) {
    this.scripts = vscode.Uri.joinPath(extensionUri, "dist");
  }

  /** Shows the file as it is now, in place of an earlier view of it. */
  async show(kind: "html" | "pdf", uri: vscode.Uri, options: { viewColumn: number; preserveFocus: boolean }): Promise<void> {
    const source = kind === "html" ? new TextDecoder().decode(await vscode.workspace.fs.readFile(uri)) : "";
    const panel = vscode.window.createWebviewPanel(
      `thole.${kind}`,
      path.basename(uri.fsPath),
      options,
      { enableScripts: kind === "pdf", localResourceRoots: [vscode.Uri.joinPath(uri, ".."), this.scripts] },
    );
    this.panels.get(uri.fsPath)?.dispose();
    this.panels.set(uri.fsPath, panel);
    panel.onDidDispose(() => this.panels.delete(uri.fsPath));
    panel.webview.html = kind === "html" ? htmlPage(panel.webview, uri, source) : this.pdfPage(panel.webview, uri);
  }

  private pdfPage(webview: vscode.Webview, uri: vscode.Uri): string {
    const nonce = randomUUID();
    return `${head(`script-src 'nonce-${nonce}'; connect-src ${webview.cspSource}; font-src data:`)}
      <style>canvas { display: block; max-width: 100%; margin: 1em auto; box-shadow: 0 0 4px gray }</style>
      <body data-source="${address(webview, uri)}">
      <script type="module" nonce="${nonce}" src="${address(webview, vscode.Uri.joinPath(this.scripts, "pdf.js"))}"></script>`;
  }
}

/** The CSS layer undoes the styles that VS Code gives every webview. The page's own styles take priority over a layer. */
function htmlPage(webview: vscode.Webview, uri: vscode.Uri, source: string): string {
  const local = `${webview.cspSource} data:`;
  return `${head(`img-src ${local}; font-src ${local}; media-src ${local}`, local)}
    <base href="${address(webview, uri)}">
    <style>@layer thole {
      html { background: white; color: black; color-scheme: light }
      body, a, blockquote, code, kbd { all: revert }
    }</style>
    ${source}`;
}

function head(policy: string, styles = ""): string {
  return `<!DOCTYPE html>
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline' ${styles}; ${policy}">`;
}

function address(webview: vscode.Webview, uri: vscode.Uri): string {
  return escapeHtml(webview.asWebviewUri(uri).toString());
}
