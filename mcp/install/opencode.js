// Written by `thole install opencode`. It tells Thole when opencode works, finishes or asks, and passes on the user's
// answers. opencode 1 calls `server`, and opencode 2 calls `setup`.
import { spawn, spawnSync } from "node:child_process";

/* global THOLE_SETTINGS */
const { program, variable } = THOLE_SETTINGS;

// connect returns what both versions need in order to speak to Thole about the sessions of one directory.
function connect(cwd) {
  const parents = new Map();
  const working = new Set();
  // The calls of tools that are under way, and the hooks that wait for an answer, by their ids.
  const calls = new Map();
  const waiting = new Map();
  const conversationOf = (session) => (parents.has(session) ? conversationOf(parents.get(session)) : session);
  const payload = (session, fields) => JSON.stringify({ session_id: conversationOf(session), ...fields });
  // Waiting keeps the events in order. The command ends within two seconds.
  const report = (event, session, fields) =>
    spawnSync(program, ["hook", "opencode", event], { cwd, input: payload(session, fields), stdio: ["pipe", "ignore", "ignore"], timeout: 3000 });
  const withdraw = (id) => {
    waiting.get(id)?.hook.kill();
    return waiting.delete(id);
  };
  return {
    parents,
    calls,
    conversationOf,
    // A subagent's questions are for the user, but its turns are a part of its parent's.
    begin(session) {
      if (parents.has(session) || working.has(session)) return false;
      working.add(session);
      report("working", session);
      return true;
    },
    end(session, event, fields) {
      for (const [id, request] of waiting) if (request.session === session) withdraw(id);
      for (const [id, call] of calls) if (call.session === session) calls.delete(id);
      if (working.delete(session)) report(event, session, fields);
    },
    // ask offers a request to Thole while opencode's own prompt stays up. reply is called only with a whole answer.
    ask(id, session, question, request, reply) {
      report("needs-input", session, { question });
      const hook = spawn(program, ["hook", "opencode"], { cwd, stdio: ["pipe", "pipe", "ignore"] });
      waiting.set(id, { session, hook });
      let output = "";
      hook.on("error", () => {});
      hook.stdin?.on("error", () => {}).end(payload(session, request));
      hook.stdout?.setEncoding("utf8").on("data", (text) => (output += text));
      hook.on("close", async (code) => {
        try {
          if (code === 0 && output && waiting.has(id)) await reply(JSON.parse(output));
        } catch {
          // The terminal's answer came first, or else its prompt is still there.
        }
      });
    },
    answered(id, session) {
      const conversation = conversationOf(session);
      if (withdraw(id) && ![...waiting.values()].some((other) => conversationOf(other.session) === conversation)) report("answered", session);
    },
    close: () => [...waiting.keys()].forEach(withdraw),
  };
}

const contextOf = (t) => (t ? t.input + t.output + (t.cache?.read ?? 0) + (t.cache?.write ?? 0) : 0) || undefined;

async function server({ directory, client }) {
  const thole = connect(directory);
  // Each session's cost of each message, and its latest message.
  const progress = new Map();
  const progressOf = (session) => progress.get(session) ?? progress.set(session, { costs: new Map() }).get(session);
  const post = (url, body) => client._client.post({ url, body });
  return {
    event: async ({ event: { type, properties: p } }) => {
      const session = p?.sessionID;
      switch (type) {
        case "session.created":
          if (p.info?.parentID) thole.parents.set(p.info.id, p.info.parentID);
          break;
        case "session.status":
          if (p.status?.type === "busy" && thole.begin(session) && !progress.has(session)) {
            // A resumed conversation has already cost something.
            const { costs } = progressOf(session);
            const earlier = await client.session.messages({ path: { id: session } }).catch(() => ({}));
            for (const { info } of earlier.data ?? []) if (!costs.has(info.id)) costs.set(info.id, info.cost ?? 0);
          }
          break;
        case "message.updated":
          if (p.info.role === "assistant" && progress.has(p.info.sessionID)) {
            const latest = progressOf(p.info.sessionID);
            latest.costs.set(p.info.id, p.info.cost ?? 0);
            latest.id = p.info.id;
            latest.context = contextOf(p.info.tokens) ?? latest.context;
          }
          break;
        case "message.part.updated":
          if (p.part.type === "text" && progress.get(p.part.sessionID)?.id === p.part.messageID) progressOf(p.part.sessionID).text = p.part.text;
          break;
        case "session.idle": {
          const latest = progress.get(session);
          const cost = [...(latest?.costs.values() ?? [])].reduce((sum, each) => sum + each, 0);
          thole.end(session, "done", { last_assistant_message: latest?.text, usage: { context_tokens: latest?.context, cost_usd: cost } });
          if (latest) latest.text = undefined;
          break;
        }
        case "permission.asked": {
          const request = { permission: p.permission, patterns: p.patterns, always: p.always, metadata: p.metadata, ...thole.calls.get(p.tool?.callID) };
          thole.ask(p.id, session, `${p.permission} ${p.patterns.join(", ")}`, request, (answer) => post(`/permission/${p.id}/reply`, answer));
          break;
        }
        case "question.asked":
          thole.ask(p.id, session, p.questions[0]?.question, { questions: p.questions }, ({ answers }) =>
            answers ? post(`/question/${p.id}/reply`, { answers }) : post(`/question/${p.id}/reject`),
          );
          break;
        case "permission.replied":
        case "question.replied":
        case "question.rejected":
          thole.answered(p.requestID, session);
      }
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => void thole.calls.set(callID, { session: sessionID, tool, input: args }),
    "tool.execute.after": async ({ callID }) => void thole.calls.delete(callID),
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env[variable] = thole.conversationOf(sessionID);
    },
  };
}

