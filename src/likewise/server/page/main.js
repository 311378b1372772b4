// Asks for the list whenever anything changes, and draws it with the person beside it.

import { ask, latestOnly, pathOf } from "./api.js";
import { $, bars, fill, h, heaviestFirst, icon, rearrange, shown } from "./dom.js";
import { showFacets, where } from "./filters.js";
import "./finder.js";
import { card, opener } from "./items.js";
import { canUndo, change, isBlank, person, startAs, state, toggle, undo } from "./state.js";

const PAGE_SIZE = 12;
const NEWCOMER_DIVERSITY = 0.6;

let overview;
let sliderMoved = false;

const refresh = latestOnly(async (isStale) => {
  if (!sliderMoved) $("diversity").value = isBlank() ? NEWCOMER_DIVERSITY : 0;
  $("diversity-value").value = `${Math.round(100 * $("diversity").value)}%`;
  $("list").ariaBusy = "true";
  const [records, taste, user] = await Promise.all([
    listFrom(0),
    ask("taste", person()),
    state.user !== null && ask(pathOf("users", state.user)),
  ]).finally(() => isStale() || ($("list").ariaBusy = "false"));
  if (isStale()) return;
  $("problem").hidden = true;
  showIntro();
  showPerson(taste, user);
  keepingFocus(() => rearrange($("list"), cardsOf(records, 0)));
  $("empty").hidden = records.length > 0;
  $("more").onclick = () => showMore(isStale);
});

function listFrom(offset) {
  const filters = { where: where(), diversity: Number($("diversity").value) };
  return ask("recommendations", { ...person(), about: state.about, ...filters, n: PAGE_SIZE, offset, reasons: true, details: true });
}

function cardsOf(records, offset) {
  $("more").hidden = records.length < PAGE_SIZE;
  return records.map((record, at) => card(record, offset + at + 1, overview.facets));
}

async function showMore(isStale) {
  const offset = $("list").children.length;
  const records = await listFrom(offset);
  if (isStale() || offset !== $("list").children.length) return;
  $("list").append(...cardsOf(records, offset));
  $("list").children[offset]?.querySelector(".open").focus();
}

function showIntro() {
  const { liked, disliked } = person();
  const counted = (items, noun) => items.length && `${items.length} ${noun}${items.length > 1 ? "s" : ""}`;
  const grounds = [state.user !== null && "their history", counted(liked, "like"), counted(disliked, "dislike"), state.about && `“${state.about}”`];
  $("heading").textContent = isBlank() ? "What do you like?" : `Picked for ${state.user ?? "you"}`;
  $("lead").textContent = isBlank()
    ? "Here are some favourites. Like or dislike a few, and watch the list become yours."
    : `Based on ${new Intl.ListFormat("en").format(grounds.filter(Boolean))}.`;
  $("undo").disabled = !canUndo();
  $("reset").disabled = isBlank();
}

function showPerson(taste, user) {
  const removable = (kind, text, onclick) =>
    h(`button.chip.${kind}`, { onclick, ariaLabel: `Take back ${text}` }, icon(kind), h("span", {}, text), icon("close"));
  $("user").value = state.user ?? "";
  $("suggested").hidden = !isBlank();
  fill($("opinions"),
    state.about && removable("search", state.about, () => change({ about: null })),
    [...state.opinions.values()].map((one) => removable(one.opinion, one.title, () => toggle(one, one.opinion))));
  const terms = heaviestFirst(taste);
  const leanings = [...terms.filter(([, weight]) => weight > 0).slice(0, 5), ...terms.filter(([, weight]) => weight < 0).slice(-2)];
  fill($("taste"), bars("Taste", leanings));
  fill($("history"), user && [h("h3", {}, `History · ${user.seen.toLocaleString()}`), h("ul.history", {}, user.history.map(entry))]);
}

function entry(met) {
  const mark = h(`span.${met.opinion}`, { role: "img", ariaLabel: met.opinion }, icon(met.opinion));
  return h("li", {}, mark, opener(met), met.rating !== null && h("small", {}, `${shown(met.rating)} ★`));
}

// A liked card leaves the list, so the keyboard moves on to the one that takes its place.
function keepingFocus(redraw) {
  const buttons = () => [...$("list").querySelectorAll("button")];
  const at = buttons().indexOf(document.activeElement);
  redraw();
  buttons()[at]?.focus({ preventScroll: true });
}

async function viewAs(user) {
  if (user !== null) await ask(`${pathOf("users", user)}?n=0`);
  startAs(user);
}

function listen() {
  document.addEventListener("statechange", () => refresh());
  $("facets").oninput = () => refresh();
  $("facets").onsubmit = (event) => event.preventDefault();
  $("diversity").oninput = () => {
    sliderMoved = true;
    refresh();
  };
  $("undo").onclick = undo;
  $("reset").onclick = () => startAs(null);
  $("person").onsubmit = (event) => {
    event.preventDefault();
    viewAs($("user").value || null);
  };
  document.addEventListener("keydown", (event) => {
    if (event.target.matches("input:not([type=checkbox], [type=range])")) return;
    if (event.key === "z" && (event.ctrlKey || event.metaKey)) undo();
    if (event.key === "/") {
      event.preventDefault();
      $("query").focus();
    }
  });
}

async function start() {
  for (const panel of document.querySelectorAll(".panel")) panel.open = matchMedia("(min-width: 761px)").matches;
  overview = await ask("overview");
  const users = overview.some_users.map(String);
  document.title = `${overview.name} · Likewise`;
  $("overview").textContent = `${overview.items.toLocaleString()} items · ${overview.users.toLocaleString()} users · ${overview.model}`;
  fill($("some-users"), users.map((value) => h("option", { value })));
  fill($("suggested"), users.length && "Try", users.slice(0, 3).map((user) => h("button.link", { onclick: () => viewAs(user) }, user)));
  showFacets(overview.facets);
  listen();
  await refresh();
}

addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  fill($("problem"), event.reason.message).hidden = false;
  $("undo").disabled = !canUndo();
});
start();
