// pi's `/bouncer`. It runs `bouncer status` or `bouncer explain`, and so can change nothing.

import { execFile } from "node:child_process";
import { dirname } from "node:path";

const CLI = "from bouncer.console.cli import main; main()";
const USAGE = "Use /bouncer, or /bouncer explain COMMAND.";
const OPTION = /^(?:(--(?:cwd|agent|profile|id))[ =]+(\S+)|(--[a-z-]+))\s*/;
const FILE_CALL = /^(read|write|delete|search)\s+(.+)/s;

export function registerCommand(pi, setup, modeName) {
  pi.registerCommand("bouncer", {
    description: "Show bouncer's status, or `explain COMMAND` without running it",
    handler: async (text, ctx) => {
      const [, verb, rest] = /^(\S*)\s*(.*)/s.exec(text.trim());
      let output = USAGE;
      if (verb === "explain" && rest) {
        output = await run(setup, ["explain", "--agent", "pi", ...explainArguments(rest)], ctx.cwd);
      } else if (verb === "" || verb === "status") {
        output = `${await run(setup, ["status"], ctx.cwd)}\nThis session's mode: ${modeName()}`;
      }
      if (ctx.hasUI) ctx.ui.notify(output, "info");
      else console.log(output);
    },
  });
}

/** Options come first. The command is all the rest, as typed, so it needs no quotes. */
function explainArguments(text) {
  const option = OPTION.exec(text);
  if (option) {
    return [...option.slice(1).filter(Boolean), ...explainArguments(text.slice(option[0].length))];
  }
  return text ? ["--", ...(FILE_CALL.exec(text)?.slice(1) ?? [text])] : [];
}

function run({ python, data, config }, args, cwd) {
  // The folders that the hook was installed with count, whatever pi's environment says.
  const folders =
    data === config
      ? { BOUNCER_HOME: data }
      : { BOUNCER_HOME: "", XDG_STATE_HOME: dirname(data), XDG_CONFIG_HOME: dirname(config) };
  const options = { cwd, env: { ...process.env, ...folders } };
  return new Promise((resolve) => {
    const onExit = (error, stdout, stderr) => resolve((stdout + stderr).trim() || error?.message);
    execFile(python, ["-P", "-c", CLI, ...args], options, onExit).stdin.end();
  });
}
