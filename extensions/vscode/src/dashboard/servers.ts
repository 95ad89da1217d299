import { onHost, type Server, type Session } from "../api";
import { keyOf, type Board } from "./board";
import type { Pages } from "./pages";
import { busy, pickSession, pickUnlessSole } from "./pick";
import { isLive, serverSummary } from "./rows";
import type { Tabs } from "./tabs";
import type { Subject } from "./tree";

const logLines = 2000;

/** The commands on dev servers. */
export class Servers {
  constructor(
    private readonly board: Board,
    private readonly pages: Pages,
    tabs: Tabs,
  ) {
    board.command("thole.startServer", (about) => this.start(about, "start"));
    board.command("thole.restartServer", (about) => this.start(about, "restart"));
    board.command("thole.stopServer", async (about) => {
      const [session, { name }] = await this.choose(about, "Server to stop");
      await busy(`Stopping ${name}`, board.call(session, "thole/server/stop", { name }));
    });
    board.command("thole.serverLog", async (about) => this.showLog(...(await this.choose(about, "Server whose log to show"))));
    board.command("thole.serverTerminal", ({ session, server }) => session && server && tabs.open(session, { id: server.pane, title: server.name, kind: "server" }));
  }

  private async choose(about: Subject, placeHolder: string): Promise<[Session, Server]> {
    const session = await pickSession(this.board, about, "Session of the server");
    if (about.server) return [session, about.server];
    const { servers, problems = [], message } = await this.board.call(session, "thole/server/list", {});
    const options = (servers ?? []).map((value) => ({ value, label: value.name, description: serverSummary(value), detail: value.command }));
    return [session, await pickUnlessSole(placeHolder, options, [...problems, message].join(" "))];
  }

  private async start(about: Subject, verb: "start" | "restart"): Promise<void> {
    const [session, { name }] = await this.choose(about, `Server to ${verb}`);
    try {
      const server = await busy(`Starting ${name}`, this.board.call(session, `thole/server/${verb}`, { name }));
      if (!isLive(server)) throw new Error(`${name} ${serverSummary(server)}. ${server.message ?? ""}`);
    } catch (error) {
      this.board.context.background(this.showLog(session, { name }));
      throw error;
    }
  }

  private showLog(session: Session, { name }: Pick<Server, "name">): Promise<void> {
    return this.pages.show(`${name} in ${onHost(session.host, session.name)}`, `server ${keyOf(session)} ${name}`, async () => {
      const { text, unfinished = "" } = await this.board.call(this.board.get(keyOf(session)), "thole/server/logs", { name, lines: logLines });
      return { text: text + unfinished || `${name} has printed nothing yet.\n`, live: true };
    });
  }
}
