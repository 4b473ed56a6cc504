// The live page: from the microphone to the socket, and from the socket to the timeline.

import { hasAffect, showOnPlane } from "./affect.js";
import { Connection } from "./connection.js";
import { byId, clock, element, say } from "./dom.js";
import { INSECURE, offerMicrophones, openMicrophone } from "./microphone.js";
import { emotionTag, percent, reading } from "./reading.js";
import { isSilent, PEAKS_PER_SECOND, Ribbon, shownAs } from "./ribbon.js";

const NEW_WEIGHT = 0.6;
const EMOREC_FRAMES = 5;
const LISTENING = "Listening. Silence and noise get no emotion.";
const IN_FRAMES =
  "Listening. A frame is silent unless a sample exceeds −20 dB. " +
  "Every louder frame gets an emotion, even if it is only noise.";
const DOUBLE_CLICK_MS = 500;
const UNSAVED = " As you are a viewer, nothing is saved.";
const LONGEST_PAUSE_SECONDS = 60;
const [form, status] = [byId("live"), byId("status")];
const ribbon = new Ribbon(byId("ribbon"));
const refreshMicrophones = offerMicrophones(byId("device"));
let session = null;

class Session {
  finals = [];
  open = null;
  peaks = [];
  seconds = 0;
  latencies = [];
  startedAt = performance.now();

  constructor(values) {
    this.values = values;
    this.frameSeconds = Number(values.get("frame_seconds")) || null;
    const span = this.frameSeconds
      ? (EMOREC_FRAMES + 1) * this.frameSeconds
      : ribbon.width < 600
        ? 10
        : 20;
    Object.assign(ribbon, {
      lanes: [{ channel: 0, peaks: this.peaks }],
      segments: [],
      from: 0,
      span,
      loudest: 60,
      curves: false,
    });
    showOnPlane(null);
    byId("log").replaceChildren();
  }

  async start() {
    say(status, "", "Waiting for the microphone…");
    this.microphone = await openMicrophone({
      deviceId: this.values.get("device"),
      onSamples: (samples) => this.hear(samples),
      onLost: (reason) => this.stop(reason),
      onPaused: (paused) => this.paused(paused),
    });
    if (session !== this) return this.microphone.close();
    refreshMicrophones();
    const start = {
      rate: this.microphone.rate,
      model: this.values.get("model"),
      frame_seconds: this.frameSeconds,
      keep_audio: this.values.has("keep_audio"),
    };
    this.connection = new Connection(
      `${location.origin.replace("http", "ws")}${location.pathname}socket`,
      start,
      this,
    );
  }

  hear(samples) {
    const hop = Math.floor(this.microphone?.rate / PEAKS_PER_SECOND);
    const peaks = [];
    for (let at = 0; at + hop <= samples.length; at += hop)
      peaks.push(Math.max(...samples.subarray(at, at + hop).map(Math.abs)));
    byId("level").value = Math.max(-70, 20 * Math.log10(Math.max(0, ...peaks)));
    if (!this.labels) return;
    this.connection.send(samples);
    this.peaks.push(...peaks.map((peak) => 255 * Math.sqrt(peak)));
    this.seconds += samples.length / this.microphone.rate;
    ribbon.loudest = Math.max(ribbon.loudest, ...this.peaks.slice(-peaks.length));
    // A sound that looked like speech for a moment never gets a final segment.
    if (this.open && this.seconds - this.open.end > 2) this.open = null;
    if (!this.open && !this.frameSeconds && this.seconds - (this.finals.at(-1)?.end ?? 0) > 3)
      this.show(["No speech"], null);
    this.redraw();
  }

  redraw() {
    ribbon.from = Math.max(0, this.seconds - ribbon.span);
    ribbon.segments = this.open ? [...this.finals, this.open] : this.finals;
    ribbon.draw();
  }

  loading({ stage, progress }) {
    say(status, "", `${stage}… `, progress < 1 ? percent(progress) : "");
  }

  ready({ labels, colours, unsure_below, offset }) {
    Object.assign(this, {
      labels,
      unsureBelow: unsure_below,
      open: null,
      show: reading(labels, colours),
    });
    ribbon.colours = colours;
    form.dataset.state = "listening";
    this.announce();
    if (offset) this.recall(offset);
  }

  announce() {
    const rule = this.frameSeconds ? IN_FRAMES : LISTENING;
    if (this.stopping) say(status, "", "The microphone is off. Finishing…");
    else if (this.pausedAt) say(status, "warning", "The microphone is muted or paused.");
    else say(status, "success", rule, this.connection?.recording ? "" : UNSAVED);
  }

  // The server may have stored segments whose messages were lost with the connection.
  async recall(offset) {
    const { recording, shift } = this.connection;
    const stored = await fetch(`${form.dataset.recordings}${recording}/timeline/`)
      .then((response) => response.json())
      .catch(() => ({ segments: [] }));
    if (session && session !== this) return;
    for (const segment of stored.segments) {
      const shown = this.finals.some(({ start }) => Math.abs(start - shift - segment.start) < 0.01);
      if (segment.start < offset && !shown) this.segment(segment);
    }
  }

