import * as vscode from "vscode";
import { onHost, type Request } from "./api";
import type { Context } from "./context";
import { ask } from "./keyboard";
import { plain, shorten } from "./text";

const detailsScheme = "thole-request";

/** For this long after a request has gone by itself, the user may still mean that one and not its successor. */
const mistakableMs = 15_000;

type Action = "Approve" | "Deny" | "Always for this project" | "Details";

/** Shows the waiting requests and passes on the user's answers. Nothing here takes the keyboard unasked. */
export class Approvals {
  private readonly item = vscode.window.createStatusBarItem("request", vscode.StatusBarAlignment.Left, 10_000);
  private readonly detailsChanged = new vscode.EventEmitter<vscode.Uri>();
  private waiting: Request[] = [];
  private answeredHere: string | undefined;
  private mistakableUntil = 0;

  constructor(private readonly context: Context) {
    this.item.name = "Thole request";
    this.item.command = "thole.reviewRequest";
    this.item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
    context.own(
      this.item,
      this.detailsChanged,
      vscode.workspace.registerTextDocumentContentProvider(detailsScheme, {
        onDidChange: this.detailsChanged.event,
        provideTextDocumentContent: ({ query }) => detailsPage(this.find(query)),
      }),
      context.daemon.onDidChangeConnection(({ connected }) => {
        if (!connected) this.update([]);
      }),
    );
    context.daemon.on("thole/approvals", ({ requests }) => this.update(requests));
    context.command("thole.approve", () => this.fromPalette("Approve"));
    context.command("thole.deny", () => this.fromPalette("Deny"));
    context.command("thole.reviewRequest", () => this.review());
  }

  private find(id: string): Request | undefined {
    return this.waiting.find((request) => request.id === id);
  }

  private update(requests: Request[]): void {
    const added = requests.filter(({ id }) => !this.find(id));
    const before = this.waiting;
    this.waiting = requests;
    for (const { id } of before) {
      if (!this.find(id) && id !== this.answeredHere) this.mistakableUntil = Date.now() + mistakableMs;
      this.detailsChanged.fire(detailsUri(id));
    }
    for (const request of added) void this.context.attempt(() => this.notify(request));

    const [oldest] = requests;
    if (!oldest) {
      this.item.hide();
      return;
    }
    const more = requests.length > 1 ? ` +${requests.length - 1}` : "";
    this.item.text = `$(shield) ${plain(shorten(oldest.title, 80))}${more}`;
    this.item.tooltip = requests.map(summary).join("\n\n");
    this.item.show();
  }

  private async notify(request: Request): Promise<void> {
    const action = await vscode.window.showWarningMessage<Action>(summary(request), "Approve", "Deny", "Details");
    if (action) await this.act(action, request);
  }

  private async fromPalette(action: "Approve" | "Deny"): Promise<void> {
    const request = await this.choose(`Request to ${action.toLowerCase()}`, Date.now() < this.mistakableUntil);
    if (request) await this.act(action, request);
  }

  private async review(): Promise<void> {
    const request = await this.choose("Request to review", false);
    if (!request) return;
    const lasting: Action[] = request.scope === "confirm" ? [] : ["Always for this project"];
    const actions: Action[] = ["Details", "Approve", ...lasting, "Deny"];
    const items = actions.map((label) => (label === "Details" ? { label, detail: calls(request) } : { label }));
    const choice = await ask(() => vscode.window.showQuickPick(items, { title: plain(heading(request)) }));
    if (choice) await this.act(choice.label, request);
  }

  /** The only waiting request, or the one that the user picks if there are several or `inDoubt` is set. */
  private async choose(placeHolder: string, inDoubt: boolean): Promise<Request | undefined> {
    const { connected, message = "it is still starting" } = this.context.daemon.connection;
    if (!connected) throw new Error(`no request can be answered while the daemon is out of reach: ${message}`);
    if (this.waiting.length === 0) {
      void vscode.window.showInformationMessage("Thole: no request is waiting.");
      return undefined;
    }
    if (this.waiting.length === 1 && !inDoubt) return this.waiting[0];
    const items = this.waiting.map((request) => ({ request, label: plain(heading(request)), detail: calls(request) }));
    return (await ask(() => vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true })))?.request;
  }

  private async act(action: Action, { id }: Request): Promise<void> {
    // An extension cannot take back a notification, so its buttons outlive the request.
    if (!this.find(id)) {
      void vscode.window.showInformationMessage("Thole: that request is no longer waiting, so nothing was answered.");
    } else if (action === "Details") {
      await vscode.window.showTextDocument(detailsUri(id));
    } else {
      const approve = action !== "Deny";
      this.answeredHere = id;
      await this.context.daemon.call("thole/approval/answer", { id, approve, always: action === "Always for this project" });
      vscode.window.setStatusBarMessage(`Request ${approve ? "approved" : "denied"}`, 2000);
    }
  }
}

function heading({ title, host, project, session }: Request): string {
  return `${title} (${onHost(host, project === session ? session : `${project}/${session}`)})`;
}

/** The waiting calls on one line, short enough for a notification, which cuts its text at 1,000 units. */
function calls({ details }: Request): string {
  return plain(shorten(details.join(" · "), 300, "… (the rest is under Details)"));
}

function summary(request: Request): string {
  return [plain(heading(request)), calls(request)].filter(Boolean).join(": ");
}

function detailsUri(id: string): vscode.Uri {
  return vscode.Uri.from({ scheme: detailsScheme, path: "Permission request", query: id });
}

/** Every call in full. Lines are folded, so that no part of a script lies beyond the editor's edge. */
function detailsPage(request: Request | undefined): string {
  if (!request) return "This request is no longer waiting.\n";
  const details = request.details.map((call) => `- ${call.replace(/.{72}(?=.)/gu, "$&\n  ")}`);
  const advice = "Answer from the palette with Thole: Approve permission or Thole: Deny permission.";
  return [heading(request), ...details, advice].join("\n\n") + "\n";
}
