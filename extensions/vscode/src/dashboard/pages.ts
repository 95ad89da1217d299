import * as vscode from "vscode";
import type { Context } from "../context";
import { messageOf } from "../text";

const scheme = "thole-output";
const followMs = 1000;

/** Gives a page's text, and says whether more may come. */
type Reader = () => Promise<{ text: string; live: boolean }>;

interface Page {
  read: Reader;
  text: string;
  live: boolean;
}

/** Read-only editors for logs and output. One that is in sight and may grow is read again every second, as `tail -f` would. */
export class Pages {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly pages = new Map<string, Page>();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly context: Context) {
    context.own(
      this.changed,
      { dispose: () => clearTimeout(this.timer) },
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        onDidChange: this.changed.event,
        provideTextDocumentContent: ({ query }) => this.pages.get(query)?.text,
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => {
        if (uri.scheme === scheme) this.pages.delete(uri.query);
      }),
      vscode.workspace.onDidChangeTextDocument((change) => {
        if (change.document.uri.scheme === scheme) keepAtEnd(change);
      }),
      vscode.window.onDidChangeVisibleTextEditors(() => this.schedule()),
    );
  }

  /** Shows a page with the cursor at its end. `id` tells it from others of the same title. */
  async show(title: string, id: string, read: Reader): Promise<void> {
    const uri = vscode.Uri.from({ scheme, path: `/${title.replaceAll("/", " ")}.log`, query: id });
    this.pages.set(id, { read, ...(await read()) });
    this.changed.fire(uri);
    toEnd(await vscode.window.showTextDocument(uri));
    this.schedule();
  }

  private following(): [vscode.Uri, Page][] {
    return vscode.window.visibleTextEditors.flatMap(({ document: { uri } }): [vscode.Uri, Page][] => {
      const page = uri.scheme === scheme ? this.pages.get(uri.query) : undefined;
      return page?.live ? [[uri, page]] : [];
    });
  }

  private schedule(): void {
    if (this.following().length > 0) this.timer ??= setTimeout(() => void this.follow(), followMs);
  }

  private async follow(): Promise<void> {
    for (const [uri, page] of this.context.daemon.connection.connected ? this.following() : []) {
      const before = page.text;
      try {
        Object.assign(page, await page.read());
      } catch (error) {
        Object.assign(page, { text: `${before}\nNo longer followed: ${messageOf(error)}\n`, live: false });
      }
      if (page.text !== before) this.changed.fire(uri);
    }
    this.timer = undefined;
    this.schedule();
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
