import { readFile } from "node:fs/promises";
import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import type { Context } from "./context";
import { diagnosticsOf, isLive, type Documents } from "./documents";
import { toRange, type FileProblems, type Location, type Lookup, type LookupQuestion, type LookupSymbol } from "./protocol";
import { shorten } from "./text";
import { typescriptDiagnostics } from "./typescript";

/** How long a language server may take to attach to a file that has been loaded, and to check a change. */
const attachMs = 5000;
const checkMs = 2500;
/** Servers publish in steps, such as syntax and then types. */
const quietMs = 300;
const pollMs = 50;

/** These limits keep an answer below the protocol's limit on a message. */
const maxProblems = 2000;
const maxLocations = 10_000;
const maxHover = 100_000;

/**
 * Passes the daemon's questions to the language servers. VS Code does not say which files have a server, so this
 * class infers it from the problems and symbols that servers have reported for a file.
 */
export class Knowledge {
  private readonly started = Date.now();
  private readonly loaded = new WeakMap<vscode.TextDocument, number>();
  /** When problems were last published for a loaded file. An empty list counts too. */
  private readonly publishedAt = new WeakMap<vscode.TextDocument, number>();
  private edited = 0;

  constructor(
    context: Context,
    private readonly documents: Documents,
  ) {
    context.own(
      vscode.workspace.onDidOpenTextDocument((document) => this.loaded.set(document, Date.now())),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.uri.scheme === "file" && contentChanges.length > 0) this.edited = Date.now();
      }),
      vscode.languages.onDidChangeDiagnostics(({ uris }) => {
        const changed = new Set(uris.map(String));
        for (const document of vscode.workspace.textDocuments) {
          if (changed.has(document.uri.toString())) this.publishedAt.set(document, Date.now());
        }
      }),
    );
    context.daemon.answer("thole/ping", () => Promise.resolve(null));
    context.daemon.answer("thole/problems", async ({ uri }) => ({ files: uri ? [await this.check(uri)] : await this.checkAll() }));
    context.daemon.answer("thole/lookup", (question) => this.lookUp(question));
  }

  private async checkAll(): Promise<FileProblems[]> {
    const open = await Promise.all([...this.documents.files.keys()].map((uri) => this.check(uri)));
    const others = vscode.languages
      .getDiagnostics()
      .filter(([uri, found]) => uri.scheme === "file" && found.some(isLive) && !this.documents.files.has(uri.toString()))
      .map(([uri, found]) => ({ uri: uri.toString(), covered: true, diagnostics: diagnosticsOf(found) }));
    // Over the limit, leave out whole files, those with the mildest problems first. A file listed without its problems would look clean.
    const worst = ({ diagnostics }: FileProblems): number => diagnostics[0]?.severity ?? 0;
    let room = maxProblems;
    return [...open, ...others].sort((a, b) => worst(a) - worst(b)).filter(({ diagnostics }) => {
      room -= diagnostics.length;
      return room >= 0;
    });
  }

  private async check(uri: string): Promise<FileProblems> {
    const document = await load(uri);
    if (!document) return { uri, covered: false, diagnostics: [] };
    const published = (): vscode.Diagnostic[] => vscode.languages.getDiagnostics(document.uri).filter(isLive);

    const exact = await typescriptDiagnostics(document);
    if (exact) return { uri, covered: true, diagnostics: diagnosticsOf([...exact, ...published().filter(({ source }) => source !== "ts")]) };

    // A server answers this request only after it has processed the earlier changes.
    await hasSymbols(document);
    const changed = Math.max(this.edited, this.loadedAt(document));
    await until(Math.max(changed + checkMs, this.attachedBy(document)), () => {
      const last = this.publishedAt.get(document) ?? 0;
      return last >= changed && Date.now() - last >= quietMs;
    });
    // Symbols alone do not prove that the file is checked, because their server may check nothing. Nor do mild problems alone,
    // which may come from a spelling checker.
    const checked = vscode.languages
      .getDiagnostics()
      .some(([other, found]) => other.toString() === document.uri.toString() && (found.length === 0 || found.some(isLive)));
    const covered = checked && (published().some(({ severity }) => severity === vscode.DiagnosticSeverity.Error) || (await hasSymbols(document)));
    return { uri, covered, diagnostics: diagnosticsOf(published()) };
  }

  private async lookUp({ kind, uri, position, query }: LookupQuestion): Promise<Lookup> {
    const answer: Lookup = { covered: false, locations: [], hover: "" };
    if (kind === "symbols") {
      const found = await vscode.commands.executeCommand<vscode.SymbolInformation[]>("vscode.executeWorkspaceSymbolProvider", query);
      const symbols = found.slice(0, maxLocations).map(({ name, kind, containerName, location }) => ({ name, kind: kind + 1, containerName, location: toLocation(location) }));
      return { ...answer, covered: symbols.length > 0, symbols };
    }
    const document = uri === undefined ? undefined : await load(uri);
    if (!document) return answer;
    const at = new vscode.Position(position.line, position.character);
    const ask = <R>(command: string): Thenable<R[]> => vscode.commands.executeCommand<R[]>(command, document.uri, at);
    await until(this.attachedBy(document), async () => {
      const attached = await hasSymbols(document);
      if (kind === "hover") {
        answer.hover = hoverText(await ask("vscode.executeHoverProvider"));
      } else if (kind === "outline") {
        const found = await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>("vscode.executeDocumentSymbolProvider", document.uri);
        answer.symbols = (found ?? []).map(toSymbol);
      } else {
        const command = `vscode.execute${{ definition: "Definition", references: "Reference", implementations: "Implementation" }[kind]}Provider`;
        answer.locations = (await ask<vscode.Location | vscode.LocationLink>(command)).slice(0, maxLocations).map(toLocation);
      }
      answer.covered = attached || answer.locations.length > 0 || answer.hover !== "";
      return answer.covered;
    });
    return answer;
  }

  private loadedAt(document: vscode.TextDocument): number {
    return this.loaded.get(document) ?? this.started;
  }

  private attachedBy(document: vscode.TextDocument): number {
    return document.languageId === "plaintext" ? 0 : this.loadedAt(document) + attachMs;
  }
}

