// The messages of docs/editor-protocol.md. The calls to the daemon are typed in api.gen.ts.

import type * as api from "./api.gen";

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
export interface Notifications {
  "thole/connection": Connection;
  "thole/status": api.View;
  "thole/event": api.Event;
}

/** The requests that the extension answers. */
export interface Requests {
  "thole/show": { params: api.Shown; result: null };
  "thole/focus": { params: api.Session; result: null };
  "thole/ping": { params: None; result: null };
  "thole/unsaved": { params: None; result: { files: UnsavedFile[] } };
  "thole/copy": { params: { uri: string; path: string }; result: null };
  "thole/problems": { params: { uri?: string }; result: { files: FileProblems[] } };
  "thole/lookup": { params: LookupQuestion; result: Lookup };
}

/** What each of these calls streams before its result. */
export interface Streams {
  "thole/view/watch": api.View;
  "thole/view/page": api.PageChunk;
  "thole/view/act": api.Step;
}

type None = Record<string, never>;

export interface InitializeParams {
  processId: number;
  rootUri: null;
  capabilities: None;
  clientInfo: { name: string; version: string };
  workspaceFolders: Folder[];
  initializationOptions: { plugin: true; views: true; workspace: string | undefined };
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
  front?: string | undefined;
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
  /** The text of the older version that the position is in. The daemon maps the position to the file. */
  old_text?: string;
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
  kind: "definition" | "references" | "hover" | "implementations" | "outline" | "symbols";
  uri?: string;
  query?: string;
  position: Position;
}

export interface Lookup {
  covered: boolean;
  locations: Location[];
  hover: string;
  symbols?: LookupSymbol[];
}

/** LSP's SymbolInformation, or its DocumentSymbol. */
export interface LookupSymbol {
  name: string;
  kind: number;
  containerName?: string;
  location?: Location;
  range?: Range;
  selectionRange?: Range;
  children?: LookupSymbol[];
}

export interface Location {
  uri: string;
  range: Range;
}

/** Copies a position into a plain object, because VS Code's own classes write a range as a JSON array. */
export function toPosition({ line, character }: Position): Position {
  return { line, character };
}

export function toRange({ start, end }: Range): Range {
  return { start: toPosition(start), end: toPosition(end) };
}
