// Written by `thole install opencode`. It tells Thole when opencode works, finishes or asks.
import { spawnSync } from "node:child_process";

/* global THOLE_SETTINGS */
const { program, events, variable } = THOLE_SETTINGS;

export const Thole = async ({ directory }) => {
  const parents = new Map();
  const working = new Set();
  const conversationOf = (session) => (parents.has(session) ? conversationOf(parents.get(session)) : session);
  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info?.parentID) parents.set(properties.info.id, properties.info.parentID);
      const event = events[type] ?? events[`${type}:${properties?.status?.type}`];
      const session = properties?.sessionID;
      // A subagent's questions are for the user; its turns are a part of its parent's.
      if (!event || (type.startsWith("session.") && parents.has(session))) return;
      if (event === "working" && working.has(session)) return;
      if (event === "working") working.add(session);
      if (event === "done" && !working.delete(session)) return;
      // Waiting keeps the events in order. The command ends within a second.
      spawnSync(program, ["notify", "--agent", "opencode", "--event", event], {
        cwd: directory,
        input: JSON.stringify({ session_id: conversationOf(session) }),
        stdio: ["pipe", "ignore", "ignore"],
        timeout: 3000,
      });
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env[variable] = conversationOf(sessionID);
    },
  };
};
