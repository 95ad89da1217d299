import * as vscode from "vscode";
import type { ActionID, ActParams, Notice, Question, Step, Subject } from "../api.gen";
import type { Context } from "../context";
import { Questions } from "../questions";
import { plain } from "../text";

const briefNoticeMs = 5000;

/** The steps that show something. Each has a handler in another file. */
type ShowSteps = { [K in Exclude<keyof Step, "ask" | "progress" | "notice">]-?: NonNullable<Step[K]> };

/** Adds what only the editor knows to an action's parameters, or does what must come before the action. */
type Preparation = (params: ActParams) => unknown;

/** What this file reads of package.json. */
interface Contributions {
  commands: { command: string; action?: ActionID }[];
  menus: Record<"view/item/context" | "view/title", { command?: string }[]>;
}

/** A row or a comment, which VS Code passes to the commands in its menus. */
export interface MenuTarget {
  subjectFor(action: ActionID): Subject | undefined;
}

/** Runs the daemon's actions: it carries out each step in order, and sends back the answers to questions. */
export class Actions {
  private readonly handlers = new Map<string, (value: never) => unknown>();
  private readonly preparations: Preparation[] = [];

  /** Registers every command that names an `action` in package.json. */
  constructor(private readonly context: Context) {
    const { commands, menus } = (context.extension.extension.packageJSON as { contributes: Contributions }).contributes;
    for (const { command, action } of commands) {
      if (!action) continue;
      const isIn = (menu: keyof typeof menus): boolean => menus[menu].some((item) => item.command === command);
      const needsRow = isIn("view/item/context") && !isIn("view/title");
      context.command(command, (...from: (Partial<MenuTarget> | undefined)[]) => {
        // VS Code passes undefined for a row that has gone or is being redrawn. Without the row's subject, the action would act
        // on something else, such as the file in front.
        if (needsRow && from.length > 0 && from[0] === undefined) throw new Error("The list changed as you clicked, so nothing was done. Try again.");
        return this.run({ action, subject: from[0]?.subjectFor?.(action) });
      });
    }
    this.on("copy", (text) => vscode.env.clipboard.writeText(text));
  }

  /** Sets the handler of one kind of step. */
  on<K extends keyof ShowSteps>(kind: K, handler: (value: ShowSteps[K]) => unknown): void {
    this.handlers.set(kind, handler);
  }

  /** Adds a function that is called before every action. */
  prepare(preparation: Preparation): void {
    this.preparations.push(preparation);
  }

  /** Runs an action to its end, and tells the user why if it fails. */
  run(params: ActParams): Promise<void> {
    return this.context.attempt(async () => {
      await Promise.all(this.preparations.map(async (prepare) => await prepare(params)));
      await this.takeSteps(params);
    });
  }

  /** Shows a notice, and runs the action of the button that the user presses. */
  async notify({ text, warning, brief, offers = [] }: Notice): Promise<void> {
    if (brief) {
      vscode.window.setStatusBarMessage(plain(text), briefNoticeMs);
      return;
    }
    const buttons = offers.map(({ label, action, subject }) => ({ title: label, action, subject }));
    const pressed = await (warning ? vscode.window.showWarningMessage(plain(text), ...buttons) : vscode.window.showInformationMessage(plain(text), ...buttons));
    if (pressed) await this.run({ action: pressed.action, subject: pressed.subject });
  }

  private async takeSteps(params: ActParams): Promise<void> {
    const { daemon } = this.context;
    const questions = new Questions();
    const call = new vscode.CancellationTokenSource();
    let endProgress: (() => void) | undefined;

    const answer = async (question: Question): Promise<void> => {
      const value = await questions.ask(question);
      if (!call.token.isCancellationRequested) await daemon.call("thole/view/reply", { question: question.id, value, cancel: value === undefined });
    };
    const take = async ({ ask, progress, notice, ...shown }: Step): Promise<void> => {
      endProgress?.();
      if (ask) return answer(ask);
      if (progress) {
        const ended = new Promise<void>((resolve) => (endProgress = resolve));
        void vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: plain(progress) }, () => ended);
        return;
      }
      questions.close();
      if (notice) void this.notify(notice);
      for (const [kind, value] of Object.entries(shown)) await this.handlers.get(kind)?.(value as never);
    };

    let steps = Promise.resolve();
    const enqueue = (step: Step): void => {
      steps = steps.then(() => take(step));
      steps.catch(() => call.cancel());
    };
    try {
      await daemon.stream("thole/view/act", params, enqueue, call.token);
      questions.finish();
    } finally {
      call.cancel();
      questions.close();
      // A failed step cancels the call. Throw the step's error, and not the cancellation's.
      await steps.finally(() => endProgress?.());
    }
  }
}