  // A suspended context gives no samples. Silence takes their place, so that later times are true.
  paused(paused) {
    if (!this.labels || paused === Boolean(this.pausedAt)) return;
    if (paused) this.pausedAt = { time: Date.now(), seconds: this.seconds };
    else {
      const { time, seconds: from } = this.pausedAt;
      const until = from + (Date.now() - time) / 1000;
      this.pausedAt = null;
      if (until - this.seconds > LONGEST_PAUSE_SECONDS)
        return this.stop("The microphone was paused for over a minute.");
      while (this.seconds < until) this.hear(new Float32Array(this.microphone.rate / 10));
      this.log({ start: from, end: until }, "No sound came from the microphone");
    }
    this.announce();
  }

  log({ start, end }, ...remark) {
    const times = element("span", { className: "muted" }, `${clock(start, 1)} to ${clock(end, 1)}`);
    const row = element("li", {}, times, element("span", {}, ...remark));
    row.dataset.start = start;
    const earlier = [...byId("log").children].find((other) => other.dataset.start <= start);
    return byId("log").insertBefore(row, earlier ?? null);
  }

  place(message, latency) {
    if (latency >= 0) this.latencies = [...this.latencies.slice(-9), latency];
    const median = this.latencies.toSorted((a, b) => a - b)[this.latencies.length >> 1];
    byId("latency").textContent = median ? `Latency ${Math.round(median)} ms` : "";
    const { shift } = this.connection;
    return { ...message, start: message.start + shift, end: message.end + shift };
  }

  // Only what is shown while a segment is open is smoothed. Final segments are the model's own.
  provisional(message, latency) {
    const segment = this.place(message, latency);
    if (segment.start < (this.finals.at(-1)?.end ?? 0)) return;
    const before = (this.open?.start === segment.start ? this.open : segment).probabilities;
    const smoothed = this.labels.map((label) => [
      label,
      NEW_WEIGHT * segment.probabilities[label] + (1 - NEW_WEIGHT) * before[label],
    ]);
    const [emotion, best] = smoothed.reduce((a, b) => (b[1] > a[1] ? b : a));
    const probabilities = Object.fromEntries(smoothed);
    this.open = { ...segment, probabilities, emotion, unsure: best < this.unsureBelow };
    this.present(this.open, "so far");
    if (performance.now() - this.behindAt > 3000) {
      this.behindAt = undefined;
      this.announce();
    }
  }

  segment(message, latency) {
    const segment = this.place(message, latency);
    this.finals.push(segment);
    this.finals.sort((a, b) => a.start - b.start);
    if (this.open?.start < segment.end) this.open = null;
    this.present(segment, "");
    const doubt = segment.unsure ? `perhaps ${segment.emotion}, ` : "";
    this.log(
      segment,
      emotionTag(shownAs(segment), ribbon.colours),
      isSilent(segment) ? "" : ` ${doubt}${percent(segment.probabilities[segment.emotion])}`,
    ).dataset.emotion = segment.emotion;
  }

  present(segment, remark) {
    this.show(
      [
        emotionTag(shownAs(segment), ribbon.colours),
        segment.unsure ? `perhaps ${segment.emotion}` : remark,
      ],
      isSilent(segment) ? null : segment.probabilities,
    );
    ribbon.curves ||= hasAffect(segment);
    if (ribbon.curves) showOnPlane(segment, this.finals);
    this.redraw();
  }

  behind() {
    this.behindAt = performance.now();
    say(
      status,
      "warning",
      "The server is busy, so some interim results are skipped. No final segment is lost.",
    );
  }

  retrying(reason) {
    form.dataset.state = "reconnecting";
    const next = this.stopping
      ? "The microphone is off. Press Stop again to give up what is unsent."
      : "What you say meanwhile will be sent.";
    say(status, "warning", `${reason} Reconnecting… ${next}`);
  }

  stop(problem = null) {
    [this.problem, this.stopping] = [problem, true];
    this.microphone?.close();
    this.announce();
    if (this.connection) this.connection.stop();
    else this.closed(null);
  }

  closed(reason, lostSeconds = 0) {
    if (session !== this) return;
    this.microphone?.close();
    [session, form.dataset.state, byId("options").disabled, byId("level").value] = [
      null,
      "idle",
      false,
      -70,
    ];
    const problem = reason ?? this.problem;
    const saved = this.seconds > lostSeconds + 0.01 && this.connection?.recording;
    const link = saved
      ? [
          " The timeline is saved: ",
          element("a", { href: `${form.dataset.recordings}${saved}/` }, "open it"),
          ".",
        ]
      : [];
    if (lostSeconds)
      this.log({ start: this.seconds - lostSeconds, end: this.seconds }, "Not confirmed as heard");
    const lost = lostSeconds ? ` The last ${Math.ceil(lostSeconds)} s may be missing.` : "";
    say(status, problem || lost ? "error" : "", problem ?? "Stopped.", lost, ...link);
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (session) return performance.now() - session.startedAt > DOUBLE_CLICK_MS && session.stop();
  const starting = new Session(new FormData(form));
  session = starting;
  [form.dataset.state, byId("options").disabled] = ["starting", true];
  starting.start().catch((error) => starting.closed(error.message));
});

// Pressed before this script had loaded, the button would only reload the page.
byId("toggle").disabled = false;
if (!isSecureContext) say(status, "error", INSECURE);
