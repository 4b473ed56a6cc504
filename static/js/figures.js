// Each kind of chart, as Plotly traces and a layout. charts.js supplies the shared look.

import { token } from "./dom.js";

// Plotly reads tags and entities in text, and users' names must stay text.
const text = (name) =>
  name.replace(/[&<>]/g, (mark) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[mark]);
const LINES = ["#6f68ee", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999933"];
const SHARE = { tickformat: ".0%", range: [0, 1.02] };
const axis = (title, more = {}) => ({ title: { text: title, standoff: 8 }, ...more });

// Cells are placed by number, so that labels such as "1" and "2020-01" are not taken for
// quantities.
function heatmap({ rows, columns, shares, captions, hovers, xTitle, yTitle }) {
  const ticks = (names) => ({
    tickvals: names.map((_, at) => at),
    ticktext: names.map(text),
    ticklabeloverflow: "allow",
    showgrid: false,
  });
  const annotations = captions.flatMap((row, y) =>
    row.map((caption, x) => ({
      x,
      y,
      text: caption,
      showarrow: false,
      font: { color: token(shares[y][x] > 0.55 ? "on-accent" : "text") },
    })),
  );
  const trace = {
    type: "heatmap",
    z: shares,
    zmin: 0,
    zmax: 1,
    xgap: 2,
    ygap: 2,
    showscale: false,
    hoverongaps: false,
    colorscale: [
      [0, token("sunken")],
      [1, token("accent")],
    ],
    text: hovers,
    hoverinfo: "text",
  };
  const layout = {
    // Labels that slant upwards end at their column, so the last one cannot run off the picture.
    xaxis: axis(xTitle, { ...ticks(columns), autotickangles: [0, -45, -90] }),
    yaxis: axis(yTitle, { ...ticks(rows), autorange: "reversed" }),
  };
  return [
    [trace],
    { ...layout, annotations: rows.length <= 20 ? annotations.filter((note) => note.text) : [] },
  ];
}

export const FIGURES = {
  confusion({ labels, confusion }, { counts }) {
    const shares = confusion.map((row) =>
      row.map((count) => count / (row.reduce((a, b) => a + b) || 1)),
    );
    const each = (describe) =>
      confusion.map((row, y) => row.map((count, x) => describe(count, y, x)));
    return heatmap({
      rows: labels,
      columns: labels,
      shares,
      xTitle: "Predicted",
      yTitle: "True",
      captions: each((count, y, x) =>
        !count ? "" : counts ? `${count}` : `${Math.round(100 * shares[y][x])}%`,
      ),
      hovers: each(
        (count, y, x) => `${text(labels[y])} heard as ${text(labels[x])}: ${count} clips`,
      ),
    });
  },

  grid({ names, cells }) {
    const each = (describe, otherwise) =>
      cells.map((row) => row.map((cell) => (cell ? describe(cell) : otherwise)));
    return heatmap({
      rows: names,
      columns: names,
      shares: each((cell) => cell.uar, null),
      xTitle: "Tested on",
      yTitle: "Trained on",
      captions: each((cell) => `<b>${(100 * cell.uar).toFixed(1)}</b><br>${cell.clips} clips`, ""),
      hovers: names.map((from) => names.map((to) => `${text(from)} to ${text(to)}`)),
    });
  },

  scatter({ rating, points }) {
    const [x, y] = [1, 2].map((column) => points.map((point) => point[column]));
    const ends = [Math.min(...x, ...y), Math.max(...x, ...y)];
    const line = { color: token("muted"), dash: "dot", width: 1 };
    const dots = {
      x,
      y,
      customdata: points.map(([id]) => id),
      mode: "markers",
      marker: { color: token("accent"), size: 6, opacity: 0.45 },
      hovertemplate: "rated %{x:.3~g}, estimate %{y:.3~g}<extra></extra>",
    };
    return [
      [dots, { x: ends, y: ends, mode: "lines", line, hoverinfo: "skip" }],
      { xaxis: axis(`Rated ${text(rating)}`), yaxis: axis("Estimate"), hovermode: "closest" },
    ];
  },

  curves(fits) {
    const traces = fits.flatMap((fit, at) =>
      ["loss", "val_loss", "accuracy", "val_accuracy"]
        .filter((name) => fit[name])
        .map((name) => ({
          x: fit.epoch,
          y: fit[name],
          name: text(fit.name),
          legendgroup: `${at}`,
          showlegend: name === "loss",
          mode: fit.epoch.length > 1 ? "lines" : "markers",
          marker: { color: LINES[at % LINES.length] },
          line: {
            color: LINES[at % LINES.length],
            width: 1.8,
            dash: name.startsWith("val") ? "dot" : "solid",
          },
          ...(name.endsWith("accuracy") ? { xaxis: "x2", yaxis: "y2" } : {}),
        })),
    );
    return [
      traces,
      {
        showlegend: true,
        xaxis: axis("Epoch", { domain: [0, 0.43] }),
        yaxis: axis("Loss", { rangemode: "tozero" }),
        xaxis2: axis("Epoch", { domain: [0.57, 1] }),
        yaxis2: axis("Accuracy", { anchor: "x2", ...SHARE }),
      },
    ];
  },

  speakers: ({ speakers, series, colours }) => [
    series.map(([name, counts]) => ({
      type: "bar",
      name: text(name),
      x: speakers.map((speaker) => text(speaker || "unnamed")),
      y: counts,
      marker: { color: colours[name] },
    })),
    {
      barmode: "stack",
      showlegend: true,
      xaxis: axis("Speaker", { type: "category" }),
      yaxis: axis("Clips"),
    },
  ],

  durations: ({ counts, edges, title = "Seconds" }) => [
    [
      {
        type: "bar",
        x: counts.map((_, at) => (edges[at] + edges[at + 1]) / 2),
        y: counts,
        marker: { color: token("accent") },
      },
    ],
    { bargap: 0.08, xaxis: axis(text(title)), yaxis: axis("Clips") },
  ],

  "by-speaker"(speakers) {
    const sorted = speakers.toSorted((a, b) => b.uar - a.uar);
    return [
      [
        {
          type: "bar",
          x: sorted.map((s) => text(s.name)),
          y: sorted.map((s) => s.uar),
          hovertext: sorted.map((s) => `${s.clips} clips`),
          marker: { color: token("accent") },
        },
      ],
      { xaxis: axis("Speaker", { type: "category" }), yaxis: { tickformat: ".0%", range: [0, 1] } },
    ];
  },

  coverage: (points) => [
    [
      {
        x: points.map((p) => p.coverage),
        y: points.map((p) => p.accuracy),
        line: { color: token("accent") },
        hovertext: points.map((p) => `at least ${Math.round(100 * p.confidence)}% sure`),
      },
    ],
    {
      xaxis: axis("Share of clips answered, most confident first", SHARE),
      yaxis: axis("Accuracy", SHARE),
    },
  ],

  clip({ seconds, low, high, hertz, db }) {
    const wave = {
      x: seconds,
      yaxis: "y2",
      hoverinfo: "skip",
      mode: "lines",
      line: { width: 1, color: token("accent") },
    };
    return [
      [
        { ...wave, y: low },
        { ...wave, y: high, fill: "tonexty", fillcolor: token("accent") },
        {
          type: "heatmap",
          x: seconds,
          y: hertz,
          z: db,
          colorscale: "Viridis",
          showscale: false,
          hovertemplate: "%{x} s, %{y} Hz: %{z} dB<extra></extra>",
        },
      ],
      {
        xaxis: axis("Seconds"),
        yaxis: axis("Hz", { domain: [0, 0.7] }),
        yaxis2: { domain: [0.75, 1] },
      },
    ];
  },
};
