// The search box: titles as you type, or Enter for items about those words.

import { ask, latestOnly } from "./api.js";
import { $, fill, h, icon } from "./dom.js";
import { row } from "./items.js";
import { change } from "./state.js";

const suggest = latestOnly(async (isStale) => {
  const words = $("query").value.trim();
  const found = words ? await ask(`items?n=6&q=${encodeURIComponent(words)}`) : [];
  if (isStale()) return;
  const about = h("li", {}, h("button.open.about", {}, icon("search"), `Recommend something about “${words}”`));
  fill($("matches"), found.map((record) => row(record)), about).hidden = !words;
});

$("query").oninput = $("query").onclick = () => suggest();

$("finder").onsubmit = (event) => {
  event.preventDefault();
  change({ about: $("query").value.trim() || null });
  $("query").value = "";
  $("query").focus();
  suggest();
};

$("finder").onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Escape") {
    $("query").focus();
    $("matches").hidden = true;
  } else if (step) {
    event.preventDefault();
    const stops = [$("query"), ...$("matches").querySelectorAll(".open")];
    const at = stops.findIndex((stop) => stop === event.target || stop.closest("li")?.contains(event.target));
    stops.at((at + step) % stops.length).focus();
  }
};

for (const type of ["pointerdown", "focusin"]) {
  document.addEventListener(type, (event) => {
    if (!$("finder").contains(event.target)) $("matches").hidden = true;
  });
}
