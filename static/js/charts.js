// Loads Plotly, draws every chart on the page, and redraws them as the theme or the data changes.

import { element, token } from "./dom.js";
import { FIGURES } from "./figures.js";
import { play } from "./player.js";

await new Promise((onload) =>
  document.head.append(
    element("script", { src: new URL("../plotly/plotly.min.js", import.meta.url), onload }),
  ),
);

const saveAs = (format, icon) => ({
  name: format,
  title: `Save as ${format.toUpperCase()}`,
  icon,
  click: (figure) =>
    Plotly.downloadImage(figure, {
      format,
      filename: figure.dataset.chart,
      scale: format === "png" ? 3 : 1,
    }),
});
const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [[saveAs("png", Plotly.Icons.camera), saveAs("svg", Plotly.Icons.disk)]],
};

function themed(layout) {
  const look = { gridcolor: token("line"), zeroline: false, automargin: true, fixedrange: true };
  for (const name of Object.keys(layout).filter((key) => key.includes("axis")))
    layout[name] = { ...look, ...layout[name] };
  return {
    paper_bgcolor: token("surface"),
    plot_bgcolor: token("surface"),
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: token("muted") },
    margin: { l: 8, r: 8, t: 22, b: 8 },
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", traceorder: "normal" },
    ...layout,
  };
}

// Lists some of a result's clips beside its chart, and starts to play them.
async function listClips(card, query) {
  const list = card.parentElement.querySelector("[data-clips]");
  await htmx.ajax("GET", `${card.dataset.cellUrl}?${new URLSearchParams(query)}`, list);
  list.hidden = false;
  list.scrollIntoView({ block: "nearest" });
  play(list.querySelector("[data-play]"));
}

function listenToPoints(figure, card) {
  figure.on("plotly_click", ({ points }) => listClips(card, { point: points[0].customdata }));
}

function listenToCells(figure, card, labels) {
  const form = card.querySelector("[data-cell-form]");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    listClips(card, new FormData(form));
  });
  figure.on("plotly_click", ({ points: [{ x, y }] }) => {
    [form.truth.value, form.predicted.value] = [labels[y], labels[x]];
    form.requestSubmit();
  });
}

async function show(figure) {
  const source = figure.querySelector("script");
  let data = JSON.parse(source.textContent);
  source.remove();
  const card = figure.closest(".card");
  const counts = card.querySelector("[data-counts]");
  const draw = () => {
    const [traces, layout] = FIGURES[figure.dataset.chart](data, { counts: counts?.checked });
    return Plotly.react(figure, traces, themed(layout), CONFIG);
  };
  await draw();
  addEventListener("themechange", draw);
  counts?.addEventListener("change", draw);
  if (card.dataset.cellUrl)
    (data.points ? listenToPoints : listenToCells)(figure, card, data.labels);
  if (card.dataset.refresh) {
    setInterval(async () => {
      // While the server is away, the last curves stay.
      data = await fetch(card.dataset.refresh)
        .then((response) => response.json())
        .catch(() => data);
      draw();
    }, 2000);
  }
}

document.querySelectorAll("[data-chart]").forEach(show);
