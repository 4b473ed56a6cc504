// The one canvas that draws waveforms with their ribbons of emotions, for files and the microphone.

import { clock, token } from "./dom.js";

export const PEAKS_PER_SECOND = 50;
const [LANE, BAND, AXIS] = [146, 28, 24];
const TICK_SECONDS = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600];

export const shownAs = (segment) =>
  segment.correction || (segment.unsure ? "unsure" : segment.emotion);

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

  constructor(canvas) {
    this.canvas = canvas;
    new ResizeObserver(() => this.draw()).observe(canvas);
    addEventListener("themechange", () => this.draw());
  }

  // The moment and the channel under a pointer.
  locate({ offsetX, offsetY }) {
    const lane = this.lanes[Math.min(Math.floor(offsetY / LANE), this.lanes.length - 1)];
    return {
      time: this.from + (offsetX / this.canvas.clientWidth) * this.span,
      channel: lane?.channel,
    };
  }

  draw() {
    const { canvas } = this;
    const height = this.lanes.length * LANE + AXIS;
    canvas.style.height = `${height}px`;
    this.width = canvas.clientWidth;
    [canvas.width, canvas.height] = [this.width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    this.#axis(pen, height - AXIS);
    for (const [at, lane] of this.lanes.entries()) this.#lane(pen, lane, at * LANE);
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

  #lane(pen, { channel, peaks }, top) {
    const waveHeight = LANE - BAND - 8;
    pen.fillStyle = token("sunken");
    pen.fillRect(0, top + waveHeight + 4, this.width, BAND);
    pen.fillStyle = token("muted");
    if (this.lanes.length > 1) pen.fillText(`Channel ${channel}`, 6, top + 10);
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
        Math.min(1, Math.max(...peaks.slice(at, at + perColumn)) / this.loudest) ** 1.5 *
          waveHeight,
      );
      pen.fillRect(
        this.#x(at / PEAKS_PER_SECOND),
        top + (waveHeight - size) / 2,
        columnWidth,
        size,
      );
    }
    for (const segment of this.segments) {
      if (
        segment.channel === channel &&
        segment.end > this.from &&
        segment.start < this.from + this.span
      ) {
        this.#segment(pen, segment, top, waveHeight + 4);
      }
    }
  }

  #segment(pen, segment, top, bandTop) {
    const label = shownAs(segment);
    const colour = this.colours[label] ?? this.colours.unsure;
    const x = this.#x(segment.start);
    const width = Math.max(1, this.#x(segment.end) - x - 1);
    pen.fillStyle = colour;
    pen.globalAlpha = segment === this.selected ? 0.34 : 0.14;
    pen.fillRect(x, top, width, bandTop);
    pen.globalAlpha = segment.type === "provisional" ? 0.7 : 1;
    pen.fillRect(x, top + bandTop, width, BAND);
    pen.globalAlpha = 1;
    const caption = segment.correction ? `${label} *` : label;
    const left = Math.max(x, 0) + 5;
    if (left + pen.measureText(caption).width < x + width) {
      pen.fillStyle = inkOn(colour);
      pen.fillText(caption, left, top + bandTop + BAND / 2);
    }
  }
}
