// The one canvas that draws waveforms with their ribbons of emotions, for files and the microphone.

import { drawCurves } from "./affect.js";
import { clock, token } from "./dom.js";

export const PEAKS_PER_SECOND = 50;
const [WAVE, NAME, BAND, CURVES, GAP, AXIS] = [110, 20, 28, 60, 6, 24];
const TICK_SECONDS = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600];

export const shownAs = (segment) =>
  segment.correction || (segment.unsure ? "unsure" : segment.emotion);

// A fixed frame that was too faint to classify.
export const isSilent = (segment) => !Object.keys(segment.probabilities).length;

function inkOn(colour) {
  const [red, green, blue] = [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
  return 0.3 * red + 0.59 * green + 0.11 * blue > 120 ? "#14161b" : "#ffffff";
}

export class Ribbon {
  lanes = [{ channel: 0, peaks: [] }];
  segments = [];
  colours = {};
  from = 0;
  span = 20;
  loudest = 60;
  playhead = null;
  selected = null;
  curves = false;
  #rows = [];

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.draw()).observe(canvas);
    addEventListener("themechange", () => this.draw());
  }

  // The moment under a pointer, its channel, and the segments of its row.
  locate({ offsetX, offsetY }) {
    const row = this.#rows.findLast(({ top }) => top <= offsetY) ?? this.#rows[0];
    return {
      time: this.from + (offsetX / this.canvas.clientWidth) * this.span,
      channel: row.lane.channel,
      segments: row.segments,
    };
  }

  // Each channel has a waveform, and under that a row for each of its speakers. Gives their height.
  #lay() {
    const speakers = new Set(this.segments.map(({ speaker }) => speaker));
    const named = speakers.size > 1 || this.lanes.length > 1;
    let bottom = 0;
    const row = (height, values) => {
      bottom += height;
      return { top: bottom - height, ...values };
    };
    const height = (named ? NAME : 0) + BAND + (this.curves ? CURVES : 0) + GAP;
    this.#rows = this.lanes.flatMap((lane) => {
      const segments = this.segments.filter(({ channel }) => channel === lane.channel);
      const own = new Map(segments.map(({ speaker }) => [speaker, []]));
      for (const segment of segments) own.get(segment.speaker).push(segment);
      return [
        row(WAVE + 4, { lane, segments, isWave: true }),
        ...[...(own.size ? own : [["No speech", []]])].map(([speaker, segments]) =>
          row(height, { lane, segments, name: named ? speaker : "" }),
        ),
      ];
    });
    return bottom;
  }

  draw() {
    const { canvas } = this;
    const height = this.#lay() + AXIS;
    canvas.style.height = `${height}px`;
    this.width = canvas.clientWidth;
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    this.#axis(pen, height - AXIS);
    for (const row of this.#rows) row.isWave ? this.#wave(pen, row) : this.#speaker(pen, row);
    if (this.playhead !== null) {
      pen.fillStyle = token("accent");
      pen.fillRect(this.#x(this.playhead) - 1, 0, 2, height - AXIS);
    }
  }

  #x(time) {
    return ((time - this.from) / this.span) * this.width;
  }

  #axis(pen, top) {
    const step =
      TICK_SECONDS.find((seconds) => (seconds / this.span) * this.width > 70) ?? this.span;
    const [line, muted] = [token("line"), token("muted")];
    for (
      let tick = Math.max(0, Math.ceil(this.from / step));
      tick * step < this.from + this.span;
      tick++
    ) {
      const x = this.#x(tick * step);
      pen.fillStyle = line;
      pen.fillRect(x, 0, 1, top + AXIS - 6);
      pen.fillStyle = muted;
      pen.fillText(clock(tick * step, step < 1 ? 1 : 0), x + 4, top + AXIS / 2);
    }
  }

  #wave(pen, { lane: { peaks }, segments, top }) {
    pen.fillStyle = token("muted");
    // Columns are tied to time, not to pixels, so that the waveform does not shimmer as it scrolls.
    const perColumn = Math.max(1, Math.round((2 * this.span * PEAKS_PER_SECOND) / this.width));
    const columnWidth = Math.max(1, (perColumn / PEAKS_PER_SECOND / this.span) * this.width - 0.6);
    const last = Math.min(peaks.length, (this.from + this.span) * PEAKS_PER_SECOND);
    for (
      let at = Math.max(0, Math.floor((this.from * PEAKS_PER_SECOND) / perColumn) * perColumn);
      at < last;
      at += perColumn
    ) {
      const size = Math.max(
        1,
        Math.min(1, Math.max(...peaks.slice(at, at + perColumn)) / this.loudest) ** 1.5 * WAVE,
      );
      pen.fillRect(this.#x(at / PEAKS_PER_SECOND), top + (WAVE - size) / 2, columnWidth, size);
    }
    for (const { segment, colour, x, width } of this.#inView(segments)) {
      pen.fillStyle = colour;
      pen.globalAlpha = segment === this.selected ? 0.34 : 0.14;
      pen.fillRect(x, top, width, WAVE + 4);
    }
    pen.globalAlpha = 1;
  }

  *#inView(segments) {
    for (const segment of segments) {
      if (segment.end <= this.from || segment.start >= this.from + this.span) continue;
      const x = this.#x(segment.start);
      const colour = this.colours[shownAs(segment)] ?? this.colours.unsure;
      yield { segment, colour, x, width: Math.max(1, this.#x(segment.end) - x - 1) };
    }
  }

  #speaker(pen, { name, segments, top }) {
    const bandTop = top + (name ? NAME : 0);
    pen.fillStyle = token("text");
    pen.fillText(name, 4, top + NAME / 2 + 1);
    pen.fillStyle = token("sunken");
    pen.fillRect(0, bandTop, this.width, BAND);
    for (const { segment, colour, x, width } of this.#inView(segments)) {
      const isFaint = isSilent(segment) && !segment.correction;
      pen.fillStyle = colour;
      pen.globalAlpha = isFaint ? 0.25 : segment.type === "provisional" ? 0.7 : 1;
      pen.fillRect(x, bandTop, width, BAND);
      pen.globalAlpha = 1;
      const guess = `${segment.emotion}${segment.unsure ? "?" : ""}`;
      const caption = segment.correction ? `${segment.correction} *` : guess;
      const left = Math.max(x, 0) + 5;
      if (width > 20 && left + pen.measureText(caption).width < x + width) {
        pen.fillStyle = isFaint ? token("muted") : inkOn(colour);
        pen.fillText(caption, left, bandTop + BAND / 2);
      }
    }
    const place = { top: bandTop + BAND, height: CURVES, width: this.width };
    if (this.curves) drawCurves(pen, segments, (time) => this.#x(time), place);
  }
}
