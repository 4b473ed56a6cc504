// The live socket. When it drops, this reconnects and resumes the same recording.

import { toPcm16 } from "./microphone.js";

const WORTH_RETRYING = new Set([4408, 4500, 4503]);
const MAX_RETRIES = 20;
const MAX_UNSENT_BYTES = 1e6;
const REMEMBERED_CHUNKS = 300;

export class Connection {
  recording = null;
  #socket;
  #ready = false;
  #stopping = false;
  #retries = 0;
  #timer;
  #samples = 0;
  #sentAt = new Map();

  // `on` has a handler for each type of message, and for "retrying" and "closed".
  constructor(url, start, on) {
    Object.assign(this, { url, start, on });
    this.#connect();
  }

  #connect() {
    const socket = new WebSocket(this.url);
    this.#socket = socket;
    let refusal = null;
    socket.onopen = () =>
      socket.send(JSON.stringify({ ...this.start, type: "start", resume: this.recording }));
    socket.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      if (message.type === "error") refusal = message;
      if (message.type === "ready") {
        [this.#ready, this.#retries, this.#samples, this.recording] = [
          true,
          0,
          0,
          message.recording,
        ];
        this.#sentAt.clear();
      }
      this.on[message.type]?.(message, performance.now() - this.#sentAt.get(message.samples));
    };
    socket.onclose = () => this.#dropped(refusal);
  }

  #dropped(refusal) {
    this.#ready = false;
    if (this.#stopping) return this.on.closed(null);
    if (refusal && !WORTH_RETRYING.has(refusal.code)) return this.on.closed(refusal.reason);
    if (++this.#retries > MAX_RETRIES)
      return this.on.closed("The server cannot be reached. Reload the page, and start again.");
    this.on.retrying(refusal?.reason ?? "The connection was lost.");
    this.#timer = setTimeout(() => this.#connect(), Math.min(5000, 250 * 2 ** this.#retries));
  }

  // Returns whether the samples went out. While there is no connection, they are dropped.
  send(samples) {
    if (!this.#ready || this.#stopping || this.#socket.readyState !== WebSocket.OPEN) return false;
    if (this.#socket.bufferedAmount > MAX_UNSENT_BYTES) {
      // A dead network can take minutes to close a socket by itself.
      this.#abandon();
      this.#dropped(null);
      return false;
    }
    this.#socket.send(toPcm16(samples));
    this.#samples += samples.length;
    this.#sentAt.set(this.#samples, performance.now());
    if (this.#sentAt.size > REMEMBERED_CHUNKS)
      this.#sentAt.delete(this.#sentAt.keys().next().value);
    return true;
  }

  #abandon() {
    const socket = this.#socket;
    socket.onclose = socket.onmessage = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }

  stop() {
    if (this.#stopping) return;
    this.#stopping = true;
    clearTimeout(this.#timer);
    if (this.#ready) return this.#socket.send(JSON.stringify({ type: "stop" }));
    this.#abandon();
    this.on.closed(null);
  }
}
