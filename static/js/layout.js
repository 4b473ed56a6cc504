// The import preview: lists the labels of whichever field is chosen as the emotion.

import { byId, element } from "./dom.js";

const values = new Map(Object.entries(JSON.parse(byId("values").textContent)));
const field = byId("id_emotion");

function listLabels() {
  const rows = (values.get(field.value) ?? []).map((label) => {
    const means = element("input", {
      name: "means",
      value: label,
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
