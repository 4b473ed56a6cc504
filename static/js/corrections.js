// Giving a segment a user's own label, or another speaker.

import { byId, Refusal, send } from "./dom.js";

const PATIENCE_MS = 15_000;
const SUMMARIES = ["shares", "speakers"];

async function refreshSummaries(isStale) {
  const text = await (await fetch(location.href)).text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (isStale()) return;
  for (const id of SUMMARIES) {
    const [shown, fresh] = [byId(id), page.getElementById(id)];
    const inputs = [...(shown?.querySelectorAll("input") ?? [])];
    if (fresh && inputs.every((input) => input.value === input.defaultValue))
      shown?.replaceWith(fresh);
  }
}

function speakerOptions(segments) {
  const names = new Set(segments.map(({ speaker }) => speaker));
  let number = names.size + 1;
  while (names.has(`Speaker ${number}`)) number++;
  const others = [...names].map((name) => new Option(name, name));
  return [...others, new Option("Somebody new", `Speaker ${number}`)];
}

// Returns a function that turns the form to a segment. One change is sent at a time, and only the
// latest of those that wait, so a slow reply can never undo a later choice.
export function corrections(form, segments, onChange) {
  const waiting = new Map();
  const status = byId("corrected");
  let [shown, isSending, changes] = [null, false, 0];

  function show(segment) {
    shown = segment;
    const values = {
      emotion: segment.correction,
      speaker: segment.speaker,
      ...waiting.get(segment),
    };
    // Replacing a list would close it under the user's hand.
    if (!waiting.has(segment) || form.speaker.value !== values.speaker)
      form.speaker.replaceChildren(...speakerOptions(segments));
    for (const [name, value] of Object.entries(values)) {
      if (![...form[name].options].some((option) => option.value === value))
        form[name].add(new Option(value, value));
      form[name].value = value;
    }
    form.hidden = false;
  }

  async function sendAll() {
    let problem = null;
    while (waiting.size) {
      const [[segment, values]] = waiting;
      try {
        const [url, body] = [`${form.dataset.url}${segment.id}/`, new URLSearchParams(values)];
        Object.assign(segment, await send(url, "POST", body, AbortSignal.timeout(PATIENCE_MS)));
      } catch (error) {
        problem = error instanceof Refusal ? error.message : "The server could not be reached.";
      }
      if (waiting.get(segment) === values) waiting.delete(segment);
    }
    return problem;
  }

  form.addEventListener("change", async ({ target }) => {
    waiting.set(shown, { ...waiting.get(shown), [target.name]: target.value });
    [status.className, status.textContent, changes] = ["hint", "Saving…", changes + 1];
    if (isSending) return;
    isSending = true;
    const problem = await sendAll();
    isSending = false;
    const labelled = segments.filter(({ correction }) => correction).length;
    status.className = problem ? "notice error" : "hint";
    status.textContent = problem ? `Not saved. ${problem}` : `Saved. ${labelled} labelled so far.`;
    onChange();
    const sent = changes;
    if (!problem) refreshSummaries(() => changes !== sent).catch(() => {});
  });
  return show;
}
