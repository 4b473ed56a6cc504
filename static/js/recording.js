// A recording's page: zooming the timeline, playing segments and labelling them.

import { byId, clock, send } from "./dom.js";
import { emotionTag, reading } from "./reading.js";
import { Ribbon, shownAs } from "./ribbon.js";

const LEAST_SPAN = 2;
const [canvas, player, scroll, correct] = ["ribbon", "player", "scroll", "correct"].map(byId);
const { seconds, labels, colours, lanes, segments } = await (
  await fetch(byId("recording").dataset.timeline)
).json();
const show = reading(labels, colours);
const ribbon = Object.assign(new Ribbon(canvas), {
  segments,
  colours,
  lanes: lanes.map(({ channel, peaks }) => ({
    channel,
    peaks: Uint8Array.from(atob(peaks), (byte) => byte.charCodeAt(0)),
  })),
});
ribbon.loudest = Math.max(
  ...ribbon.lanes.map(({ peaks }) => peaks.reduce((a, b) => Math.max(a, b), 20)),
);
let stopAt = Infinity;

function view(from, span = ribbon.span) {
  ribbon.span = Math.max(LEAST_SPAN, Math.min(span, seconds));
  ribbon.from = Math.max(0, Math.min(from, seconds - ribbon.span));
  scroll.hidden = ribbon.span >= seconds;
  scroll.value = ribbon.from / (seconds - ribbon.span) || 0;
  ribbon.draw();
}

function zoom(factor, around = ribbon.from + ribbon.span / 2) {
  const span = Math.max(LEAST_SPAN, Math.min(ribbon.span * factor, seconds));
  view(around - ((around - ribbon.from) * span) / ribbon.span, span);
}

const reveal = (time) =>
  view(
    time < ribbon.from || time > ribbon.from + ribbon.span ? time - ribbon.span / 10 : ribbon.from,
  );

function select(segment) {
  ribbon.selected = segment;
  const heard =
    shownAs(segment) === segment.emotion ? "" : `; the model's best guess is ${segment.emotion}`;
  show(
    [
      emotionTag(shownAs(segment), colours),
      `${clock(segment.start, 1)} to ${clock(segment.end, 1)}${heard}`,
    ],
    segment.probabilities,
  );
  if (correct) [correct.hidden, correct.emotion.value] = [false, segment.correction];
  reveal(segment.start);
}

function play(from, until = Infinity) {
  if (!player) return;
  [player.currentTime, stopAt] = [from, until];
  // Pausing before playback has begun rejects the promise, which is no fault.
  player.play().catch(() => {});
}

function follow() {
  if (player.currentTime >= stopAt) player.pause();
  ribbon.playhead = player.currentTime;
  reveal(player.currentTime);
  if (!player.paused) requestAnimationFrame(follow);
}

canvas.addEventListener("click", (event) => {
  const { time, channel } = ribbon.locate(event);
  const segment = segments.find((s) => s.channel === channel && s.start <= time && time < s.end);
  if (segment) select(segment);
  play(segment?.start ?? time, segment?.end);
});
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, Enter: 0 }[event.key];
  const segment = segments[segments.indexOf(ribbon.selected) + step];
  if (!segment) return;
  event.preventDefault();
  select(segment);
  play(segment.start, segment.end);
});
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
      view(ribbon.from + (event.deltaX / canvas.clientWidth) * ribbon.span);
    else zoom(Math.exp(event.deltaY / 400), ribbon.locate(event).time);
  },
  { passive: false },
);
byId("zoom-in").addEventListener("click", () => zoom(0.5, ribbon.selected?.start));
byId("zoom-out").addEventListener("click", () => zoom(2));
scroll.addEventListener("input", () => view(scroll.value * (seconds - ribbon.span)));
player?.addEventListener("play", follow);
player?.addEventListener("seeked", () => player.paused && follow());
player?.addEventListener("pause", () => (stopAt = Infinity));

correct?.addEventListener("change", async () => {
  const segment = ribbon.selected;
  try {
    Object.assign(
      segment,
      await send(`${correct.dataset.url}${segment.id}/`, "POST", new FormData(correct)),
    );
    byId("corrected").textContent =
      `Saved. ${segments.filter((s) => s.correction).length} labelled so far.`;
    select(ribbon.selected);
  } catch (error) {
    byId("corrected").textContent = `Not saved. ${error.message}`;
  }
});

view(0, seconds);
if (segments.length) select(segments[0]);
else byId("now").textContent = "There is no speech to show.";
