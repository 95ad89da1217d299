import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import type { MessageConnection } from "vscode-jsonrpc/node";
import { findProgram } from "./program";
import type { Calls, Connection, Folder, InitializeParams, Notices, Questions, Reports } from "./protocol";
import { messageOf } from "./text";

const firstRetryMs = 500;
const lastRetryMs = 30_000;

/**
 * The daemon, as reached through a `thole lsp` process. That bridge outlives the daemon and replays the
 * reports to the next one; this class starts the bridge again if it ends itself.
 */
export class Daemon implements vscode.Disposable {
  private readonly bridged = new vscode.EventEmitter<void>();
  /** Fires when a new bridge is ready. It knows nothing yet, so report everything. */
  readonly onDidStartBridge = this.bridged.event;

  private readonly changed = new vscode.EventEmitter<Connection>();
  readonly onDidChangeConnection = this.changed.event;
  /** Has no message until the first attempt to connect is over. */
  connection: Connection = { connected: false };

  private readonly listeners: { method: string; listener: (params: never) => void }[] = [];
  private readonly answers = new Map<string, (params: never) => Promise<unknown>>();
  private readonly subscriptions: vscode.Disposable[];

  /** The bridge that is starting or running. */
  private bridge: { ready: Promise<MessageConnection>; stop: AbortController } | undefined;
  /** The bridge's connection, once it takes reports. */
  private rpc: MessageConnection | undefined;
  private retry: NodeJS.Timeout | undefined;
  private retryMs = firstRetryMs;

  constructor(
    private readonly extensionPath: string,
    private readonly log: vscode.LogOutputChannel,
  ) {
    this.on("thole/connection", (connection) => this.setConnection(connection));
    this.subscriptions = [
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("thole.path")) this.start();
      }),
      vscode.workspace.onDidChangeWorkspaceFolders(({ added, removed }) => {
        this.report("workspace/didChangeWorkspaceFolders", {
          event: { added: toFolders(added), removed: toFolders(removed) },
        });
      }),
    ];
  }

  /** The path of the thole program. */
  program(): Promise<string> {
    return findProgram(this.extensionPath);
  }

  /** Starts a bridge in place of the present one. A failure shows in `connection`. */
  start(): void {
    this.stop();
    if (this.connection.connected) this.setConnection({ connected: false, message: "it is reconnecting" });
    this.ready().catch(() => undefined);
  }

  /** Resolves once a bridge runs, starting one if need be. */
  async reach(): Promise<void> {
    await this.ready();
  }

  /** Sends a report. Without a bridge it is dropped: see `onDidStartBridge`. */
  report<M extends keyof Reports>(method: M, params: Reports[M]): void {
    this.rpc?.sendNotification(method, params).catch((error: unknown) => this.log.warn(method, messageOf(error)));
  }

  /** Calls the daemon as the user, and starts it if it is down. */
  async call<M extends keyof Calls>(
    method: M,
    params: Calls[M]["params"],
    token?: vscode.CancellationToken,
  ): Promise<Calls[M]["result"]> {
    const rpc = await this.ready();
    return token ? rpc.sendRequest(method, params, token) : rpc.sendRequest(method, params);
  }

  /** Adds a listener for a notification, from this bridge and every later one. */
  on<M extends keyof Notices>(method: M, listener: (params: Notices[M]) => void): void {
    this.listeners.push({ method, listener });
  }

  /** Sets the handler of a request. Call it before `start`. */
  answer<M extends keyof Questions>(
    method: M,
    handler: (params: Questions[M]["params"]) => Promise<Questions[M]["result"]>,
  ): void {
    this.answers.set(method, handler);
  }

  dispose(): void {
    this.stop();
    vscode.Disposable.from(...this.subscriptions, this.bridged, this.changed).dispose();
  }

  private ready(): Promise<MessageConnection> {
    if (!this.bridge) {
      clearTimeout(this.retry);
      const stop = new AbortController();
      const lost = (error: unknown): void => {
        if (!stop.signal.aborted) this.retryLater(messageOf(error));
      };
      this.bridge = { ready: this.launch(stop.signal, lost), stop };
      this.bridge.ready.catch(lost);
    }
    return this.bridge.ready;
  }

  private async launch(signal: AbortSignal, lost: (error: unknown) => void): Promise<MessageConnection> {
    const program = await this.program();
    signal.throwIfAborted();
    this.log.info(`Starting ${program} lsp`);
    const child = spawn(program, ["lsp"], { cwd: homedir(), signal });
    let lastWords = "it gave no reason";
    createInterface(child.stderr).on("line", (line) => this.log.warn((lastWords = line)));
    const ended = once(child, "close").then(() => {
      throw new Error(`${program} lsp ended: ${lastWords}`);
    });
    ended.catch(lost);

    // The library loads while the bridge starts.
    const { createMessageConnection } = await import("vscode-jsonrpc/node");
    signal.throwIfAborted();
    const rpc = createMessageConnection(child.stdout, child.stdin);
    signal.addEventListener("abort", () => rpc.dispose());
    rpc.onNotification((method, params) => {
      for (const entry of this.listeners) if (entry.method === method) entry.listener(params as never);
    });
    for (const [method, handler] of this.answers) rpc.onRequest(method, (params) => handler(params as never));
    rpc.listen();
    await Promise.race([ended, rpc.sendRequest("initialize", introduction())]);
    await rpc.sendNotification("initialized", {});
    signal.throwIfAborted();

    this.rpc = rpc;
    this.retryMs = firstRetryMs;
    this.bridged.fire();
    this.setConnection({ connected: true });
    return rpc;
  }

  private retryLater(message: string): void {
    this.stop();
    this.setConnection({ connected: false, message });
    this.retry = setTimeout(() => this.start(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, lastRetryMs);
  }

  private stop(): void {
    clearTimeout(this.retry);
    this.bridge?.stop.abort();
    this.bridge = this.rpc = undefined;
  }

  private setConnection(connection: Connection): void {
    if (connection.connected) this.log.info("Connected");
    else if (connection.message !== this.connection.message) this.log.warn(`Not connected: ${connection.message ?? ""}`);
    this.connection = connection;
    this.changed.fire(connection);
  }
}

function introduction(): InitializeParams {
  const { workspaceFile, workspaceFolders = [], name } = vscode.workspace;
  return {
    processId: process.pid,
    rootUri: null,
    capabilities: {},
    clientInfo: { name: vscode.env.appName, version: vscode.version },
    workspaceFolders: toFolders(workspaceFolders),
    // VS Code adds a translated "(Workspace)" to the name of a multi-root workspace.
    initializationOptions: { plugin: true, workspace: workspaceFile && name?.replace(/ \([^(]*\)$/, "") },
  };
}

function toFolders(folders: readonly vscode.WorkspaceFolder[]): Folder[] {
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri, name }) => ({ uri: uri.toString(), name }));
}
