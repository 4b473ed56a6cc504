// The name and probability bars of one segment, on the live page and under a recording.

import { byId, element } from "./dom.js";

export function emotionTag(label, colours) {
  const tag = element("span", { className: "emotion" }, label);
  tag.style.setProperty("--colour", colours[label] ?? colours.unsure);
  return tag;
}

export const percent = (fraction) => `${Math.round(100 * fraction)}%`;

// Returns a function that shows a heading and an answer's probabilities, which are by label.
export function reading(labels, colours) {
  const rows = labels.map((label) => {
    const fill = element("i");
    Object.assign(fill.style, { background: colours[label], width: 0 });
    return [
      emotionTag(label, colours),
      element("span", { className: "bar" }, fill),
      element("span"),
    ];
  });
  byId("bars").replaceChildren(...rows.flat());
  return (heading, probabilities) => {
    byId("now").replaceChildren(...heading);
    rows.forEach(([, bar, figure], at) => {
      const probability = probabilities?.[labels[at]];
      bar.firstChild.style.width = percent(probability ?? 0);
      figure.textContent = probabilities ? percent(probability) : "";
    });
  };
}
