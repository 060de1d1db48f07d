// The OpenCode plugin: forwards its events to the gate, and acts on the replies.

import { ASK_DEADLINE, Client, NOTICE_DEADLINE, faultReason } from "../pipe/client.mjs";

export function guard({ client: opencode, directory }, setup) {
  const client = new Client(setup);
  const sessions = new Map();
  const running = new Map(); // by call id: what a permission prompt or a failure is about
  const prompts = new Map(); // by permission id: withdraws the mirrored prompt
  const isHeadless = process.argv.includes("run");
  let mcpServers = [];

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { id, turn: new AbortController(), notes: [] });
    return sessions.get(id);
  }

  const rootOf = (own) => (own.parentID ? rootOf(session(own.parentID)) : own);

  async function submit(name, event, sessionID, options) {
    const own = session(sessionID);
    const ctx = {
      cwd: directory,
      session: rootOf(own).id,
      subagent: own.parentID && (own.agent ?? "subagent"),
      subagentId: own.parentID && own.id,
      provider: own.model?.providerID,
      model: own.model?.modelID,
      isHeadless,
      isPlanning: rootOf(own).mode === "plan",
      mcpServers,
    };
    return JSON.parse(await client.submit(name, { event, ctx }, options));
  }

  /** Everything but a tool call fails open. */
  function notify(name, event, sessionID, options = { deadline: NOTICE_DEADLINE }) {
    return submit(name, event, sessionID, options).catch(() => ({}));
  }

  const stop = (id) => opencode.session.abort({ path: { id: rootOf(session(id)).id } });

  async function tellUser(message) {
    if (isHeadless) console.error(message);
    else await opencode.tui.showToast({ body: { title: "bouncer", message, variant: "warning" } });
  }

  /** A write would still run if its handler returned after an interrupt, so none may. */
  function endTurn(own) {
    own.turn.abort(new Error("the turn was interrupted"));
    own.turn = new AbortController();
  }

  async function mirror({ id, sessionID, permission, metadata, tool }) {
    const call = running.get(tool?.callID) ?? { tool: permission, args: metadata };
    prompts.set(id, new AbortController());
    const signal = AbortSignal.any([prompts.get(id).signal, session(sessionID).turn.signal]);
    const options = { deadline: ASK_DEADLINE, signal };
    const { decision, approves } = await notify("permission.asked", call, sessionID, options);
    prompts.delete(id);
    if (!approves && decision !== "block" && decision !== "stop") return;
    await opencode.postSessionIdPermissionsPermissionId({
      path: { id: sessionID, permissionID: id },
      body: { response: approves ? "once" : "reject" },
    });
    if (decision === "stop") await stop(sessionID);
  }

  /** A resumed session is not created again, and it may be a subagent's. */
  async function recall(own) {
    const { data } = await opencode.session.get({ path: { id: own.id } }).catch(() => ({}));
    Object.assign(own, { parentID: data?.parentID, agent: data?.agent });
  }

  const onEvent = {
    "session.created": ({ info: { id, parentID, agent } }) => {
      const own = Object.assign(session(id), { parentID, agent });
      own.started = notify("session.created", {}, id).then(({ note }) => own.notes.push(note));
    },
    "session.deleted": async ({ info: { id } }) => {
      await notify("session.deleted", {}, id);
      sessions.delete(id);
    },
    "session.error": ({ sessionID, error }) => {
      session(sessionID).error = `${error?.data?.statusCode ?? ""} ${error?.data?.message ?? ""}`;
      endTurn(session(sessionID));
    },
    "session.idle": async ({ sessionID }) => {
      const own = session(sessionID);
      const ending = { content: own.answer, error: own.error };
      own.answer = own.error = undefined;
      endTurn(own);
      const { footer } = await notify("session.idle", ending, sessionID);
      if (footer && !isHeadless) await tellUser(footer);
    },
    // A tool that throws fires no after-tool hook.
    "message.part.updated": async ({ part: { callID, sessionID, state } }) => {
      const call = running.get(callID);
      if (!call || state?.status !== "error") return;
      running.delete(callID);
      const failure = { ...call, content: state.error, hasFailed: true };
      session(sessionID).notes.push((await notify("tool.execute.after", failure, sessionID)).note);
    },
    "permission.asked": (asked) => void (isHeadless || mirror(asked).catch(() => {})),
    "permission.replied": ({ requestID }) => prompts.get(requestID)?.abort(),
  };

  /** Notes that had nothing to travel with go out with the next result or prompt. */
  const takeNotes = (own, note) => [...own.notes.splice(0), note].filter(Boolean).join("\n\n");

  return {
    config: async ({ mcp }) => {
      mcpServers = Object.keys(mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
    },

    event: async ({ event }) => onEvent[event.type]?.(event.properties),

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      session(sessionID).answer = text;
    },

    "chat.message": async ({ sessionID }, { message, parts }) => {
      const own = Object.assign(session(sessionID), { model: message.model, mode: message.agent });
      own.started ??= recall(own);
      await own.started;
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const reply = await notify("chat.message", { content: typed }, sessionID);
      const { decision, reason, note, footer } = reply;
      if (footer && !isHeadless) await tellUser(footer);
      if (decision === "block") {
        await tellUser(reason); // OpenCode hides the error's own words
        throw new Error(reason);
      }
      const text = typed.length ? takeNotes(own, note) : "";
      if (text) parts.push({ ...typed.at(-1), id: `${parts.at(-1).id}n`, text, synthetic: true });
    },

    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const call = { tool, callID, args };
      const { signal } = session(sessionID).turn;
      const options = { deadline: ASK_DEADLINE, signal };
      let reply;
      try {
        reply = await submit("tool.execute.before", call, sessionID, options);
        signal.throwIfAborted();
      } catch (error) {
        throw new Error(faultReason(error));
      }
      if (reply.decision === "stop") await stop(sessionID);
      if (reply.decision !== "pass") throw new Error(reply.reason);
      Object.assign(args, reply.arguments);
      running.set(callID, call);
    },

    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      running.delete(callID);
      if (!result) return;
      const content = result.output ?? result.content?.filter((part) => part.type === "text");
      const finished = { tool, callID, args, content, hasFailed: Boolean(result.metadata?.exit) };
      const { note } = await notify("tool.execute.after", finished, sessionID);
      const text = takeNotes(session(sessionID), note);
      if (text && result.content) result.content.push({ type: "text", text });
      else if (text) result.output += `\n\n${text}`;
    },
  };
}
