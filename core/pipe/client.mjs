// The pipe's client for agents that load their hooks in-process. It mirrors client.py.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";

import { Replies } from "./replies.mjs";

const VERSION = "1";
const SILENCE_MS = 5000;
const { O_NONBLOCK, O_WRONLY } = fs.constants;

export const ASK_DEADLINE = 86400;
export const NOTICE_DEADLINE = 15;

export const faultReason = (error) =>
  `bouncer could not check this call, so it did not run: ${error.message}\n` +
  "Do not work around this. Tell the user.";

const variables = (names) =>
  names.filter((name) => name in process.env).map((name) => `$${name}=${process.env[name]}`);

const newId = () => randomBytes(16).toString("hex");

export class Client {
  #setup;
  #folder;
  #replies;
  #carried = new Set(["HOME", "TMUX", "TMUX_PANE"]); // and whichever a gate has asked for since

  /** `setup` is {agent, python, data, config}, as `bouncer install` wrote it. */
  constructor(setup) {
    this.#setup = setup;
    this.#folder = `${setup.data}/pipe`;
  }

  /** Resolves to the gate's reply. Rejects with the cause on any fault, or once `signal` aborts. */
  async submit(event, payload, { deadline, signal, onWait }) {
    signal?.throwIfAborted();
    this.#checkFolder();
    const replies = this.#openReplies();
    const id = this.#spool({ event, deadline, payload }, replies.name);
    const onFrame = (kind, body) => {
      if (kind === "need") this.#supply(id, body.split(" "));
      if (kind === "wait") onWait?.();
    };
    try {
      for (let attempt = 0; attempt < 2; attempt++) {
        if (!this.#ring(id)) this.#startGate(); // which finds the call by scanning the folder
        const reply = await this.#listen(replies, id, signal, onFrame);
        if (reply === undefined) continue;
        this.#unspool(id); // if the gate dies before it does so, the next would wait for us
        return reply;
      }
      throw new Error(this.#whySilent());
    } catch (error) {
      this.#withdraw(id);
      throw error;
    }
  }

  get isGateListening() {
    return this.#ring(null);
  }

  close() {
    this.#replies?.close();
  }

  #spool({ event, deadline, payload }, replyTo) {
    const fields = [
      `version=${VERSION}`,
      `agent=${this.#setup.agent}`,
      `event=${event}`,
      `deadline=${deadline}`,
      `reply=${replyTo}`,
      `names=${[...this.#carried].join(" ")}`,
      ...variables([...this.#carried]),
    ];
    const id = newId();
    this.#publish(id, "call", `${fields.join("\0")}\0\0${JSON.stringify(payload)}`);
    return id;
  }

  #unspool(id) {
    fs.rmSync(`${this.#folder}/${id}.call`, { force: true });
  }

  /** Tells the gate that a call is over, which the FIFO cannot do while other calls share it. */
  #withdraw(id) {
    const path = `${this.#folder}/${id}`;
    try {
      fs.renameSync(`${path}.call`, `${path}.withdrawn`); // kept, in case no gate has logged it
    } catch {
      this.#unspool(id); // a gate has finished with it, or the disk is too full for a new name
    }
    this.#ring(id);
  }

  #supply(id, names) {
    for (const name of names) this.#carried.add(name);
    this.#publish(id, "vars", variables(names).join("\0"));
    this.#ring(id);
  }

  #publish(id, suffix, content) {
    const path = `${this.#folder}/${id}`;
    fs.writeFileSync(`${path}.part`, content, { mode: 0o600 });
    fs.renameSync(`${path}.part`, `${path}.${suffix}`);
  }

  #checkFolder() {
    if (!fs.existsSync(this.#folder)) fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const { mode, uid } = fs.lstatSync(this.#folder);
    if ((mode & 0o170777) !== 0o040700 || uid !== process.geteuid()) {
      throw new Error(`${this.#folder} must be a folder of your own with mode 700`);
    }
  }

  #openReplies() {
    if (!this.#replies?.isOpen) {
      this.close();
      this.#replies = new Replies(this.#folder, newId(), this.#setup.python);
    }
    return this.#replies;
  }

  /** Resolves to the reply, or to undefined if the gate falls silent. */
  #listen(replies, id, signal, onFrame) {
    return new Promise((resolve, reject) => {
      const finish = (settle, result) => {
        clearTimeout(silence);
        signal?.removeEventListener("abort", onAbort);
        replies.forget(id);
        settle(result);
      };
      const onAbort = () => finish(reject, signal.reason);
      const silence = setTimeout(() => finish(resolve, undefined), SILENCE_MS);
      signal?.addEventListener("abort", onAbort);
      const pieces = [];
      replies.listen(id, (kind, piece) => {
        silence.refresh();
        pieces.push(piece);
        if (kind === "more") return;
        const body = Buffer.concat(pieces.splice(0)).toString();
        try {
          onFrame(kind, body);
          if (kind === "fault") throw new Error(body);
          if (kind === "done") finish(resolve, body);
        } catch (error) {
          finish(reject, error);
        }
      });
    });
  }

  /** False when nobody listens. With no id, it only finds that out. */
  #ring(id) {
    let bell;
    try {
      if (!fs.lstatSync(`${this.#folder}/bell`).isFIFO()) return false;
      bell = fs.openSync(`${this.#folder}/bell`, O_WRONLY | O_NONBLOCK);
      if (id) fs.writeSync(bell, `${VERSION} ${id}\n`);
      return true;
    } catch {
      return false;
    } finally {
      if (bell !== undefined) fs.closeSync(bell);
    }
  }

  #startGate() {
    const { python, data, config } = this.#setup;
    spawn(python, ["-P", "-X", "utf8", "-m", "bouncer.core.background", data, config], {
      env: { HOME: process.env.HOME ?? "/", PATH: "/usr/bin:/bin", LANG: "C.UTF-8" },
      cwd: "/",
      stdio: "ignore",
      detached: true,
    })
      .on("error", () => {}) // shows as silence, which ends in a deny
      .unref();
  }

  #whySilent() {
    try {
      return `the gate cannot start: ${fs.readFileSync(`${this.#folder}/fault`, "utf8")}`;
    } catch {
      return "the gate did not answer; `bouncer serve` may show why";
    }
  }
}
