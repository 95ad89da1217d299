import type { Agent, Part } from "../api";
import type { Board } from "./board";
import { busy, inform, input, pick, pickHost, pickSession } from "./pick";
import type { Tabs } from "./tabs";

const partNames: Record<Part, string> = { mcp: "MCP server", hooks: "hooks" };

/** The commands that start agents and register Thole with them. */
export class Agents {
  constructor(
    private readonly board: Board,
    tabs: Tabs,
  ) {
    board.command("thole.startAgent", async (about) => {
      const session = await pickSession(board, about, "Session to start an agent in");
      const { agent } = await pickAgent(board, [session.host], "Agent to start");
      if (!agent) return;
      const params = { agent: agent.id, prompt: await askPrompt(agent) };
      await tabs.open(session, await busy(`Starting ${agent.name}`, board.call(session, "thole/agent/start", params)));
    });
    board.command("thole.installMcp", () => this.install("mcp", false));
    board.command("thole.installHooks", () => this.install("hooks", false));
    board.command("thole.uninstallMcp", () => this.install("mcp", true));
    board.command("thole.uninstallHooks", () => this.install("hooks", true));
  }

  private async install(part: Part, remove: boolean): Promise<void> {
    const { board } = this;
    await board.ready();
    const placeHolder = `Agent ${remove ? "to remove" : "that gets"} Thole's ${partNames[part]}${remove ? " from" : ""}`;
    const { agent, host } = await pickAgent(board, board.reachable, placeHolder, { part, remove });
    if (!agent) return;
    const work = board.call({ host }, "thole/agent/install", { agent: agent.id, part, remove });
    inform((await busy(`Setting up ${agent.name}`, work)).message);
  }
}

/**
 * Has the user choose among the agents found on some hosts, and then among the hosts that have that agent.
 * With `optional` they may choose none. With `part` the list says who has that installed, and with `remove` it
 * includes those whose program is gone.
 */
export async function pickAgent(
  board: Board,
  hosts: (string | undefined)[],
  placeHolder: string,
  { optional, part, remove }: { optional?: boolean; part?: Part; remove?: boolean } = {},
): Promise<{ agent: Agent | undefined; host: string | undefined }> {
  const lists = hosts.map(async (host) => {
    const list = board.call({ host }, "thole/agent/list", {});
    // One host's trouble leaves the others to choose from.
    const agents = await (host && hosts.length > 1 ? list.catch(() => []) : list);
    return agents.filter((agent) => agent.found || (remove && part && agent[part])).map((agent) => ({ agent, host }));
  });
  const found = (await busy("Looking for agents", Promise.all(lists))).flat();
  const options = [...new Map(found.map(({ agent }) => [agent.id, agent])).values()].map((agent) => {
    const installs = found.filter((entry) => entry.agent.id === agent.id && entry.agent[part ?? "mcp"]);
    const where = hosts.length > 1 ? ` on ${installs.map(({ host }) => host ?? "this machine").join(", ")}` : "";
    const description = part ? (installs.length > 0 ? `installed${where}` : "") : installs.length > 0 ? "" : "without Thole's tools";
    return { value: agent, icon: "hubot", label: agent.name, description };
  });
  const none = optional ? [{ value: undefined, icon: "circle-slash", label: "No agent" }] : [];
  const agent = await pick<Agent | undefined>(placeHolder, [...options, ...none], "no coding agent was found on your login shell's PATH.");
  const candidates = agent ? found.filter((entry) => entry.agent.id === agent.id).map(({ host }) => host) : hosts;
  // With several hosts the user is always told which one it will be.
  return { agent, host: hosts.length > 1 ? await pickHost(candidates) : hosts[0] };
}

export function askPrompt({ name }: Agent): Promise<string> {
  return input({ prompt: `The first prompt for ${name}, or none`, placeHolder: "What should it do?" });
}