/**
 * Loads a file without showing it. Returns undefined if the file is not text. An agent may have just written the file, so this
 * waits until VS Code has the text that is on disk.
 */
async function load(uri: string): Promise<vscode.TextDocument | undefined> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri)).then(undefined, () => undefined);
  if (!document || document.isDirty) return document;
  // Compare only the ASCII characters, so that the file's encoding and line endings make no difference.
  const gist = (text: string): string => text.replace(/[^\t\n -~]+/g, "");
  const saved = await readFile(document.uri.fsPath, "latin1").then(gist, () => undefined);
  await until(Date.now() + checkMs, () => saved === undefined || document.isDirty || gist(document.getText()) === saved);
  return document;
}

/** Polls until the condition holds or the deadline has passed. It tests the condition at least once. */
async function until(deadline: number, holds: () => boolean | Promise<boolean>): Promise<void> {
  while (!(await holds()) && Date.now() < deadline) await pause(pollMs);
}

async function hasSymbols({ uri }: vscode.TextDocument): Promise<boolean> {
  return vscode.commands.executeCommand<unknown[] | undefined>("vscode.executeDocumentSymbolProvider", uri).then(
    (symbols) => !!symbols?.length,
    () => false,
  );
}

function toSymbol({ name, kind, range, selectionRange, children }: vscode.DocumentSymbol): LookupSymbol {
  return { name, kind: kind + 1, range: toRange(range), selectionRange: toRange(selectionRange), children: children.map(toSymbol) };
}

function toLocation(found: vscode.Location | vscode.LocationLink): Location {
  const [uri, range] = "uri" in found ? [found.uri, found.range] : [found.targetUri, found.targetSelectionRange ?? found.targetRange];
  return { uri: uri.toString(), range: toRange(range) };
}

function hoverText(hovers: vscode.Hover[]): string {
  const parts = hovers.flatMap<string | { value: string }>(({ contents }) => contents).map((part) => (typeof part === "string" ? part : part.value).trim());
  return shorten(parts.filter(Boolean).join("\n\n"), maxHover);
}
