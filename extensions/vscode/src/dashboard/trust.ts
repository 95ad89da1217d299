import type { Board } from "./board";
import { confirm, inform, pick, pickProject } from "./pick";
import type { Subject } from "./tree";

const scopes: Partial<Record<string, string>> = {
  control: "Rename and close sessions, start and stop servers",
  browser: "Drive the built-in browser",
  evaluate: "Run JavaScript in the page",
  terminal: "Read and type in the session's terminals",
};

/** The commands on what a project's agents may do: trust and consent. */
export class Trust {
  constructor(private readonly board: Board) {
    board.command("thole.trust", (about) => this.set(about, true));
    board.command("thole.distrust", (about) => this.set(about, false));
    board.command("thole.revokeConsent", (about) => this.revoke(about));
  }

  private async set(about: Subject, trusted: boolean): Promise<void> {
    const { host, dir, name } = await pickProject(this.board, about, trusted ? "Project to trust" : "Project to stop trusting");
    const detail = `Agents may then run the tasks and servers of ${dir} and its worktrees, and a new session runs its setup. Risky tasks still ask each time.`;
    if (trusted) await confirm(`Trust ${name}?`, detail, "Trust");
    await this.board.call({ host }, "thole/trust/set", { project: dir, trusted });
    if (!trusted) inform(`${name} is no longer trusted.`);
  }

  private async revoke(about: Subject): Promise<void> {
    const { host, dir, name } = await pickProject(this.board, about, "Project whose consent to see");
    const place = this.board.sessions.find((session) => session.host === host && session.project.dir === dir) ?? { host, dir };
    const consents = (await this.board.call(place, "thole/consent/list", {})) ?? [];
    const options = [...new Set(consents.map(({ scope }) => scope))].map((scope) => {
      const holders = consents.filter((consent) => consent.scope === scope).map(({ session }) => (session ? `in ${session}` : "always"));
      return { value: scope, icon: "shield", label: scope, description: holders.join(", "), detail: scopes[scope] };
    });
    const scope = await pick("Consent to revoke, in all the project's sessions", options, `agents in ${name} have no consent, so they ask first.`);
    await this.board.call(place, "thole/consent/revoke", { scope });
    inform(`Agents in ${name} have to ask for ${scope} again.`);
  }
}
