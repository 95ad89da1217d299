// How the overview reads as rows.

import { onHost, type ClosedSession, type Host, type Overview, type Project, type Server, type Session, type Tab } from "../api";
import { count, lineCounts, when } from "../text";
import { keyOf } from "./board";
import type { Icon, Row } from "./tree";

const stateIcons: Partial<Record<string, Icon>> = {
  attention: ["bell-dot", "list.warningForeground"],
  busy: ["loading~spin", "progressBar.background"],
};
const stateWords: Partial<Record<string, string>> = { attention: "needs you", busy: "working" };
const tabIcons: Partial<Record<string, string>> = { agent: "hubot", browser: "globe", server: "server-process", setup: "tools", task: "play" };
const serverIcons: Record<Server["state"], Icon> = {
  stopped: ["server-process", "disabledForeground"],
  starting: ["loading~spin", "progressBar.background"],
  running: ["server-process", "testing.iconPassed"],
  exited: ["error", "list.errorForeground"],
};

/** This machine's projects, then each other host with its own, then what can be restored. */
export function overviewRows({ projects, hosts = [] }: Overview, closed: ClosedSession[]): Row[] {
  const on = (name?: string): Row[] => projects.filter(({ host }) => host === name).map(projectRow);
  const rows = [...on(), ...hosts.map((host) => hostRow(host, on(host.name)))];
  if (closed.length === 0) return rows;
  const children = closed.map(closedRow);
  return [...rows, { id: "closed", label: "Closed", description: count(closed.length, "session"), icon: ["archive"], collapsed: true, children }];
}

export function sessionRowId(session: Session): string {
  return `session ${keyOf(session)}`;
}

export function sessionIcon({ state = "idle", kind }: Session): Icon {
  return stateIcons[state] ?? [kind === "worktree" ? "git-branch" : "root-folder"];
}

/** The branch, where the name does not say it, the changed lines and the ports. */
export function sessionSummary({ name, branch, lines, servers = [] }: Session): string {
  const parts = [branch === name ? "" : branch, lines?.files && (lineCounts(lines) || count(lines.files, "file")), ...servers.map(portsOf)];
  return parts.filter(Boolean).join(" · ");
}

export function serverSummary(server: Server): string {
  return portsOf(server) || (server.exit_code === undefined || server.state !== "exited" ? server.state : `exited with ${server.exit_code}`);
}

export function closedSummary({ host, project, closed }: ClosedSession): string {
  return `${onHost(host, project.name)} · ${when(closed)}`;
}

function hostRow(host: Host, children: Row[]): Row {
  return {
    id: `host ${host.name}`,
    label: host.name,
    description: host.online ? "" : "offline",
    tooltip: lines(host.target, host.error),
    icon: host.online ? ["remote"] : ["debug-disconnect", "list.errorForeground"],
    traits: "host",
    about: { host },
    children,
  };
}

function projectRow(project: Project): Row {
  return {
    id: `project ${onHost(project.host, project.dir)}`,
    label: project.name,
    description: project.trusted ? "" : "untrusted",
    tooltip: lines(project.dir, project.trusted ? "Trusted" : "Untrusted: agents cannot run its tasks or servers, and nothing starts by itself."),
    icon: ["repo"],
    traits: project.trusted ? "project trusted" : "project untrusted",
    about: { project },
    children: project.sessions.map(sessionRow),
  };
}

function sessionRow(session: Session): Row {
  const { state = "idle", branch, lines: changed, tabs = [], servers = [] } = session;
  const ownTabs = tabs.filter(({ id }) => !id || !servers.some(({ pane }) => pane === id));
  return {
    id: sessionRowId(session),
    label: session.name,
    description: sessionSummary(session),
    tooltip: lines(session.dir, branch && `On ${branch}`, changed?.files && `${count(changed.files, "file")} changed`),
    icon: sessionIcon(session),
    traits: "session",
    // With many sessions, only those with something going on start unfolded.
    collapsed: state === "idle" && tabs.length === 0,
    about: { session },
    children: [...ownTabs.map((tab, index) => tabRow(session, tab, index)), ...servers.map((server) => serverRow(session, server))],
  };
}

function tabRow(session: Session, tab: Tab, index: number): Row {
  const state = tab.kind === "server" ? "idle" : tab.state;
  return {
    id: `tab ${keyOf(session)} ${tab.id ?? `${tab.kind} ${index}`}`,
    label: tab.title,
    description: [stateWords[state], tab.external && "in another terminal"].filter(Boolean).join(" · "),
    tooltip: lines(tab.title, tab.id && `Pane ${onHost(session.host, tab.id)}`),
    icon: stateIcons[state] ?? [tabIcons[tab.kind] ?? "terminal"],
    traits: tab.id ? "pane" : "",
    click: "thole.openTab",
    about: { session, tab },
  };
}

function serverRow(session: Session, server: Server): Row {
  return {
    id: `server ${keyOf(session)} ${server.name}`,
    label: server.name,
    description: serverSummary(server),
    tooltip: lines(server.command, server.address, server.message),
    icon: serverIcons[server.state],
    traits: `server ${isLive(server) ? "live" : "down"}${server.address ? " listening" : ""}`,
    click: "thole.serverLog",
    about: { session, server },
  };
}

function closedRow(closed: ClosedSession): Row {
  return {
    id: `closed ${keyOf(closed)}`,
    label: closed.name,
    description: closedSummary(closed),
    tooltip: lines(closed.dir, `Can be restored until ${when(closed.expires)}`),
    icon: ["git-branch", "disabledForeground"],
    traits: "closed",
    about: { closed },
  };
}

export function isLive({ state }: Server): boolean {
  return state === "running" || state === "starting";
}

function portsOf({ ports }: Server): string {
  return (ports ?? []).map((port) => `:${port}`).join(" ");
}

function lines(...parts: (string | 0 | undefined)[]): string {
  return parts.filter(Boolean).join("\n");
}
