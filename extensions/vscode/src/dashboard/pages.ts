import * as vscode from "vscode";
import type { PageChunk, PageToShow } from "../api.gen";
import type { Context } from "../context";
import { messageOf } from "../text";
import { Watch } from "../watch";

const scheme = "thole-output";
/** The shortest time between two redraws of a page. */
const redrawMs = 100;

interface Page extends PageToShow {
  uri: vscode.Uri;
  lines: string[];
  tail: string;
  /** Exists while the page is in sight. */
  watch?: Watch | undefined;
  redraw?: NodeJS.Timeout | undefined;
}

/** Read-only editors for logs, output and the details of requests. The daemon streams a page's text while it is in sight. */
export class Pages {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  /** By id, which is the query of the page's URI. */
  private readonly pages = new Map<string, Page>();

  constructor(private readonly context: Context) {
    context.own(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: ({ query }) => {
          const page = this.pages.get(query);
          return page && page.lines.join("") + page.tail;
        },
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === scheme && !this.pages.get(uri.query)?.watch) this.pages.delete(uri.query);
      }),
      vscode.workspace.onDidChangeTextDocument((change) => {
        const { uri } = change.document;
        if (uri.scheme === scheme && !this.pages.get(uri.query)?.subject.request) keepAtEnd(change);
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.watchVisible()),
    );
  }

  /** Opens a page. The cursor goes to the end of a log or of output, and stays at the start of a request's details. */
  async show(shown: PageToShow): Promise<void> {
    const uri = vscode.Uri.from({ scheme, path: `/${shown.title.replaceAll("/", " ")}.log`, query: shown.id });
    this.pages.get(shown.id)?.watch?.dispose();
    this.pages.set(shown.id, { ...shown, uri, lines: [], tail: "" });
    const editor = await vscode.window.showTextDocument(uri);
    if (!shown.subject.request) toEnd(editor);
    this.watchVisible();
  }

  private watchVisible(): void {
    const visible = new Set(vscode.window.visibleTextEditors.map(({ document }) => document.uri.toString()));
    for (const page of this.pages.values()) {
      if (visible.has(page.uri.toString()) === !!page.watch) continue;
      page.watch?.dispose();
      page.watch = page.watch ? undefined : new Watch(this.context.daemon, (token) => this.follow(page, token));
      page.watch?.restart();
    }
  }

  private async follow(page: Page, token: vscode.CancellationToken): Promise<void> {
    let lines: string[] = [];
    const add = ({ append = "", tail = "", keep }: PageChunk): void => {
      lines = lines.concat(append.match(/[^\n]*\n/g) ?? []).slice(-keep);
      this.update(page, lines, tail);
    };
    try {
      await this.context.daemon.stream("thole/view/page", { subject: page.subject }, add, token);
    } catch (error) {
      if (!token.isCancellationRequested) this.update(page, page.lines, `\nNo longer followed: ${messageOf(error)}\n`);
    }
  }

  private update(page: Page, lines: string[], tail: string): void {
    Object.assign(page, { lines, tail });
    page.redraw ??= setTimeout(() => {
      page.redraw = undefined;
      this.changed.fire(page.uri);
    }, redrawMs);
  }
}

/** Scrolls with new output, unless the user has put the cursor further up. */
function keepAtEnd({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
  const added = contentChanges.reduce((sum, { text, range }) => sum + text.split("\n").length - 1 - (range.end.line - range.start.line), 0);
  for (const editor of vscode.window.visibleTextEditors) {
    const { isEmpty, active } = editor.selection;
    if (editor.document === document && isEmpty && active.line >= document.lineCount - 1 - Math.max(added, 0)) toEnd(editor);
  }
}

function toEnd(editor: vscode.TextEditor): void {
  const { end } = editor.document.lineAt(editor.document.lineCount - 1).range;
  editor.selection = new vscode.Selection(end, end);
  editor.revealRange(editor.selection);
}
