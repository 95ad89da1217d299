// Every message that the extension exchanges with `thole lsp`. A test holds the names here and in api.ts to
// docs/editor-protocol.md and internal/api.

import type * as api from "./api";

/** The notifications that the extension sends. */
export interface Reports {
  "workspace/didChangeWorkspaceFolders": { event: { added: Folder[]; removed: Folder[] } };
  "textDocument/didOpen": { textDocument: { uri: string; languageId: string; version: number; text: string } };
  "textDocument/didChange": {
    textDocument: { uri: string; version: number };
    contentChanges: { range: Range; text: string }[];
  };
  "textDocument/didClose": { textDocument: { uri: string } };
  "thole/screen": ScreenReport;
  "thole/cursor": CursorReport;
  "thole/diagnostics": { uri: string; diagnostics: Diagnostic[] };
}

/** The notifications that the extension receives. */
export interface Notices {
  "thole/connection": Connection;
  "thole/approvals": { requests: api.Request[] };
  "thole/overview": api.Overview;
  "thole/event": DaemonEvent;
}

/** The requests that the extension answers. */
export interface Questions {
  "thole/show": { params: SharedFile; result: null };
  "thole/focus": { params: api.Session; result: null };
  "thole/ping": { params: None; result: null };
  "thole/unsaved": { params: None; result: { files: UnsavedFile[] } };
  "thole/copy": { params: { uri: string; path: string }; result: null };
  "thole/problems": { params: { uri?: string }; result: { files: FileProblems[] } };
  "thole/lookup": { params: LookupQuestion; result: Lookup };
}

/** The requests that the extension makes. Any of them runs on another host if it is given a `host`. */
export interface Calls {
  "thole/approval/answer": Call<{ id: string; approve: boolean; always: boolean }>;
  "thole/consent/list": InSession<object, { scope: string; session?: string }[] | null>;
  "thole/consent/revoke": InSession<{ scope: string }>;
  "thole/trust/set": Call<{ project: string; trusted: boolean }>;
  "thole/overview/refresh": Call<{ path?: string }>;
  "thole/host/add": Call<{ name: string; target: string }>;
  "thole/host/remove": Call<{ name: string }>;

  "thole/session/list": Call<object>;
  "thole/session/open": InSession<object, api.Session>;
  "thole/session/new": InSession<{ name: string } & api.Launch, api.NewSession>;
  "thole/session/rename": InSession<{ name: string }>;
  "thole/session/close_check": InSession<object, api.CloseCheck>;
  "thole/session/close": InSession<{ force: boolean; fingerprint: string | undefined; keep_worktree: boolean }, api.Ended>;
  "thole/session/closed": Call<object, api.ClosedSession[] | null>;
  "thole/session/restore": Call<{ id: number }, api.Session & { notes?: string[] }>;
  "thole/session/changes": InSession<object, api.Changes>;
  "thole/session/base_text": InSession<{ path: string }, api.FileText>;
  "thole/session/file_text": InSession<{ path: string }, api.FileText>;
  "thole/session/share": InSession<{ path: string; line: number | undefined; note: string | undefined }>;
  "thole/share/list": InSession<object, api.Share[] | null>;

  "thole/pane/list": Call<object, api.Pane[]>;
  "thole/pane/new": InSession<object, api.Pane>;
  "thole/pane/kill": Call<{ pane: number }, api.Ended & { message?: string }>;
  "thole/agent/list": Call<object, api.Agent[]>;
  "thole/agent/install": Call<{ agent: string; part: api.Part; remove: boolean }, { message: string }>;
  "thole/agent/start": InSession<api.Launch, api.Pane>;
  "thole/agent/seen": InSession<object>;
  "thole/agent/tell": InSession<{ kind: api.TellKind; remarks: api.Remark[] }, { pane?: number; text: string }>;

