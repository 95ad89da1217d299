import * as path from "node:path";
import * as vscode from "vscode";
import { onHost, type Run, type RunReport, type Session } from "../api";
import { plain } from "../text";
import { keyOf, type Board } from "./board";
import type { Pages } from "./pages";
import { inform, pick, pickSession } from "./pick";
import { hasFailed, runOption, runRows } from "./run-rows";
import type { Tabs } from "./tabs";
import { Tree, type Row, type Subject } from "./tree";

const pageSize = 100;
/** The most that the daemon lists at once. */
const mostRuns = 1000;
const outputLines = 10_000;

/** Tasks, and the Agent runs view with the history of the current session's project. */
export class Runs {
  private readonly tree: Tree;
  private readonly problems = vscode.languages.createDiagnosticCollection("thole");
  /** The run whose errors are in the Problems list. */
  private listed: Run | undefined;
  private project = "";
  /** The name of the session that the runs were asked of. A rename can overtake the call, which then fails. */
  private asked: string | undefined;
  private limit = pageSize;
  /** The runs that the user started here and that have not ended. */
  private readonly awaited = new Set<string>();

  constructor(
    private readonly board: Board,
    private readonly tabs: Tabs,
    private readonly pages: Pages,
  ) {
    const { context } = board;
    this.tree = new Tree(context, "thole.runs", () => this.rows());
    context.own(this.problems, board.onDidChange(() => this.followProject()));
    context.daemon.on("thole/event", ({ type, host, data }) => {
      if (type.startsWith("run.")) this.changed({ ...(data as Run), host });
    });
    board.command("thole.runTask", (about) => this.runTask(about));
    board.command("thole.showRun", async (about) => this.show(await this.choose(about, "Run to show", "no task has been run yet.")));
    board.command("thole.diagnoseRun", async (about) => this.diagnose(await this.choose(about, "Run to diagnose", "no run has failed.", hasFailed)));
    board.command("thole.cancelRun", async (about) => {
      const { host, id } = await this.choose(about, "Run to cancel", "no task is running.", ({ status }) => status === "running");
      await board.call({ host }, "thole/run/cancel", { id });
    });
    board.command("thole.clearProblems", () => this.problems.clear());
    board.command("thole.olderRuns", () => {
      this.limit = Math.min(2 * this.limit, mostRuns);
      this.tree.refresh();
    });
  }

  private followProject(): void {
    const { current } = this.board;
    const project = current ? onHost(current.host, current.project.dir) : "";
    if (project !== this.project) this.limit = pageSize;
    else if (current?.name === this.asked) return;
    this.project = project;
    this.asked = current?.name;
    this.tree.view.description = current ? onHost(current.host, current.project.name) : "";
    this.tree.refresh();
  }

  private async list(session: Session): Promise<{ runs: Run[]; more: boolean }> {
    const { runs, next_before } = await this.board.call(session, "thole/run/list", { limit: this.limit });
    return { runs: runs.map((run) => ({ ...run, host: session.host })), more: !!next_before && this.limit < mostRuns };
  }

  private async rows(): Promise<Row[]> {
    const { current } = this.board;
    const { runs, more } = current ? await this.list(current) : { runs: [], more: false };
    return runRows(runs, more);
  }

  private changed(run: Run): void {
    this.tree.refresh();
    const { listed } = this;
    const again = listed && sessionOf(listed) === sessionOf(run) && listed.task === run.task && run.id > listed.id;
    if (again) this.problems.clear();
    if (run.status !== "running" && this.awaited.delete(keyOf(run))) void this.board.context.attempt(() => this.conclude(run));
  }

  private async choose(about: Subject, placeHolder: string, none: string, fits: (run: Run) => boolean = () => true): Promise<Run> {
    if (about.run) return about.run;
    const { runs } = await this.list(this.board.current ?? (await pickSession(this.board, about, "Session of the run")));
    return pick(placeHolder, runs.filter(fits).map(runOption), none);
  }

  private async runTask(about: Subject): Promise<void> {
    const session = await pickSession(this.board, about, "Session to run a task in");
    const { tasks, problems = [] } = await this.board.call(session, "thole/task/list", {});
    for (const { file, message = "" } of problems) void vscode.window.showWarningMessage(plain(`${file}: ${message}`));
    const options = (tasks ?? []).map(({ name, source, description }) => ({ value: name, label: name, description: source, detail: description }));
    const name = await pick("Task to run", options, `${session.name} has no tasks. They come from package.json, Makefile, justfile, Taskfile, tasks.json and thole.toml.`);
    this.board.select(session);
    // A task that takes longer than a moment gets a terminal, where it can ask things.
    const run = { ...(await this.board.call(session, "thole/task/run", { name, wait_seconds: 1 })), host: session.host };
    this.awaited.add(keyOf(run));
    // Its end may have been announced before it was awaited.
    const now = run.status === "running" ? await this.report(run) : run;
    if (now.status !== "running") this.changed(now);
    else await this.tabs.open(session, { id: now.pane, title: name, kind: "task" });
  }

  private async conclude(run: Run): Promise<void> {
    if (hasFailed(run) && run.status !== "cancelled") {
      await this.show(run);
    } else {
      const choice = await vscode.window.showInformationMessage(plain(`${run.task}: ${run.reason ?? run.status}.`), "Show output");
      if (choice) await this.show(run);
    }
  }

  private async report({ host, id }: Run): Promise<RunReport> {
    return { ...(await this.board.call({ host }, "thole/run/output", { id, lines: outputLines })), host };
  }

  private show(run: Run): Promise<void> {
    return this.pages.show(`${run.task}, run ${keyOf(run)}`, `run ${keyOf(run)}`, async () => {
      const report = await this.report(run);
      this.listProblems(report);
      const result = [runOption(report).description, report.reason, report.note].filter(Boolean).join("\n");
      return { text: `$ ${report.command}\n\n${report.output}\n${result}\n`, live: report.status === "running" };
    });
  }

  /** Another host's paths mean nothing here, so its errors stay in the output. */
  private listProblems(report: RunReport): void {
    const dir = report.host ? undefined : this.board.find(sessionOf(report))?.dir;
    this.listed = report;
    this.problems.clear();
    if (!dir) return;
    this.problems.set(
      (report.errors ?? []).map(({ file, line = 1, column = 1, message = "an error" }) => {
        const problem = new vscode.Diagnostic(new vscode.Range(line - 1, column - 1, line - 1, column - 1), message);
        problem.source = `${report.task}, run ${report.id}`;
        return [this.board.uriOf(path.resolve(dir, file)), [problem]] as const;
      }),
    );
  }

  private async diagnose(run: Run): Promise<void> {
    const { pane, prompt } = await this.board.call({ host: run.host }, "thole/run/diagnose", { id: run.id });
    const session = this.board.find(sessionOf(run));
    if (session) {
      await this.tabs.follow(session, pane, prompt);
    } else {
      await vscode.env.clipboard.writeText(prompt);
      inform("Copied to the clipboard, as the run's session is closed.");
    }
  }
}

function sessionOf({ host, session_id = 0 }: Run): string {
  return keyOf({ host, id: session_id });
}