async function setup(ctx) {
  if (!ctx.location || !ctx.event) return; // Version 1 may call this too, without them.
  const { directory } = ctx.location;
  const thole = connect(directory);
  const progress = new Map();
  // One server may work in several directories, and each has its own copy of the plugin.
  const directories = new Map();
  const isHere = async (sessionID) => {
    if (!directories.has(sessionID)) {
      const info = await ctx.session.get({ sessionID });
      directories.set(sessionID, info.location.directory);
      if (info.parentID) thole.parents.set(sessionID, info.parentID);
    }
    return directories.get(sessionID) === directory;
  };
  const handle = async ({ type, data: p }) => {
    const session = p?.sessionID ?? p?.form?.sessionID;
    if (!session || !(await isHere(session))) return;
    const latest = progress.get(session) ?? progress.set(session, { usage: {} }).get(session);
    switch (type) {
      case "session.execution.started":
        latest.last_assistant_message = undefined;
        return thole.begin(session);
      case "session.text.ended":
        latest.last_assistant_message = p.text;
        return;
      case "session.step.ended":
        latest.usage.context_tokens = contextOf(p.tokens);
        return;
      case "session.usage.updated":
        latest.usage.cost_usd = p.cost;
        return;
      case "session.execution.succeeded":
      case "session.execution.failed":
      case "session.execution.interrupted":
        return thole.end(session, "done", latest);
      case "permission.asked": {
        const request = { permission: p.action, patterns: p.resources, always: p.save, metadata: p.metadata, ...thole.calls.get(p.source?.id) };
        return thole.ask(p.id, session, `${p.action} ${p.resources.join(", ")}`, request, ({ reply, message }) =>
          ctx.permission.reply({ sessionID: session, requestID: p.id, decision: reply, message }),
        );
      }
      case "form.created": {
        // A plugin cannot answer a form, so Thole shows it and takes the user to the terminal.
        const questions = p.form.fields.map((f) => ({ question: f.description ?? f.title ?? f.key, header: f.title, options: f.options }));
        return thole.ask(p.form.id, session, questions[0]?.question, { questions, in_terminal: true }, () => {});
      }
      case "permission.replied":
      case "form.replied":
      case "form.cancelled":
        return thole.answered(p.requestID ?? p.id, session);
    }
  };
  await ctx.tool.hook("execute.before", ({ id, sessionID, tool, input }) => void thole.calls.set(id, { session: sessionID, tool, input }));
  await ctx.tool.hook("execute.after", ({ id }) => void thole.calls.delete(id));
  await ctx.shell.hook("create.before", ({ env }) => {
    if (env.OPENCODE_SESSION_ID) env[variable] = thole.conversationOf(env.OPENCODE_SESSION_ID);
  });
  const stop = new AbortController();
  (async () => {
    // One event that cannot be handled, as of a session that has been deleted, must not end the rest.
    for await (const event of ctx.event.subscribe({ signal: stop.signal })) await handle(event).catch(() => {});
  })().catch(() => {});
  return () => {
    stop.abort();
    thole.close();
  };
}

export default { id: "thole", server, setup };
