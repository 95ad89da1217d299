// The daemon's own types, as far as the extension reads them. internal/api explains each field.

/** What is on this machine has no host. */
export interface OnHost {
  host?: string | undefined;
}

/** Writes an id or a name as the command line does. */
export function onHost(host: string | undefined, ref: string | number): string {
  return host ? `${host}:${ref}` : String(ref);
}

/** A session, by its name or a path inside it. */
export interface Target extends OnHost {
  session: string;
}

export interface Overview {
  projects: Project[];
  attention: TabRef[];
  busy: number;
  hosts?: Host[];
}

export interface Host {
  name: string;
  target: string;
  online: boolean;
  error?: string;
}

export interface Project extends OnHost {
  name: string;
  dir: string;
  trusted: boolean;
  sessions: Session[];
}

/** Only the overview has the fields from `state` on. */
export interface Session extends OnHost {
  id: number;
  name: string;
  project: Pick<Project, "name" | "dir">;
  kind: "main" | "worktree" | "folder";
  dir: string;
  branch?: string;
  state?: string;
  tabs?: Tab[];
  lines?: { files: number; added: number; removed: number };
  servers?: Server[];
}

export interface NewSession extends Session {
  setup_pane?: number;
  agent_pane?: number;
  notes?: string[];
}

export interface ClosedSession extends Session {
  closed: string;
  expires: string;
}

export interface CloseCheck {
  blockers: string[] | null;
  fingerprint?: string;
  obstacle?: string;
  worktree?: string;
  branch?: string;
}

export interface Tab {
  id?: number | undefined;
  kind: string;
  title: string;
  state: string;
  external?: boolean;
}

export interface TabRef extends OnHost {
  session_id: number;
  pane?: number;
  title: string;
}

export interface Pane extends OnHost {
  id: number;
  session: string;
  kind: string;
  title: string;
  state: string;
  clients: { pid: number }[];
}

export type Part = "mcp" | "hooks";

export interface Agent extends Record<Part, boolean> {
  id: string;
  name: string;
  found: boolean;
}

export interface Launch {
  agent: string | undefined;
  prompt: string | undefined;
}

export type TellKind = "reference" | "diagnostics" | "review" | "text";

export interface Remark {
  path?: string;
  start_line?: number;
  end_line?: number;
  base?: boolean;
  text?: string;
}

export interface Server {
  name: string;
  state: "stopped" | "starting" | "running" | "exited";
  command: string;
  pane?: number;
  ports: number[] | null;
  address?: string;
  exit_code?: number;
  message?: string;
}

export interface Task {
  name: string;
  source: string;
  description?: string;
}

/** The daemon's answers have no `host`: the extension adds it. */
export interface Run extends OnHost {
  id: number;
  task: string;
  status: "running" | "passed" | "failed" | "cancelled" | "refused" | "interrupted";
  exit_code?: number;
  reason?: string;
  started: string;
  seconds: number;
  command: string;
  agent?: string;
  conversation?: string;
  session_id?: number;
  session?: string;
  pane?: number;
}

export interface RunReport extends Run {
  errors?: Finding[];
  output: string;
  note?: string;
}

export interface Finding {
  file: string;
  line?: number;
  column?: number;
  message?: string;
}

export interface Share extends OnHost {
  id: number;
  path: string;
  source: string;
  kind: "text" | "image" | "video" | "audio" | "html" | "pdf" | "other";
  line?: number;
  note?: string;
  agent?: string;
  time: string;
}

export interface Changes {
  base: string;
  files: ChangedFile[];
  omitted?: number;
}

export interface ChangedFile {
  path: string;
  old_path?: string;
  status: "added" | "modified" | "deleted" | "renamed" | "untracked";
  added: number;
  removed: number;
  binary?: boolean;
}

export interface FileText {
  binary?: boolean;
  text: string;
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

export interface Request extends OnHost {
  id: string;
  scope: string;
  agent: string;
  title: string;
  session_id: number;
  session: string;
  project: string;
  details: string[];
}

/** What the end of a pane or a session left running: shared servers, such as tmux. */
export interface Ended {
  left_running?: { name: string; pid: number }[];
}
