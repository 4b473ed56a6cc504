// What every page does. The larger parts load only where they are used.

import "./player.js";

addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
  if (event.target.matches(".secret")) event.target.select();
});

// The server does a repeated form's work once. This spares it the wait, and covers signing in.
const REPEAT_MS = 3000;
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => form.removeAttribute("aria-busy"), REPEAT_MS);
});

function inLocalTime() {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of document.querySelectorAll("time[data-local]"))
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, style);
}
inLocalTime();
addEventListener("htmx:afterSwap", inLocalTime);

document
  .querySelector('.sidebar [aria-current="page"]')
  ?.scrollIntoView({ block: "nearest", inline: "center" });
if (document.querySelector("[data-chart]")) import("./charts.js");
if (document.querySelector("[data-upload]")) import("./upload.js");
