// Arousal and valence: as curves under a speaker's ribbon, and as a point on their plane.

import { byId, token } from "./dom.js";

const CURVES = [
  { name: "arousal", colour: "accent", dashes: [] },
  { name: "valence", colour: "text", dashes: [4, 3] },
];
const LEAST_STEP_PIXELS = 8;
const LONGEST_GAP_SECONDS = 20;
const [PLANE_RADIUS, TRAIL] = [78, 5];

export const hasAffect = (segment) => (segment.arousal ?? segment.valence ?? null) !== null;

// A point for each segment. Those that would crowd each other are averaged, by their lengths.
function points(segments, name, xOf) {
  const step = LEAST_STEP_PIXELS / (xOf(1) - xOf(0));
  const found = [];
  for (const { start, end, [name]: value = null } of segments) {
    if (value === null) continue;
    const [middle, last] = [(start + end) / 2, found.at(-1)];
    const column = Math.floor(middle / step);
    if (column !== last?.column) {
      const joined = start - last?.end < Math.max(LONGEST_GAP_SECONDS, 2 * step);
      found.push({ column, joined, seconds: 0, time: 0, value: 0 });
    }
    const point = found.at(-1);
    point.seconds += end - start;
    const share = (end - start) / point.seconds;
    point.time += share * (middle - point.time);
    point.value += share * (value - point.value);
    point.end = end;
  }
  return found;
}

export function drawCurves(pen, segments, xOf, { top, height, width }) {
  const yOf = (value) => top + height / 2 - Math.max(-1, Math.min(1, value)) * (height / 2 - 4);
  pen.save();
  pen.fillStyle = token("line");
  pen.fillRect(0, yOf(0), width, 1);
  pen.lineWidth = 1.5;
  for (const { name, colour, dashes } of CURVES) {
    const [line, dots] = [new Path2D(), new Path2D()];
    for (const { time, value, joined } of points(segments, name, xOf)) {
      const [x, y] = [xOf(time), yOf(value)];
      line[joined ? "lineTo" : "moveTo"](x, y);
      if (x < 0 || x > width) continue;
      dots.moveTo(x, y);
      dots.arc(x, y, 2, 0, 2 * Math.PI);
    }
    pen.strokeStyle = pen.fillStyle = token(colour);
    pen.setLineDash(dashes);
    pen.stroke(line);
    pen.fill(dots);
  }
  pen.restore();
}

// The trail is of the same speaker's last segments. With no segment, nothing of this is shown.
export function showOnPlane(segment, segments) {
  const plane = byId("plane");
  plane.hidden = byId("curves").hidden = !segment;
  if (!segment) return;
  const isPlaced = hasAffect(segment);
  const earlier = segments.filter(
    (other) => other.speaker === segment.speaker && other.start < segment.start && hasAffect(other),
  );
  const places = (isPlaced ? [...earlier.slice(-TRAIL), segment] : []).map(
    ({ arousal, valence }) => [PLANE_RADIUS * (valence ?? 0), -PLANE_RADIUS * (arousal ?? 0)],
  );
  const [x, y] = places.at(-1) ?? [0, 0];
  const point = { transform: `translate(${x}px, ${y}px)`, opacity: Number(isPlaced) };
  Object.assign(plane.querySelector("circle").style, point);
  plane.querySelector("polyline").setAttribute("points", places.join(" "));
  plane.querySelector("figcaption").textContent = CURVES.filter(({ name }) => segment[name] != null)
    .map(({ name }) => `${name} ${segment[name].toFixed(2)}`)
    .join(", ");
}
