import * as vscode from "vscode";
import type { PageInput, PageQuestion, Session, Subject } from "./api.gen";
import body from "../webview/browser.html";
import { isCopyKey } from "../webview/copy_key";
import type { FromPane, ToPane } from "../webview/messages";
import type { Context } from "./context";
import type { Daemon } from "./daemon";
import type { Actions } from "./dashboard/actions";
import { escapeHtml, messageOf, plain, shorten } from "./text";

/** The longest paste, in UTF-16 units. It keeps a batch of input below the protocol's limit on a message. */
const maxPaste = 1 << 20;
const noticeMs = 8000;

/**
 * Names a pane's session in calls. It uses the session's directory, which a rename does not change. The webview stores the target
 * across a reload.
 */
export interface Target {
  session: string;
  host: string | undefined;
}

/** An input that waits to be sent. `number` is its place among the webview's inputs. For `copying`, see the "paste" message of `FromPane`. */
interface Queued {
  tab: number;
  event: PageInput;
  number?: number;
  copying?: boolean;
}

/**
 * Shows one session's page in a webview. It asks for the next frame only when the last one has been drawn
 * and the pane is in view, so frames never pile up.
 */
export class BrowserPane {
  focused = false;

  private readonly daemon: Daemon;
  private readonly target: Target;
  private readonly subject: Subject;
  /** The loop that fetches frames. Calling `drawn` lets it fetch the next one. */
  private frames: { stop: vscode.CancellationTokenSource; drawn?: () => void } | undefined;
  private inputs: Queued[] = [];
  private received = 0;
  /** The text that the last copy or cut shortcut copied. */
  private copied = Promise.resolve("");
  private lastQuestion = 0;
  /** The address to try again if the browser does not start. */
  private wanted = "";
  private sending = false;
  private operations = 0;
  private notice = "";
  /** Whether the notice explains why no frames come. */
  private stalled = false;
  private noticeTimer: NodeJS.Timeout | undefined;
  private disposed = false;

