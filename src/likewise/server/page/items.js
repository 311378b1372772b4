// The ways an item is shown: as a card, as a row, and in full in the drawer.

import { ask, latestOnly, pathOf } from "./api.js";
import { $, bars, fill, h, heaviestFirst, icon, label, nameOf, shown } from "./dom.js";
import { state, toggle } from "./state.js";

const FALLBACKS = { popular: "Popular", content: "By content" };

export function card(record, rank, facets) {
  const { tags, facts, blurb } = highlights(record, facets);
  const element = h("li.card", {},
    h("div.cover", {},
      monogram(record),
      record.source in FALLBACKS && h("span.source", {}, FALLBACKS[record.source]),
      h("span.rank", { ariaHidden: "true" }, String(rank))),
    h("h2", {}, opener(record)),
    facts.length && h("p.facts", {}, facts.join(" · ")),
    tags.length && h("p.tags", {}, tags.map((tag) => h("span", {}, shown(tag)))),
    blurb && h("p.blurb", {}, blurb.slice(0, 300)),
    h("p.why", {}, record.summary),
    opinionButtons(record, true));
  element.dataset.item = record.item;
  element.style.setProperty("--hue", hueOf(tags.length ? [...tags].sort().join() : nameOf(record)));
  return element;
}

export function row(record, note) {
  const element = h("li.row", {}, monogram(record),
    h("div", {}, opener(record), note && h("small", {}, note)), opinionButtons(record, false));
  element.style.setProperty("--hue", hueOf(nameOf(record)));
  return element;
}

export function opener(record) {
  return h("button.open", { type: "button", onclick: () => openDrawer(record) }, nameOf(record));
}

const openDrawer = latestOnly(async (isStale, record) => {
  const path = pathOf("items", record.item);
  const [item, similar] = await Promise.all([ask(path), ask(`${path}/similar?n=6&reasons=true`)]);
  if (isStale()) return;
  const details = Object.entries(item.details).filter(([, value]) => value !== null && value !== item.title);
  const reasons = (record.reasons ?? []).slice(0, 6).map((reason) => [reason.text, reason.contribution]);
  const close = h("button.close", { ariaLabel: "Close", onclick: () => $("drawer").close() }, icon("close"));
  fill($("drawer"), h("div", {},
    h("header", {}, h("h2", { id: "drawer-title" }, nameOf(item)), close),
    opinionButtons(item, true),
    bars("Why it is on the list", reasons, "bars.sentences"),
    bars("Keywords", heaviestFirst(item.keywords).slice(0, 6)),
    similar.length && [h("h3", {}, "Similar"), h("ul.similar", {}, similar.map((one) => row(one, one.summary)))],
    details.length && [h("h3", {}, "Details"),
      h("dl", {}, details.flatMap(([column, value]) => [h("dt", {}, label(column)), h("dd", {}, shown(value))]))]));
  if (!$("drawer").open) $("drawer").showModal();
  close.focus();
});

function opinionButtons(record, worded) {
  return h("div.opinion", {}, Object.entries({ like: "Like", dislike: "Dislike" }).map(([opinion, word]) => {
    const properties = { type: "button", ariaLabel: `${word} ${nameOf(record)}`, onclick: () => toggle(record, opinion) };
    const button = h(`button.${opinion}`, properties, icon(opinion), worded && word);
    Object.assign(button.dataset, { item: record.item, opinion });
    return showPressed(button);
  }));
}

function showPressed(button) {
  button.ariaPressed = String(state.opinions.get(button.dataset.item)?.opinion === button.dataset.opinion);
  return button;
}

function highlights({ details, title }, facets) {
  const filled = facets.filter(({ column }) => details[column] !== null && details[column] !== undefined);
  const having = (...roles) => filled.filter(({ role }) => roles.includes(role)).map(({ column }) => [column, details[column]]);
  const isProse = (value) => typeof value === "string" && value !== title && value.split(" ", 8).length === 8;
  return {
    blurb: Object.values(details).find(isProse),
    tags: having("tags").flatMap(([, values]) => values).slice(0, 3),
    facts: [
      ...having("category").slice(0, 2).map(([, value]) => shown(value)),
      ...having("number", "level").slice(0, 2).map(([column, value]) => `${label(column)} ${shown(value)}`),
    ].slice(0, 3),
  };
}

function monogram(record) {
  const initials = (nameOf(record).match(/(?<![\p{L}\p{M}\p{N}'’])[\p{Lu}\p{Lo}]/gu) ?? [...nameOf(record)]).slice(0, 2);
  return h("span.monogram", { ariaHidden: "true" }, initials.join(""));
}

function hueOf(text) {
  return [...text].reduce((hue, letter) => (hue * 31 + letter.codePointAt(0)) % 359, 7);
}

document.addEventListener("statechange", () => document.querySelectorAll(".opinion button").forEach(showPressed));
$("drawer").onclick = (event) => event.target === $("drawer") && $("drawer").close();
