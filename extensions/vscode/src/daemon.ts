import { spawn } from "node:child_process";
import { once } from "node:events";
import { homedir } from "node:os";
import { createInterface } from "node:readline";
import * as vscode from "vscode";
import type { MessageConnection } from "vscode-jsonrpc/node";
import type { Calls } from "./api.gen";
import { findProgram } from "./program";
import type { Connection, Folder, InitializeParams, Notifications, Reports, Requests, Streams } from "./protocol";
import { messageOf, plain } from "./text";

const firstRetryMs = 500;
const lastRetryMs = 30_000;
/** LSP's error code for a cancelled call. When the daemon stops, the calls under way fail with it. */
const requestCancelled = -32800;

/**
 * The connection to the daemon. It goes through a `thole lsp` process, called the bridge. The bridge outlives
 * the daemon, and repeats the latest reports to the next one. If the bridge itself ends, this class starts another.
 */
export class Daemon implements vscode.Disposable {
  private readonly bridged = new vscode.EventEmitter<void>();
  /** Fires when a new bridge is ready. Listeners must send it all their reports again. */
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
  /** The bridge's connection, once the bridge is ready for reports. */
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

  /** Replaces the running bridge with a new one. If that fails, `connection` says why. */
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

  /** Calls the daemon as the user, and starts it if it is down. With a `host`, the call runs on that host. */
  async call<M extends keyof Calls>(
    method: M,
    params: Calls[M]["params"] & { host?: string | undefined },
    token?: vscode.CancellationToken,
  ): Promise<Calls[M]["result"]> {
    const rpc = await this.ready();
    return token ? rpc.sendRequest(method, params, token) : rpc.sendRequest(method, params);
  }

  /** Makes a call that streams, and passes each value to `each` until the call ends or is cancelled. */
  async stream<M extends keyof Streams>(
    method: M,
    params: Calls[M]["params"],
    each: (value: Streams[M]) => void,
    token: vscode.CancellationToken,
  ): Promise<void> {
    const [rpc, { ProgressType, ResponseError }] = await Promise.all([this.ready(), import("vscode-jsonrpc/node")]);
    const partialResultToken = crypto.randomUUID();
    const listener = rpc.onProgress(new ProgressType<Streams[M]>(), partialResultToken, (value) => {
      if (!token.isCancellationRequested) each(value);
    });
    try {
      if (!token.isCancellationRequested) await rpc.sendRequest(method, { ...params, partialResultToken }, token);
    } catch (error) {
      throw error instanceof ResponseError && error.code === requestCancelled ? new Error("the daemon has stopped.") : error;
    } finally {
      listener.dispose();
    }
  }

  /** Adds a listener for a notification, from this bridge and every later one. */
  on<M extends keyof Notifications>(method: M, listener: (params: Notifications[M]) => unknown): void {
    this.listeners.push({ method, listener });
  }

  /** Sets the handler of a request. Call it before `start`. */
  answer<M extends keyof Requests>(
    method: M,
    handler: (params: Requests[M]["params"]) => Promise<Requests[M]["result"]>,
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
    let lastError = "it gave no reason";
    createInterface(child.stderr).on("line", (line) => {
      lastError = line;
      this.log.warn(line);
    });
    const ended = once(child, "close").then(() => {
      throw new Error(`${program} lsp ended: ${lastError}`);
    });
    ended.catch(lost);

    // Import the library here, so that it loads while the bridge starts.
    const { createMessageConnection } = await import("vscode-jsonrpc/node");
    signal.throwIfAborted();
    const rpc = createMessageConnection(child.stdout, child.stdin);
    signal.addEventListener("abort", () => rpc.dispose());
    rpc.onNotification((method, params) => {
      for (const entry of this.listeners) if (entry.method === method) entry.listener(params as never);
    });
    rpc.onNotification("window/showMessage", ({ message }: { message: string }) => void vscode.window.showWarningMessage(plain(message)));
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
    initializationOptions: { plugin: true, views: true, workspace: workspaceFile && name?.replace(/ \([^(]*\)$/, "") },
  };
}

function toFolders(folders: readonly vscode.WorkspaceFolder[]): Folder[] {
  return folders.filter(({ uri }) => uri.scheme === "file").map(({ uri, name }) => ({ uri: uri.toString(), name }));
}
