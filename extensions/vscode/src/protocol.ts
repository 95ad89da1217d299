// Every message that the extension exchanges with `thole lsp`. A test holds the names here to
// docs/editor-protocol.md and internal/api.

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
  "thole/approvals": { requests: Request[] };
  "thole/event": DaemonEvent;
}

/** The requests that the extension answers. */
export interface Questions {
  "thole/show": { params: SharedFile; result: null };
  "thole/ping": { params: None; result: null };
  "thole/problems": { params: { uri?: string }; result: { files: FileProblems[] } };
  "thole/lookup": { params: LookupQuestion; result: Lookup };
}

/** The requests that the extension makes. */
export interface Calls {
  "thole/approval/answer": { params: { id: string; approve: boolean; always: boolean }; result: Request };
  "thole/pane/list": { params: None; result: Pane[] };
  "thole/pane/new": { params: { session: string }; result: Pane };
  "thole/session/open": { params: Target; result: Session };
  "thole/agent/tell": { params: Target & { kind: TellKind; remarks: Remark[] }; result: { pane?: number; text: string } };
  "thole/browser/frame": { params: Target & { after: number }; result: PageFrame };
  "thole/browser/input": { params: Target & { events: PageInput[] }; result: None };
  "thole/browser/pick": { params: Target & { x: number; y: number }; result: { ref: string; text: string } };
  "thole/browser/navigate": { params: Target & { url: string }; result: unknown };
  "thole/browser/back": { params: Target; result: unknown };
  "thole/browser/forward": { params: Target; result: unknown };
  "thole/browser/reload": { params: Target; result: unknown };
  "thole/browser/resize": { params: Target & { width: number; height: number }; result: unknown };
  "thole/browser/dialog": { params: Target & { accept: boolean; text: string }; result: unknown };
}

type None = Record<string, never>;

/** A session, by its name or a path inside it. */
export interface Target {
  session: string;
  host?: string | undefined;
}

export interface Session {
  id: number;
  name: string;
  dir: string;
  host?: string | undefined;
}

export type TellKind = "reference" | "diagnostics" | "review" | "text";

export interface Remark {
  path?: string;
  start_line?: number;
  end_line?: number;
  base?: boolean;
  text?: string;
}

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
  files: OpenFile[];
  terminals: AttachedTerminal[];
}

export interface OpenFile {
  uri: string;
  unsaved: boolean;
}

export interface AttachedTerminal {
  pane: number;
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

export interface PageFrame {
  version: number;
  url?: string;
  title?: string;
  dialog?: PageDialog;
  image?: string;
  width?: number;
  height?: number;
}

export interface PageDialog {
  type: string;
  message: string;
  default?: string;
}

export interface PageInput {
  type: "mousemove" | "mousedown" | "mouseup" | "wheel" | "keydown" | "keyup" | "text";
  x?: number;
  y?: number;
  button?: number;
  buttons?: number;
  clicks?: number;
  dx?: number;
  dy?: number;
  key?: string;
  code?: string;
  key_code?: number;
  text?: string;
  alt?: boolean;
  ctrl?: boolean;
  meta?: boolean;
  shift?: boolean;
}

export interface Request {
  id: string;
  scope: string;
  agent: string;
  title: string;
  session_id: number;
  session: string;
  project: string;
  details: string[];
}

export interface DaemonEvent {
  type: string;
  time: string;
  session_id?: number;
  pane?: number;
  data?: unknown;
}

export interface SharedFile {
  uri: string;
  kind: "text" | "image" | "video" | "audio" | "html" | "pdf" | "other";
  line?: number;
  note?: string;
  agent: string;
  session: string;
}

export interface Pane {
  id: number;
  session: string;
  title: string;
  state: string;
  clients: { pid: number }[];
}

/** Positions are copied because VS Code's own serialise a range as an array. */
export function toPosition({ line, character }: Position): Position {
  return { line, character };
}

export function toRange({ start, end }: Range): Range {
  return { start: toPosition(start), end: toPosition(end) };
}
