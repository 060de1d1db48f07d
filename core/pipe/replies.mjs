// The one reply FIFO that all calls of a process share.

import { spawnSync } from "node:child_process";
import fs from "node:fs";
import net from "node:net";

const { O_NONBLOCK, O_RDWR } = fs.constants;
const SLOWEST_POLL_MS = 20;

export class Replies {
  #path;
  #fd;
  #socket;
  #poll;
  #unread = Buffer.alloc(0);
  #listeners = new Map();

  constructor(folder, name, python) {
    this.name = name;
    this.#path = `${folder}/${name}.reply`;
    // Node cannot make a FIFO, and the agent's PATH may lack mkfifo.
    const mkfifo = "import posix,sys;posix.mkfifo(sys.argv[1],0o600)";
    const argv = ["-I", "-S", "-X", "utf8", "-c", mkfifo, this.#path];
    const { error, status, stderr } = spawnSync(python, argv, { encoding: "utf8" });
    if (error) throw error;
    if (status !== 0) {
      throw new Error(`it cannot be written to ${folder}: ${stderr.trim().split("\n").pop()}`);
    }
    this.#fd = fs.openSync(this.#path, O_RDWR | O_NONBLOCK); // as a writer too: never end-of-file
    if (!process.versions.bun) {
      this.#socket = new net.Socket({ fd: this.#fd, readable: true, writable: false }).unref();
      this.#socket.on("data", (data) => this.#dispatch(data)).on("error", this.close);
    }
    process.on("exit", this.close);
  }

  get isOpen() {
    return this.#fd !== undefined && fs.existsSync(this.#path);
  }

  /** Calls `listener(kind, body)` for each frame of that call, until `forget`. */
  listen(id, listener) {
    this.#listeners.set(id, listener);
    if (!this.#socket) this.#pollAfter(1);
  }

  forget(id) {
    this.#listeners.delete(id);
  }

  close = () => {
    clearTimeout(this.#poll);
    if (this.#socket) this.#socket.destroy();
    else if (this.#fd !== undefined) fs.closeSync(this.#fd);
    this.#fd = undefined;
    fs.rmSync(this.#path, { force: true });
    process.off("exit", this.close);
  };

  /** Bun's sockets take no FIFO. So there it is read on a timer, while a call is out. */
  #pollAfter(milliseconds) {
    clearTimeout(this.#poll);
    if (!this.#listeners.size || this.#fd === undefined) return;
    this.#poll = setTimeout(() => {
      const buffer = Buffer.allocUnsafe(1 << 14);
      let size = 0;
      try {
        size = fs.readSync(this.#fd, buffer);
      } catch {
        // Nothing has come yet. Any worse fault shows as silence, which ends in a deny.
      }
      this.#dispatch(buffer.subarray(0, size));
      this.#pollAfter(size ? 1 : Math.min(milliseconds + 1, SLOWEST_POLL_MS));
    }, milliseconds);
  }

  /** Gives each whole frame to its call, and keeps the rest. */
  #dispatch(more) {
    let data = Buffer.concat([this.#unread, more]);
    while (data.includes("\n")) {
      const end = data.indexOf("\n");
      const [id, kind, size] = data.toString("latin1", 0, end).split(" ");
      const next = end + 1 + (Number(size) || 0);
      if (data.length < next) break;
      this.#listeners.get(id)?.(kind, data.subarray(end + 1, next));
      data = data.subarray(next);
    }
    this.#unread = data;
  }
}
