import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import type { Question } from "./api.gen";
import { iconOf, textOf } from "./dashboard/rows";
import { holdTrees, keyboardSettled } from "./keyboard";
import { plain } from "./text";

/** How long a picker may take to open on a busy machine. */
const openMs = 3000;
/** How long an answered picker waits for the next question before it closes. */
const nextQuestionMs = 1000;

/** What the user typed in commands that did not finish, by the question's title. It is offered again. */
const unfinished = new Map<string, string>();

type Picker = vscode.InputBox | vscode.QuickPick<vscode.QuickPickItem & { id: string }>;

/**
 * Asks the questions of one command. A picker stays open when it loses the keyboard. It also stays open after it
 * is answered, until the next picker replaces it. Otherwise the release of Enter would reach whatever had the keyboard before.
 */
export class Questions {
  private picker: Picker | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly titles: string[] = [];
  private cancelled = false;

  /** Returns the typed text or the ids of the chosen options, or undefined if the user cancels. */
  async ask(question: Omit<Question, "id">): Promise<string | undefined> {
    clearTimeout(this.timer);
    const isPath = question.kind === "file" || question.kind === "files" || question.kind === "folder";
    const answer = await (question.kind === "confirm" ? this.confirm(question) : isPath ? this.browse(question) : this.show(question));
    this.cancelled = answer === undefined;
    return answer;
  }

  /** Closes the picker. An open question counts as cancelled. */
  close(): void {
    clearTimeout(this.timer);
    this.picker?.dispose();
    this.picker = undefined;
  }

  /** Forgets what was typed, unless the command ended because the user cancelled. */
  finish(): void {
    if (!this.cancelled) for (const title of this.titles) unfinished.delete(title);
  }

  private async confirm({ title, detail = "", options = [] }: Omit<Question, "id">): Promise<string | undefined> {
    this.close();
    const buttons = options.map(({ id, label }) => ({ id, title: label }));
    return (await vscode.window.showWarningMessage(plain(title), { modal: true, detail }, ...buttons))?.id;
  }

  private async browse({ kind, title, value }: Omit<Question, "id">): Promise<string | undefined> {
    this.close();
    await keyboardSettled();
    const chosen = await vscode.window.showOpenDialog({
      title: plain(title),
      canSelectFiles: kind !== "folder",
      canSelectFolders: kind === "folder",
      canSelectMany: kind === "files",
      ...(value && { defaultUri: vscode.Uri.file(value) }),
    });
    // The answer has one path on each line, so a path with a line break would be read as two paths.
    if (chosen?.some(({ fsPath }) => fsPath.includes("\n"))) throw new Error("A path with a line break cannot be chosen.");
    return chosen?.map(({ fsPath }) => fsPath).join("\n");
  }

  private async show(question: Omit<Question, "id">): Promise<string | undefined> {
    if (!this.picker) await keyboardSettled();
    const picker = question.kind === "input" || question.kind === "secret" ? inputBox(question) : quickPick(question);
    Object.assign(picker, { title: plain(question.title), placeholder: question.example, ignoreFocusOut: true });
    this.titles.push(question.title);
    const answer = new Promise<string | undefined>((resolve) => {
      picker.onDidHide(() => resolve(undefined));
      picker.onDidAccept(() => {
        const value = "items" in picker ? picker.selectedItems.map(({ id }) => id).join(",") || undefined : picker.value;
        if (value !== undefined) resolve(value);
      });
    });
    holdTrees(Promise.race([answer, pause(openMs)]));
    picker.show();
    this.close();
    this.picker = picker;

    const value = await answer;
    if (value === undefined) return undefined;
    Object.assign(picker, { busy: true, enabled: false, ignoreFocusOut: false });
    if ("items" in picker) picker.items = [];
    this.timer = setTimeout(() => this.close(), nextQuestionMs);
    return value;
  }
}

function inputBox({ kind, topic, title, value = "", detail }: Omit<Question, "id">): Picker {
  const box = vscode.window.createInputBox();
  box.password = kind === "secret";
  // Do not remember what is typed for a password, or for a web page's field, which has a value of its own.
  const kept = !box.password && topic !== "page";
  box.value = (kept ? unfinished.get(title) : undefined) ?? value;
  box.validationMessage = detail && plain(detail);
  box.onDidChangeValue((typed) => {
    if (kept) unfinished.set(title, typed);
    if (typed !== value) box.validationMessage = undefined;
  });
  return box;
}

function quickPick({ kind, value, options = [] }: Omit<Question, "id">): Picker {
  const items = options.map((row) => ({
    id: row.id,
    label: (row.icon ? `$(${iconOf(row.icon).id}) ` : "") + plain(row.label),
    description: plain([row.description, textOf(row.status)].filter(Boolean).join(" · ")),
    detail: plain(row.tooltip ?? ""),
  }));
  const picker = Object.assign(vscode.window.createQuickPick<(typeof items)[number]>(), { items, canSelectMany: kind === "pick_many", matchOnDescription: true, matchOnDetail: true });
  if (value) picker.activeItems = items.filter(({ id }) => id === value);
  return picker;
}
