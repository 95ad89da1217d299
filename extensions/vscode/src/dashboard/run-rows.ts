// How runs read as rows.

import type { Run } from "../api";
import { count, when } from "../text";
import type { Option } from "./pick";
import type { Icon, Row } from "./tree";

const icons: Record<Run["status"], Icon> = {
  running: ["loading~spin", "progressBar.background"],
  passed: ["pass", "testing.iconPassed"],
  failed: ["error", "testing.iconFailed"],
  cancelled: ["circle-slash", "testing.iconSkipped"],
  refused: ["shield", "list.warningForeground"],
  interrupted: ["debug-disconnect", "list.warningForeground"],
};

/** Whether the daemon would diagnose it. */
export function hasFailed({ status }: Run): boolean {
  return status === "failed" || status === "interrupted" || status === "cancelled";
}

export function runOption(run: Run): Option<Run> {
  const description = `${outcome(run)} · ${run.agent ?? "You"} in ${run.session ?? "a closed session"}`;
  return { value: run, icon: icons[run.status][0], label: run.task, description };
}

/** A row for each conversation, the one with the newest run first. `runs` come newest first. */
export function runRows(runs: Run[], more: boolean): Row[] {
  const conversations = new Map<string, Run[]>();
  for (const run of runs) {
    const key = JSON.stringify([run.host, run.session_id, run.agent, run.conversation]);
    conversations.set(key, [...(conversations.get(key) ?? []), run]);
  }
  const rows = [...conversations].map(([id, own]): Row => {
    const { agent, session, conversation } = own[0] ?? {};
    return {
      id,
      label: agent ?? "You",
      description: [session, count(own.length, "run")].filter(Boolean).join(" · "),
      tooltip: conversation && `Conversation ${conversation}`,
      icon: [agent ? "hubot" : "account"],
      children: own.map(runRow),
    };
  });
  return more ? [...rows, { id: "older", label: "Show older runs", icon: ["ellipsis"], click: "thole.olderRuns" }] : rows;
}

function runRow(run: Run): Row {
  return {
    id: `run ${run.id}`,
    label: run.task,
    description: outcome(run),
    tooltip: [run.command, run.reason].filter(Boolean).join("\n"),
    icon: icons[run.status],
    traits: `run ${hasFailed(run) ? "failed" : run.status}`,
    click: "thole.showRun",
    about: { run },
  };
}

function outcome({ status, exit_code, seconds, started }: Run): string {
  const took = seconds < 60 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`;
  const result = status === "failed" && exit_code ? `failed with ${exit_code}` : status;
  return [result, status === "running" || seconds < 0.1 ? "" : took, when(started)].filter(Boolean).join(" · ");
}