  "thole/server/list": InSession<object, { servers: api.Server[] | null; problems?: string[]; message?: string }>;
  "thole/server/start": InSession<{ name: string }, api.Server>;
  "thole/server/restart": InSession<{ name: string }, api.Server>;
  "thole/server/stop": InSession<{ name: string }>;
  "thole/server/logs": InSession<{ name: string; lines: number }, { text: string; unfinished?: string }>;
  "thole/task/list": InSession<object, { tasks: api.Task[] | null; problems?: api.Finding[] }>;
  "thole/task/run": InSession<{ name: string; wait_seconds: number }, api.RunReport>;
  "thole/run/list": InSession<{ limit: number }, { runs: api.Run[]; next_before?: number }>;
  "thole/run/output": Call<{ id: number; lines: number }, api.RunReport>;
  "thole/run/cancel": Call<{ id: number }>;
  "thole/run/diagnose": Call<{ id: number }, { pane?: number; prompt: string }>;

  "thole/browser/frame": InSession<{ after: number }, api.PageFrame>;
  "thole/browser/input": InSession<{ events: api.PageInput[] }>;
  "thole/browser/pick": InSession<{ x: number; y: number }, { ref: string; text: string }>;
  "thole/browser/navigate": InSession<{ url: string }>;
  "thole/browser/back": InSession<object>;
  "thole/browser/forward": InSession<object>;
  "thole/browser/reload": InSession<object>;
  "thole/browser/resize": InSession<{ width: number; height: number }>;
  "thole/browser/dialog": InSession<{ accept: boolean; text: string }>;
}

interface Call<Params, Result = unknown> {
  params: Params & api.OnHost;
  result: Result;
}

type InSession<Params, Result = unknown> = Call<Params & api.Target, Result>;

type None = Record<string, never>;

export interface InitializeParams {
  processId: number;
  rootUri: null;
  capabilities: None;
  clientInfo: { name: string; version: string };
  workspaceFolders: Folder[];
  initializationOptions: { plugin: true; workspace: string | undefined };
}

export interface Folder {
  uri: string;
  name: string;
}

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface Connection {
  connected: boolean;
  message?: string;
}

export interface ScreenReport {
  time: number;
  active: boolean;
  focus: "code" | "terminal" | "browser" | "none";
  pane?: number;
  browser?: number | undefined;
  host?: string | undefined;
  files: OpenFile[];
  terminals: AttachedTerminal[];
}

export interface UnsavedFile {
  uri: string;
  version: number;
}

export interface OpenFile {
  uri: string;
  unsaved: boolean;
}

export interface AttachedTerminal {
  pane: number;
  host: string | undefined;
  pid: number;
  visible: boolean;
}

export interface CursorReport {
  time: number;
  uri: string;
  position: Position;
  selections?: Range[] | undefined;
  symbol?: EnclosingSymbol | undefined;
}

export interface EnclosingSymbol {
  name: string;
  kind: string;
  start_line: number;
  end_line: number;
}

export interface Diagnostic {
  line: number;
  severity: number;
  message: string;
  source?: string | undefined;
}

export interface FileProblems {
  uri: string;
  covered: boolean;
  diagnostics: Diagnostic[];
}

export interface LookupQuestion {
  kind: "definition" | "references" | "hover";
  uri: string;
  position: Position;
}

export interface Lookup {
  covered: boolean;
  locations: Location[];
  hover: string;
}

export interface Location {
  uri: string;
  range: Range;
}

export interface DaemonEvent {
  type: string;
  time: string;
  session_id?: number;
  pane?: number;
  host?: string;
  data?: unknown;
}

export interface SharedFile {
  uri: string;
  kind: api.Share["kind"];
  line?: number;
  note?: string;
  agent?: string;
  session: string;
}

/** Positions are copied because VS Code's own serialise a range as an array. */
export function toPosition({ line, character }: Position): Position {
  return { line, character };
}

export function toRange({ start, end }: Range): Range {
  return { start: toPosition(start), end: toPosition(end) };
}
