// Written by `thole install opencode`. It tells Thole when opencode works, finishes or asks, and passes on the user's
// answers and Thole's notes. opencode 1 calls `server`, and opencode 2 calls `setup`.
import { execFile, spawn, spawnSync } from "node:child_process";

/* global THOLE_SETTINGS */
const { program, variable } = THOLE_SETTINGS;

const editTools = new Set(["edit", "multiedit", "write", "patch", "apply_patch"]);

// connect returns what both versions need in order to speak to Thole about the sessions of one directory.
function connect(cwd) {
  const parents = new Map();
  const working = new Set();
  // The prompt of each session whose turn is about to begin.
  const prompts = new Map();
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
  const describe = (tool_use_id, session, tool_name, tool_input) => ({ tool_use_id, tool_name, tool_input, agent_id: parents.has(session) ? session : undefined });
  // consult returns Thole's advice: a context for the model, or a refusal. Without an answer it returns neither.
  const consult = (hook_event_name, session, fields) =>
    new Promise((resolve) => {
      const hook = execFile(program, ["hook", "opencode"], { cwd, timeout: 3000 }, (_, output) => resolve(output));
      hook.stdin?.on("error", () => {}).end(payload(session, { hook_event_name, ...fields }));
    })
      .then(JSON.parse)
      .catch(() => ({}));
  return {
    // noteFor returns the text to add to a prompt, if there is any. A subagent's prompt is not the user's.
    async noteFor(session, prompt) {
      if (parents.has(session)) return undefined;
      prompts.set(session, prompt);
      return (await consult("UserPromptSubmit", session)).context;
    },
    // beforeTool throws to stop the call.
    async beforeTool(id, session, tool, input) {
      const { refusal } = editTools.has(tool) ? await consult("PreToolUse", session, describe(id, session, tool, input)) : {};
      if (refusal) throw new Error(refusal);
      calls.set(id, { session, tool, input });
    },
    // afterTool returns the text to add to the call's result, if there is any. Thole leaves out the errors that an
    // edit's own output already has.
    async afterTool(id, output) {
      const { session, tool, input } = calls.get(id) ?? {};
      calls.delete(id);
      if (!tool) return undefined;
      const said = editTools.has(tool) ? output : undefined;
      return (await consult("PostToolUse", session, { ...describe(id, session, tool, input), said })).context;
    },
    parents,
    calls,
    conversationOf,
    // A subagent's questions are for the user, but its turns are a part of its parent's.
    begin(session) {
      if (parents.has(session) || working.has(session)) return false;
      working.add(session);
      report("working", session, { prompt: prompts.get(session) });
      prompts.delete(session);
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
    "tool.execute.before": ({ tool, sessionID, callID }, { args }) => thole.beforeTool(callID, sessionID, tool, args),
    "tool.execute.after": async ({ callID }, result) => {
      const context = await thole.afterTool(callID, result?.output);
      // The result of an MCP tool has parts in place of an output.
      if (context && Array.isArray(result?.content)) result.content.push({ type: "text", text: context });
      else if (context && result) result.output += `\n\n${context}`;
    },
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const text = await thole.noteFor(sessionID, parts.find((part) => part.type === "text" && !part.synthetic)?.text);
      // Parts are ordered by their ids.
      if (text) parts.push({ id: `${parts.at(-1)?.id ?? `prt_${message.id}`}t`, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    },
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
  await ctx.tool.hook("execute.before", ({ id, sessionID, tool, input }) => thole.beforeTool(id, sessionID, tool, input));
  await ctx.tool.hook("execute.after", async (call) => {
    if (call.status !== "completed") return void thole.calls.delete(call.id);
    const { content = [] } = call.result;
    const text = await thole.afterTool(call.id, typeof content === "string" ? content : content.map((part) => part.text).join("\n"));
    if (!text) return;
    call.result = { ...call.result, content: typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }] };
  });
  await ctx.session.hook("prompt", async ({ sessionID, prompt }) => {
    const note = (await isHere(sessionID).catch(() => false)) && (await thole.noteFor(sessionID, prompt.text));
    if (note) prompt.text += `\n\n${note}`;
  });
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
