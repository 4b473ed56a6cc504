// The live page: from the microphone to the socket, and from the socket to the timeline.

import { Connection } from "./connection.js";
import { byId, clock, element, say } from "./dom.js";
import { INSECURE, listMicrophones, openMicrophone } from "./microphone.js";
import { emotionTag, percent, reading } from "./reading.js";
import { PEAKS_PER_SECOND, Ribbon, shownAs } from "./ribbon.js";

const NEW_WEIGHT = 0.6;
const EMOREC_FRAMES = 5;
const LISTENING = "Listening. Silence and noise get no emotion.";
const [form, status] = [byId("live"), byId("status")];
const ribbon = new Ribbon(byId("ribbon"));
let session = null;

class Session {
  finals = [];
  open = null;
  peaks = [];
  seconds = 0;
  latencies = [];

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
    });
    byId("log").replaceChildren();
  }

  async start() {
    say(status, "", "Waiting for the microphone…");
    this.microphone = await openMicrophone({
      deviceId: this.values.get("device"),
      onSamples: (samples) => this.hear(samples),
      onLost: (reason) => this.stop(reason),
    });
    if (session !== this) return this.microphone.close();
    offerMicrophones();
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
    if (!this.connection?.send(samples)) return;
    this.peaks.push(...peaks.map((peak) => 255 * Math.sqrt(peak)));
    this.seconds += samples.length / this.microphone.rate;
    ribbon.loudest = Math.max(ribbon.loudest, ...this.peaks.slice(-peaks.length));
    // A sound that looked like speech for a moment never gets a final segment.
    if (this.open && this.seconds - this.open.end > 2) this.open = null;
    if (!this.open && this.seconds - (this.finals.at(-1)?.end ?? 0) > 3 + (this.frameSeconds ?? 0))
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

  ready({ labels, colours, unsure_below, offset, recording }) {
    Object.assign(this, {
      labels,
      unsureBelow: unsure_below,
      open: null,
      show: reading(labels, colours),
    });
    ribbon.colours = colours;
    // A saved stream resumes where the server's copy ends. An unsaved one starts again from zero.
    this.shift = recording ? 0 : this.seconds;
    this.seconds = offset + this.shift;
    const kept = this.peaks.length;
    this.peaks.length = Math.round(this.seconds * PEAKS_PER_SECOND);
    this.peaks.fill(0, kept);
    this.finals = this.finals.filter((segment) => segment.end <= this.seconds);
    form.dataset.state = "listening";
    say(status, "success", LISTENING);
  }

  place(message, latency) {
    if (latency >= 0) this.latencies = [...this.latencies.slice(-9), latency];
    const median = this.latencies.toSorted((a, b) => a - b)[this.latencies.length >> 1];
    byId("latency").textContent = median ? `Latency ${Math.round(median)} ms` : "";
    return { ...message, start: message.start + this.shift, end: message.end + this.shift };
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
      say(status, "success", LISTENING);
    }
  }

  segment(message, latency) {
    const segment = this.place(message, latency);
    this.finals.push(segment);
    if (this.open?.start < segment.end) this.open = null;
    this.present(segment, "");
    const doubt = segment.unsure ? `perhaps ${segment.emotion}, ` : "";
    const row = element(
      "li",
      {},
      element(
        "span",
        { className: "muted" },
        `${clock(segment.start, 1)} to ${clock(segment.end, 1)}`,
      ),
      element(
        "span",
        {},
        emotionTag(shownAs(segment), ribbon.colours),
        ` ${doubt}${percent(segment.probabilities[segment.emotion])}`,
      ),
    );
    row.dataset.emotion = segment.emotion;
    byId("log").prepend(row);
  }

  present(segment, remark) {
    this.show(
      [
        emotionTag(shownAs(segment), ribbon.colours),
        segment.unsure ? `perhaps ${segment.emotion}` : remark,
      ],
      segment.probabilities,
    );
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
    say(status, "warning", `${reason} Reconnecting… The timeline so far is kept.`);
  }

  stop(problem = null) {
    this.problem = problem;
    if (this.connection) this.connection.stop();
    else this.closed(null);
  }

  closed(reason) {
    if (session !== this) return;
    this.microphone?.close();
    [session, form.dataset.state, byId("options").disabled, byId("level").value] = [
      null,
      "idle",
      false,
      -70,
    ];
    const problem = reason ?? this.problem;
    const saved = this.seconds && this.connection?.recording;
    const link = saved
      ? [
          " The timeline is saved: ",
          element("a", { href: `${form.dataset.recordings}${saved}/` }, "open it"),
          ".",
        ]
      : [];
    say(status, problem ? "error" : "", problem ?? "Stopped.", ...link);
  }
}

async function offerMicrophones() {
  const select = byId("device");
  const { value } = select;
  const options = (await listMicrophones()).map(
    (device) => new Option(device.label, device.deviceId, false, device.deviceId === value),
  );
  select.replaceChildren(select.options[0], ...options);
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (session) return session.stop();
  const starting = new Session(new FormData(form));
  session = starting;
  [form.dataset.state, byId("options").disabled] = ["starting", true];
  starting.start().catch((error) => starting.closed(error.message));
});

// Pressed before this script had loaded, the button would only reload the page.
byId("toggle").disabled = false;
navigator.mediaDevices?.addEventListener("devicechange", offerMicrophones);
offerMicrophones();
if (!isSecureContext) say(status, "error", INSECURE);
