// The pi extension: forwards pi's events to the gate, and acts on its replies.

import { Client } from "../pipe/client.mjs";

const ASK_DEADLINE = 86400;
const NOTICE_DEADLINE = 15;
const FOOTER_REFRESH_MS = 2000;
const NOTICES = ["session_start", "input", "tool_result", "agent_settled", "session_shutdown"];

export function guard(pi, setup) {
  const client = new Client(setup);
  const state = { mode: "normal", waiting: 0 };
  let footerTimer;

  function showFooter(ctx) {
    const mode = state.mode === "yolo" ? "YOLO" : state.mode;
    const waiting = state.waiting ? " · a call is waiting in the console" : "";
    if (ctx.hasUI) ctx.ui.setStatus("bouncer", `bouncer: ${mode}${waiting}`);
  }

  async function submit(name, event, ctx, options) {
    const context = {
      cwd: ctx.cwd,
      hasUI: ctx.hasUI,
      sessionId: ctx.sessionManager.getSessionId(),
      sessionFile: ctx.sessionManager.getSessionFile(),
    };
    const reply = JSON.parse(await client.submit(name, { event, ctx: context }, options));
    state.mode = reply.mode;
    showFooter(ctx);
    return reply;
  }

  /** Everything but a tool call fails open. */
  async function notify(name, event, ctx) {
    await submit(name, event, ctx, { deadline: NOTICE_DEADLINE }).catch(() => {});
  }

  async function ask(event, ctx) {
    let isWaiting = false;
    const setWaiting = (waiting) => {
      state.waiting += waiting - isWaiting;
      isWaiting = waiting;
      showFooter(ctx);
    };
    const options = { deadline: ASK_DEADLINE, signal: ctx.signal, onWait: () => setWaiting(true) };
    try {
      return await submit("tool_call", event, ctx, options);
    } finally {
      setWaiting(false);
    }
  }

  pi.on("tool_call", async (event, ctx) => {
    try {
      const { decision, reason } = await ask(event, ctx);
      if (decision === "pass") return undefined;
      if (decision === "stop") ctx.abort();
      const confirmed =
        decision === "ask" &&
        (await ctx.ui.confirm("Allow this call?", reason, { signal: ctx.signal }));
      return confirmed ? undefined : { block: true, reason };
    } catch (error) {
      const reason =
        `bouncer could not check this call, so it did not run: ${error.message}\n` +
        "Do not work around this. Tell the user.";
      return { block: true, reason };
    }
  });

  for (const name of NOTICES) pi.on(name, (event, ctx) => notify(name, event, ctx));

  // The person can change the mode while pi is idle, and a gate that leaves takes it along.
  pi.on("session_start", (_, ctx) => {
    const refresh = async () => {
      if (client.isGateListening) return notify("heartbeat", {}, ctx);
      state.mode = "normal";
      showFooter(ctx);
    };
    clearInterval(footerTimer);
    if (ctx.hasUI) {
      footerTimer = setInterval(() => refresh().catch(() => {}), FOOTER_REFRESH_MS).unref();
    }
  });

  pi.on("session_shutdown", () => {
    clearInterval(footerTimer);
    client.close();
  });
}
