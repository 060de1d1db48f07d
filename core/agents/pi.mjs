// The pi extension: forwards pi's events to the gate, and acts on its replies.

import { ASK_DEADLINE, Client, NOTICE_DEADLINE, faultReason } from "../pipe/client.mjs";
import { registerCommand } from "./pi_command.mjs";

const FOOTER_REFRESH_MS = 2000;
const MODE_NAMES = { yolo: "YOLO", "local-yolo": "local YOLO" };

export function guard(pi, setup) {
  const client = new Client(setup);
  const state = { mode: "normal", waiting: 0, lastAnswer: undefined };
  const modeName = () => MODE_NAMES[state.mode] ?? state.mode;
  let footerTimer;

  function showFooter(ctx) {
    const waiting = state.waiting ? " · a call is waiting in the console" : "";
    if (ctx.hasUI) ctx.ui.setStatus("bouncer", `bouncer: ${modeName()}${waiting}`);
  }

  async function submit(name, event, ctx, options) {
    const context = {
      cwd: ctx.cwd,
      hasUI: ctx.hasUI,
      sessionId: ctx.sessionManager.getSessionId(),
      sessionFile: ctx.sessionManager.getSessionFile(),
      provider: ctx.model?.provider,
      model: ctx.model?.id,
    };
    const reply = JSON.parse(await client.submit(name, { event, ctx: context }, options));
    state.mode = reply.mode;
    showFooter(ctx);
    return reply;
  }

  /** Everything but a tool call fails open. */
  function notify(name, event, ctx) {
    return submit(name, event, ctx, { deadline: NOTICE_DEADLINE }).catch(() => ({}));
  }

  async function ask(event, ctx) {
    let isWaiting = false;
    const setWaiting = (waiting) => {
      state.waiting += waiting - isWaiting;
      isWaiting = waiting;
      showFooter(ctx);
    };
    const options = { deadline: ASK_DEADLINE, signal: ctx.signal, onWait: () => setWaiting(true) };
    const name = event.toolName;
    const tool = name.startsWith("mcp__") && pi.getAllTools().find((each) => each.name === name);
    try {
      return await submit("tool_call", { ...event, description: tool?.description }, ctx, options);
    } finally {
      setWaiting(false);
    }
  }

  function tellModel(content, deliverAs = "nextTurn") {
    if (content) pi.sendMessage({ customType: "bouncer", content, display: false }, { deliverAs });
  }

  pi.on("tool_call", async (event, ctx) => {
    try {
      const { decision, reason, arguments: rewritten } = await ask(event, ctx);
      if (decision === "stop") ctx.abort();
      const mayRun =
        decision === "pass" ||
        (decision === "ask" &&
          (await ctx.ui.confirm("Allow this call?", reason, { signal: ctx.signal })));
      if (!mayRun) return { block: true, reason };
      Object.assign(event.input, rewritten);
      return undefined;
    } catch (error) {
      return { block: true, reason: faultReason(error) };
    }
  });

  pi.on("tool_result", async (event, ctx) => {
    const { toolName, toolCallId, parentToolCallId, input, isError } = event;
    const content = event.content.filter((part) => part.type === "text");
    const result = { toolName, toolCallId, parentToolCallId, input, isError, content };
    const { note } = await notify("tool_result", result, ctx);
    // A script's own call reports to the script, which the model may never see.
    if (parentToolCallId) return tellModel(note, "steer");
    return note ? { content: [...event.content, { type: "text", text: note }] } : undefined;
  });

  pi.on("input", async ({ text, source, streamingBehavior }, ctx) => {
    const { decision, reason, note, footer } = await notify("input", { text, source }, ctx);
    if (footer && ctx.hasUI) ctx.ui.notify(footer, "warning");
    if (decision !== "block") return tellModel(note, streamingBehavior);
    if (ctx.hasUI) {
      ctx.ui.notify(reason, "warning");
      ctx.ui.setEditorText(text);
    } else {
      console.error(reason);
    }
    return { action: "handled" };
  });

  pi.on("agent_end", ({ messages }) => {
    state.lastAnswer = messages.findLast((message) => message.role === "assistant");
  });

  pi.on("agent_settled", async (_, ctx) => {
    const content = state.lastAnswer?.content.filter((part) => part.type === "text");
    const ending = { content, error: state.lastAnswer?.errorMessage };
    const { footer } = await notify("agent_settled", ending, ctx);
    if (footer && ctx.hasUI) ctx.ui.notify(footer, "warning");
  });

  pi.on("session_start", async (event, ctx) => {
    // The person can change the mode while pi is idle, and a gate that leaves takes it along.
    const refresh = async () => {
      if (client.isGateListening) return notify("heartbeat", {}, ctx);
      state.mode = "normal";
      showFooter(ctx);
    };
    clearInterval(footerTimer);
    if (ctx.hasUI) {
      footerTimer = setInterval(() => refresh().catch(() => {}), FOOTER_REFRESH_MS).unref();
    }
    const start = { ...event, systemPrompt: ctx.getSystemPrompt() };
    tellModel((await notify("session_start", start, ctx)).note);
  });

  pi.on("session_shutdown", async (event, ctx) => {
    clearInterval(footerTimer);
    await notify("session_shutdown", event, ctx);
    client.close();
  });

  registerCommand(pi, setup, modeName);
}
