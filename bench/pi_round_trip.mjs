// Loads the installed pi extension, and for each line on stdin times one `tool_call` through it.

import { createInterface } from "node:readline";

const handlers = {};
const { default: extension } = await import(process.argv[2]);
await extension({ on: (name, handler) => (handlers[name] = handler), registerCommand() {} });
const ctx = {
  cwd: process.cwd(),
  hasUI: false,
  sessionManager: { getSessionId: () => "bench", getSessionFile: () => undefined },
};

for await (const command of createInterface({ input: process.stdin })) {
  const start = performance.now();
  const block = await handlers.tool_call({ toolName: "bash", input: { command } }, ctx);
  if (block) throw new Error(block.reason);
  console.log((performance.now() - start) / 1000);
}
