import * as vscode from "vscode";
import type { ErrorsToShow, Run } from "../api.gen";
import type { Context } from "../context";
import { RunProblem } from "../documents";
import { uriOf } from "./folders";

/** Puts one run's errors in the Problems list, until its task runs again. */
export class RunErrors {
  private readonly problems = vscode.languages.createDiagnosticCollection("thole");
  private listed: Run | undefined;

  constructor(context: Context) {
    context.own(this.problems);
    context.command("thole.clearProblems", () => this.problems.clear());
    context.daemon.on("thole/event", ({ type, host, session_id, data }) => {
      if (type !== "run.started" || host || !this.listed) return;
      const { id, task } = data as Run;
      if (session_id === this.listed.session_id && task === this.listed.task && id > this.listed.id) this.problems.clear();
    });
  }

  async show({ title, run, errors }: ErrorsToShow): Promise<void> {
    // The list needs a file for each problem, and errors from another host have no file.
    const entries = errors.filter(({ file }) => file).map(async ({ file, line = 1, column = 1, message = "an error" }) => {
      const problem = new RunProblem(new vscode.Range(line - 1, column - 1, line - 1, column - 1), message);
      problem.source = title;
      return [await uriOf(file), [problem]] as [vscode.Uri, vscode.Diagnostic[]];
    });
    const found = await Promise.all(entries);
    this.listed = run;
    this.problems.clear();
    this.problems.set(found);
  }
}
