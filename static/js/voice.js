// Teach it my voice: records one take at a time, and leads on to the next.

import { byId, say, send } from "./dom.js";
import { offerMicrophones, openMicrophone, toPcm16 } from "./microphone.js";

const LONGEST_SECONDS = 15;
const [form, status] = [byId("voice"), byId("status")];
const buttons = [...form.querySelectorAll("[data-emotion]")];
const refreshMicrophones = offerMicrophones(byId("device"));
let finish = null;

async function record(button) {
  const chunks = [];
  const finished = new Promise((resolve) => (finish = resolve));
  const onSamples = (samples) => chunks.push(toPcm16(samples)) > 10 * LONGEST_SECONDS && finish();
  const microphone = await openMicrophone({
    deviceId: byId("device").value,
    onSamples,
    onLost: finish,
  });
  refreshMicrophones();
  const { emotion, sentence } = button.dataset;
  button.textContent = "Done";
  button.classList.add("recording");
  say(
    status,
    "",
    `Recording (${emotion}). Say: ${form.querySelectorAll("th")[Number(sentence) + 1].textContent}`,
  );
  await finished;
  microphone.close();
  const query = new URLSearchParams({ emotion, sentence, rate: microphone.rate });
  const { audio } = await send(`${form.dataset.takes}?${query}`, "POST", new Blob(chunks));
  button.nextElementSibling.dataset.play = audio;
  button.nextElementSibling.hidden = false;
}

async function press(button) {
  if (finish) return finish();
  for (const other of buttons) other.disabled = other !== button;
  let problem = null;
  await record(button).catch((error) => (problem = error));
  finish = null;
  button.classList.remove("recording");
  button.textContent = button.nextElementSibling.hidden ? "Record" : "Again";
  for (const other of buttons) other.disabled = false;
  const missing = buttons.filter((other) => other.nextElementSibling.hidden);
  if (problem) return say(status, "error", problem.message);
  say(
    status,
    "success",
    missing.length
      ? `Saved. ${missing.length} to go.`
      : "That is all of them. Now make your model.",
  );
  (missing[0] ?? form.querySelector(".primary")).focus();
}

// The second click of a double click would end the take at once.
for (const button of buttons)
  button.addEventListener("click", ({ detail }) => detail < 2 && press(button));
