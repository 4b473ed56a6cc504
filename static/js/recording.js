// A recording's page: zooming the timeline, playing segments and labelling them.

import { hasAffect, showOnPlane } from "./affect.js";
import { corrections } from "./corrections.js";
import { byId, clock } from "./dom.js";
import { Playback } from "./playback.js";
import { emotionTag, percent, reading } from "./reading.js";
import { isSilent, Ribbon, shownAs } from "./ribbon.js";

const LEAST_SPAN = 2;
const [canvas, player, scroll, correct] = ["ribbon", "player", "scroll", "correct"].map(byId);
const { seconds, labels, colours, lanes, segments } = await (
  await fetch(byId("recording").dataset.timeline)
).json();
const show = reading(labels, colours);
const ribbon = Object.assign(new Ribbon(canvas), {
  segments,
  colours,
  curves: segments.some(hasAffect),
  lanes: lanes.map(({ channel, peaks }) => ({
    channel,
    peaks: Uint8Array.from(atob(peaks), (byte) => byte.charCodeAt(0)),
  })),
});
ribbon.loudest = Math.max(
  ...ribbon.lanes.map(({ peaks }) => peaks.reduce((a, b) => Math.max(a, b), 20)),
);
const playback = player && new Playback(player, lanes, follow);
const offerChanges = correct && corrections(correct, segments, () => select(ribbon.selected));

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
  const who = segments.some(({ speaker }) => speaker !== segment.speaker)
    ? `${segment.speaker}, `
    : "";
  const heard =
    shownAs(segment) === segment.emotion ? "" : `; the model's best guess is ${segment.emotion}`;
  show(
    [
      emotionTag(shownAs(segment), colours),
      `${who}${clock(segment.start, 1)} to ${clock(segment.end, 1)}${heard}`,
    ],
    isSilent(segment) ? null : segment.probabilities,
  );
  byId("voice").textContent = segment.voice ? inWords(segment.voice) : "";
  place(segment);
  offerChanges?.(segment);
  reveal(segment.start);
}

function inWords(voice) {
  const [pitch, low, high] = [voice.pitch_hz, voice.pitch_low_hz, voice.pitch_high_hz].map(
    Math.round,
  );
  return [
    pitch ? `Pitch ${pitch} Hz (${low} to ${high})` : "No pitch",
    `loudness ${Math.round(voice.loudness_db)} dBFS`,
    `${percent(voice.voiced_share)} voiced`,
  ].join(" · ");
}

let placed = null;
function place(segment) {
  if (ribbon.curves && segment && segment !== placed) showOnPlane(segment, segments);
  placed = segment ?? placed;
}

const at = (time, among) => among.find(({ start, end }) => start <= time && time < end);

function follow(time) {
  ribbon.playhead = time;
  place(at(time, playback.stretches.filter(hasAffect)) ?? at(time, segments));
  reveal(time);
}

canvas.addEventListener("click", (event) => {
  const { time, channel, segments: row } = ribbon.locate(event);
  const segment = at(time, row);
  if (segment) select(segment);
  playback?.play([segment ?? { start: time, end: Infinity, channel }]);
});
canvas.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, Enter: 0 }[event.key];
  const segment = segments[segments.indexOf(ribbon.selected) + step];
  if (!segment) return;
  event.preventDefault();
  select(segment);
  playback?.play([segment]);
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

// One speaker's segments, one after another.
addEventListener("click", (event) => {
  const speaker = event.target.closest("[data-speaker]")?.dataset.speaker;
  if (speaker === undefined) return;
  const own = segments.filter((segment) => segment.speaker === speaker && !isSilent(segment));
  if (playback.stretches[0]?.speaker === speaker && playback.stretches.length > 1) player.pause();
  else playback.play(own);
});

view(0, seconds);
if (segments.length) select(segments[0]);
else byId("now").textContent = "There is no speech to show.";