  constructor(
    context: Context,
    private readonly actions: Actions,
    readonly panel: vscode.WebviewPanel,
    readonly session: Session,
    private readonly focusChanged: () => void,
  ) {
    this.daemon = context.daemon;
    this.target = { session: session.dir, host: session.host };
    this.subject = { host: session.host, session_id: session.id };
    const connection = this.daemon.onDidChangeConnection(() => this.restart());
    panel.onDidDispose(() => {
      this.disposed = true;
      connection.dispose();
      this.stop();
    });
    panel.onDidChangeViewState(() => {
      if (!panel.visible) this.setFocused(false);
      if (panel.visible !== !!this.frames) this.restart();
    });
    panel.webview.onDidReceiveMessage((message: FromPane) => context.background(this.receive(message)));

    panel.iconPath = vscode.Uri.joinPath(context.extension.extensionUri, "media", "browser.svg");
    const scripts = vscode.Uri.joinPath(context.extension.extensionUri, "dist");
    panel.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [scripts] };
    panel.webview.html = page(panel.webview, scripts, this.target);
  }

  /** Restarts the loop that fetches frames, if it has stopped. */
  resume(): void {
    if (!this.frames) this.restart();
  }

  private async receive(message: FromPane): Promise<void> {
    const { daemon, target } = this;
    switch (message.type) {
      case "ready":
        this.received = 0;
        this.say(this.stalled ? "" : this.notice);
        this.restart();
        return;
      case "drawn":
        return this.frames?.drawn?.();
      case "focus":
        this.setFocused(message.focused);
        return;
      case "input":
        return this.input({ tab: message.tab, event: message.event, number: ++this.received });
      case "paste":
        return this.input({ tab: message.tab, event: { type: "text", text: message.text }, copying: message.copying });
      case "tab":
        return this.operate(daemon.call("thole/browser/tabs", { ...target, action: message.action, id: message.id }));
      case "answer":
        return this.answer();
      case "retry":
        return this.operate(this.retry());
      case "navigate":
        this.wanted = message.url;
        return this.operate(daemon.call("thole/browser/navigate", { ...target, url: message.url }));
      case "step":
        return this.operate(daemon.call(`thole/browser/${message.step}`, target));
      case "resize":
        return this.operate(daemon.call("thole/browser/resize", { ...target, width: message.width, height: message.height }));
      case "dialog":
        return this.operate(daemon.call("thole/browser/dialog", { ...target, accept: message.accept, text: message.text }));
      case "pick":
        return this.operate(this.pick(message.x, message.y));
    }
  }

  private setFocused(focused: boolean): void {
    this.focused = focused;
    this.focusChanged();
  }

  private stop(): void {
    this.frames?.stop.cancel();
    this.frames?.drawn?.();
    this.frames = undefined;
  }

  private restart(): void {
    this.stop();
    if (this.disposed || !this.panel.visible) return;
    // A call would start a daemon that the user has stopped.
    if (!this.daemon.connection.connected) {
      this.say(disconnected, Infinity);
      return;
    }
    if (this.stalled) this.say("");
    const frames = { stop: new vscode.CancellationTokenSource() };
    this.frames = frames;
    this.follow(frames).catch((error: unknown) => {
      if (this.frames !== frames) return;
      this.frames = undefined;
      this.say(firstLine(error), Infinity);
    });
  }

  private async follow(frames: NonNullable<typeof this.frames>): Promise<void> {
    for (let after = 0; this.frames === frames; ) {
      const { image, ...page } = await this.daemon.call("thole/browser/frame", { ...this.target, after }, frames.stop.token);
      if (this.frames !== frames) return;
      this.offer(page.question, after === 0);
      after = page.version;
      const title = plain(`${shorten(page.title ?? page.url ?? "Browser", 30)} · ${this.session.name}`);
      if (this.panel.title !== title) this.panel.title = title;
      await new Promise<void>((resolve) => {
        frames.drawn = resolve;
        this.post({ type: "frame", page, jpeg: image ? new Uint8Array(Buffer.from(image, "base64")) : undefined });
      });
    }
  }

  /** Sends input in order, a batch at a time. Of several mouse moves in a row, only the last is sent. */
  private async input(input: Queued): Promise<void> {
    if (!this.frames) return;
    if (input.event.type === "mousemove" && this.inputs.at(-1)?.event.type === "mousemove") this.inputs.pop();
    this.inputs.push(input);
    if (this.sending) return;
    this.sending = true;
    try {
      for (let first = this.inputs[0]; first; first = this.inputs[0]) await this.sendBatch(first);
    } finally {
      this.sending = false;
      this.inputs = [];
    }
  }

  /** Sends the inputs at the front of the queue that are for the same tab. A text input is always sent in a batch of its own. */
  private async sendBatch(first: Queued): Promise<void> {
    const isText = ({ event }: Queued): boolean => event.type === "text";
    const end = isText(first) ? 1 : this.inputs.findIndex((each) => isText(each) || each.tab !== first.tab);
    const batch = this.inputs.splice(0, end < 0 ? this.inputs.length : end);
    if (first.copying) first.event.text = (await this.copied) || first.event.text;
    if ((first.event.text?.length ?? 0) > maxPaste) {
      this.say(`Nothing was pasted: the limit is ${maxPaste} characters.`);
      return;
    }
    const { may_copy } = await this.daemon.call("thole/browser/input", { ...this.target, tab: first.tab, events: batch.map(({ event }) => event) });
    const inputs = batch.at(-1)?.number ?? 0;
    const copied = may_copy ? this.copy().finally(() => this.post({ type: "settled", inputs })) : Promise.resolve("");
    if (batch.some(({ event }) => isCopyKey(event))) this.copied = copied;
  }

  /** Puts on the clipboard what the last input has copied in the page, and returns it. */
  private async copy(): Promise<string> {
    try {
      const { text } = await this.daemon.call("thole/browser/copied", this.target);
      if (text) await vscode.env.clipboard.writeText(text);
      return text;
    } catch (error) {
      this.say(firstLine(error));
      return "";
    }
  }

  /** Opens the picker for a page's new question, if the user is in this pane. A login question waits until the user clicks its button. */
  private offer(question: PageQuestion | undefined, isFirstFrame: boolean): void {
    const isNew = question && question.id > this.lastQuestion;
    if (isFirstFrame || isNew) this.lastQuestion = question?.id ?? 0;
    if (isNew && !isFirstFrame && this.focused && question.kind !== "login") void this.answer();
  }

  private async answer(): Promise<void> {
    this.say("");
    await this.actions.run({ action: "browser.answer", subject: this.subject });
  }

  /** Starts the browser again, on the address that the user entered, or else on the dev server or a blank tab. */
  private async retry(): Promise<void> {
    const servers = this.wanted ? [] : (await this.daemon.call("thole/server/list", this.target)).servers;
    await this.daemon.call("thole/browser/navigate", { ...this.target, url: this.wanted || (servers.some(({ address }) => address) ? "/" : "about:blank") });
  }

  private async pick(x: number, y: number): Promise<void> {
    const { text } = await this.daemon.call("thole/browser/pick", { ...this.target, x, y });
    await this.actions.run({ action: "send.text", subject: this.subject, remarks: [{ text }], stay: true });
  }

  /** Shows that an operation is under way. If the operation fails, shows the reason. */
  private async operate(operation: Promise<unknown>): Promise<void> {
    this.operations++;
    this.say("");
    const failure = await operation.then(() => undefined, firstLine);
    this.operations--;
    this.say(failure ?? this.notice);
    this.resume();
  }

  private say(notice: string, ms = noticeMs): void {
    this.notice = notice;
    this.stalled = ms === Infinity;
    this.post({ type: "status", busy: this.operations > 0, notice });
    clearTimeout(this.noticeTimer);
    if (notice && ms !== Infinity) this.noticeTimer = setTimeout(() => this.say(""), ms);
  }

  private post(message: ToPane): void {
    if (!this.disposed) void this.panel.webview.postMessage(message);
  }
}

const disconnected = "Thole is not connected. Enter an address, or run Thole: Reconnect.";

/** Only the first line of a failure is for the user. The rest describes the page to an agent. */
function firstLine(error: unknown): string {
  return shorten(messageOf(error).replace(/\n.*/s, ""), 300);
}

function page(webview: vscode.Webview, scripts: vscode.Uri, target: Target): string {
  const nonce = crypto.randomUUID();
  const address = (name: string): string => escapeHtml(webview.asWebviewUri(vscode.Uri.joinPath(scripts, name)).toString());
  return `<!DOCTYPE html>
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'">
    <link rel="stylesheet" nonce="${nonce}" href="${address("browser.css")}">
    <body data-target="${escapeHtml(JSON.stringify(target))}">${body}
    <script type="module" nonce="${nonce}" src="${address("browser.js")}"></script>`;
}
