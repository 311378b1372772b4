// Requests to the server that sent this page.

import { $ } from "./dom.js";

let key = "";
let unlocking = null;

export const pathOf = (kind, id) => `${kind}/${encodeURIComponent(id)}`;

export async function ask(path, body) {
  const headers = { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) };
  const response = await fetch(`v1/${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) })
    .catch(() => Promise.reject(new Error("The server does not answer. Is it still running?")));
  if (response.status === 401) {
    await (unlocking ??= askForKey());
    return ask(path, body);
  }
  const text = await response.text();
  if (response.ok) return JSON.parse(text, idsAsText);
  throw new Error(text.startsWith("{") ? JSON.parse(text).detail : text);
}

// Wraps an async job so that it can tell when a later call has overtaken it.
export function latestOnly(job) {
  let calls = 0;
  return (...values) => {
    const call = ++calls;
    return job(() => call !== calls, ...values);
  };
}

// JavaScript would round a long whole number, and the server matches ids on their text anyway.
function idsAsText(name, value, context) {
  const isId = typeof value === "number" && (name === "item" || (Array.isArray(this) && Math.abs(value) >= 2 ** 53));
  return isId ? (context?.source ?? String(value)) : value;
}

function askForKey() {
  if (key) $("unlock-hint").textContent = "That was not the key. Try again.";
  $("key").value = "";
  $("unlock").showModal();
  return new Promise((resolve) => {
    $("unlock").onclose = () => {
      key = String.fromCharCode(...new TextEncoder().encode($("key").value.trim()));
      unlocking = null;
      resolve();
    };
  });
}
