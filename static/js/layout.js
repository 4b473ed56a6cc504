// The import preview: lists the labels of whichever field is chosen as the emotion.

import { byId, element } from "./dom.js";

const meanings = new Map(JSON.parse(byId("meanings").textContent));
const field = byId("id_emotion");

function listLabels() {
  const rows = (meanings.get(field.value) ?? []).map(([label, meaning]) => {
    const means = element("input", {
      name: "means",
      value: meaning,
      maxLength: 100,
      ariaLabel: `What ${label} means`,
    });
    means.setAttribute("list", "emotions");
    return element(
      "li",
      {},
      label,
      element("input", { type: "hidden", name: "label", value: label }),
      means,
    );
  });
  byId("labels").replaceChildren(...rows);
}

field.addEventListener("change", listLabels);
listLabels();

byId("layout").addEventListener("change", ({ target }) => {
  if (target.name !== "name") byId("stale")?.removeAttribute("hidden");
});
