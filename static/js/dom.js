// Small helpers for building pages. Text always goes in as text, never as HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const token = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const minutes = Math.floor(rounded / 60);
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return minutes < 60
    ? `${minutes}:${rest}`
    : `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

export function say(notice, kind, ...content) {
  notice.className = `notice ${kind}`;
  notice.replaceChildren(...content);
}

export class Refusal extends Error {}

// Calls one of the server's JSON endpoints. A refusal is thrown with the server's own words.
export async function send(url, method, body, signal) {
  const csrf = document.querySelector("[name=csrfmiddlewaretoken]").value;
  const response = await fetch(url, {
    method,
    body,
    signal,
    headers: { Accept: "application/json", "X-CSRFToken": csrf },
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.status >= 500) throw new Error(`The server failed (${response.status}).`);
  throw new Refusal(
    answer?.detail ?? "The server refused. Reload the page, and sign in again if it asks.",
  );
}
