import * as vscode from "vscode";

/** The parts of tsserver's answer that are read. Lines count from 1. */
interface Response {
  body?: { start: { line: number }; text: string; category: string }[];
}

/**
 * Asks VS Code's own TypeScript server to check a file. Returns undefined if that server does not handle the file. Unless asked,
 * the server checks only files that have a tab, and publishes nothing for a clean file.
 */
export async function typescriptDiagnostics(document: vscode.TextDocument): Promise<vscode.Diagnostic[] | undefined> {
  const language = /^(typescript|javascript)(react)?$/.exec(document.languageId)?.[1];
  const settings = vscode.workspace.getConfiguration(undefined, document);
  if (!language || settings.get(`${language}.validate.enable`) === false || settings.get("js/ts.validate.enabled") === false) {
    return undefined;
  }
  try {
    await vscode.extensions.getExtension("vscode.typescript-language-features")?.activate();
    const found: vscode.Diagnostic[] = [];
    for (const request of ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"]) {
      const response = await vscode.commands.executeCommand<Response | undefined>("typescript.tsserverRequest", request, { file: document.uri });
      if (!response?.body) return undefined;
      for (const { start, text, category } of response.body) {
        const severity = category === "error" ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
        const line = start.line - 1;
        found.push(Object.assign(new vscode.Diagnostic(new vscode.Range(line, 0, line, 0), text, severity), { source: "ts" }));
      }
    }
    return found;
  } catch {
    return undefined;
  }
}
