// Loads the installed pi extension. For each line `CLIENTS CALLS COMMAND` on stdin, that many
// sessions at once each make that many calls, and it prints the seconds that all took. `#N` in
// the command becomes the number of the call.

import { createInterface } from "node:readline";

const handlers = {};
const { default: extension } = await import(process.argv[2]);
await extension({ on: (name, handler) => (handlers[name] = handler), registerCommand() {} });
let callsMade = 0;

async function session(number, calls, command) {
  const ctx = {
    cwd: process.cwd(),
    hasUI: false,
    sessionManager: { getSessionId: () => `bench-${number}`, getSessionFile: () => undefined },
  };
  for (let made = 0; made < calls; made++) {
    // One call in ten is denied, with a reason that shows whose answer it is.
    const toolCallId = `call-${++callsMade}`;
    const isDenied = calls > 1 && made % 10 === 9;
    const input = { command: isDenied ? `sudo ${toolCallId}.` : command.replace("#N", `#${callsMade}`) };
    const block = await handlers.tool_call({ toolName: "bash", toolCallId, input }, ctx);
    if (isDenied ? !block?.reason.includes(input.command) : block) {
      throw new Error(`${input.command}: ${block?.reason}`);
    }
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  const [, clients, calls, command] = line.match(/^(\d+) (\d+) (.*)$/);
  const start = performance.now();
  await Promise.all(Array.from({ length: +clients }, (_, n) => session(n, +calls, command)));
  console.log((performance.now() - start) / 1000);
}
