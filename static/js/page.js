// What every page does. The larger parts load only where they are used.

import "./player.js";

addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.target.matches(".secret")) event.target.select();
});

document
  .querySelector('.sidebar [aria-current="page"]')
  ?.scrollIntoView({ block: "nearest", inline: "center" });
if (document.querySelector("[data-chart]")) import("./charts.js");
if (document.querySelector("[data-upload]")) import("./upload.js");
