// The live socket. It keeps all sound until the server has dealt with it, so that after a drop it
// can reconnect, resume the same recording and send the rest again.

import { toPcm16 } from "./microphone.js";

const WORTH_RETRYING = new Set([4408, 4500, 4503]);
const DELETED = 4410;
const MAX_RETRIES = 20;
// The server speaks every 3 s, and a dead network can take minutes to close a socket by itself.
const SILENT_MS = 12_000;
const LOADING_MS = 120_000;
// The server takes twice real time, and 30 s ahead of that.
const [BURST_SECONDS, CATCH_UP_SPEED] = [20, 1.9];
const MAX_HELD_SECONDS = 600;
const REMEMBERED_CHUNKS = 300;

export class Connection {
  recording = null;
  #socket = null;
  #ready = false;
  #stopping = false;
  #stopSent = false;
  #retries = 0;
  #retryTimer;
  #ticker = setInterval(() => this.#tick(), 250);
  #answerBy;
  #readyAt;
  // Positions count samples from the start of the session. Each held chunk is {from, pcm}.
  #held = [];
  #captured = 0;
  #settled = 0;
  #firstSent = 0;
  #sent = 0;
  #sentAt = new Map();
  // What to add to the server's times to get the session's.
  #shift = 0;

  // `on` has a handler for each type of message, and for "retrying" and "closed".
  constructor(url, start, on) {
    Object.assign(this, { url, start, on });
    this.#connect();
  }

  // Where the recording starts within the session, in seconds.
  get shift() {
    return this.#shift;
  }

  #connect() {
    const socket = new WebSocket(this.url);
    [this.#socket, this.#stopSent] = [socket, false];
    this.#answerBy = performance.now() + SILENT_MS;
    const start = { ...this.start, type: "start", acknowledge: true, resume: this.recording };
    socket.onopen = () => socket.send(JSON.stringify(start));
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => this.#dropped(null);
  }

  #receive(message) {
    this.#answerBy = performance.now() + (message.type === "loading" ? LOADING_MS : SILENT_MS);
    if (message.type === "error") return this.#dropped(message);
    if (message.type === "stopped") {
      this.#settled = this.#captured;
      return this.#close(null);
    }
    if (message.type === "ready") this.#resume(message);
    if (message.type === "settled") this.#settle(message.seconds);
    if (message.type === "segment") this.#settle(message.end);
    this.on[message.type]?.(message, performance.now() - this.#sentAt.get(message.samples));
  }

  #resume({ recording, offset }) {
    // The same recording goes on where the server's copy ends. Any other stream starts from zero.
    if (!recording || recording !== this.recording) this.#shift = this.#settled / this.start.rate;
    this.#settle(offset);
    this.#sent = this.#firstSent = this.#settled;
    [this.recording, this.#ready, this.#readyAt] = [recording, true, performance.now()];
    this.#sentAt.clear();
  }

  #settle(seconds) {
    const position = Math.round((seconds + this.#shift) * this.start.rate);
    if (position > this.#settled) [this.#settled, this.#retries] = [position, 0];
    this.#held = this.#held.filter(({ from, pcm }) => from + pcm.length > this.#settled);
  }

  send(samples) {
    this.#held.push({ from: this.#captured, pcm: toPcm16(samples) });
    this.#captured += samples.length;
    this.#tick();
  }

  #tick() {
    if (this.#captured - this.#settled > MAX_HELD_SECONDS * this.start.rate)
      this.#close("The server has taken no sound for ten minutes.");
    else if (this.#socket && performance.now() > this.#answerBy) this.#dropped(null);
    else if (this.#ready && this.#socket.readyState === WebSocket.OPEN) this.#catchUp();
  }

  #catchUp() {
    const seconds = BURST_SECONDS + (CATCH_UP_SPEED * (performance.now() - this.#readyAt)) / 1000;
    for (const { from, pcm } of this.#held) {
      if (from + pcm.length <= this.#sent) continue;
      if (this.#sent - this.#firstSent > seconds * this.start.rate) return;
      this.#socket.send(pcm.subarray(this.#sent - from));
      this.#sent = from + pcm.length;
      this.#sentAt.set(this.#sent - this.#firstSent, performance.now());
      if (this.#sentAt.size > REMEMBERED_CHUNKS)
        this.#sentAt.delete(this.#sentAt.keys().next().value);
    }
    if (this.#stopping && !this.#stopSent) this.#socket.send(JSON.stringify({ type: "stop" }));
    this.#stopSent = this.#stopping;
  }

  #dropped(refusal) {
    this.#abandon();
    if (refusal?.code === DELETED) this.recording = null;
    if (refusal && !WORTH_RETRYING.has(refusal.code)) return this.#close(refusal.reason);
    // Whoever has pressed Stop is not kept waiting for long.
    if (++this.#retries > (this.#stopping ? 2 : MAX_RETRIES))
      return this.#close(refusal?.reason ?? "The server cannot be reached.");
    this.on.retrying(refusal?.reason ?? "The connection was lost.");
    this.#retryTimer = setTimeout(() => this.#connect(), Math.min(5000, 250 * 2 ** this.#retries));
  }

  #abandon() {
    const socket = this.#socket;
    [this.#socket, this.#ready] = [null, false];
    if (!socket) return;
    socket.onclose = socket.onmessage = null;
    if (socket.readyState === WebSocket.CONNECTING) socket.onopen = () => socket.close();
    else socket.close();
  }

  #close(reason) {
    this.#abandon();
    clearTimeout(this.#retryTimer);
    clearInterval(this.#ticker);
    this.on.closed(reason, (this.#captured - this.#settled) / this.start.rate);
  }

  // Sends what is left, and then ends. Asked again, it gives up on that.
  stop() {
    if (this.#stopping || !this.#captured) return this.#close(null);
    this.#stopping = true;
    this.#tick();
  }
}
