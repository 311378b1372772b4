// A control for each column that can be filtered on, and the `where` that they add up to.

import { $, fill, h, label, shown } from "./dom.js";

const FACETS_OPEN = 3;
const VALUES_SHOWN = 8;

let controls = [];

export function showFacets(facets) {
  const useful = facets.filter((facet) => (facet.values ? facet.values.length > 1 : facet.min !== facet.max));
  controls = useful.map((facet) => ({ column: facet.column, ...(facet.values ? choices(facet) : range(facet)) }));
  const sets = controls.map(({ column, element }) => h("fieldset", {}, h("legend", { title: column }, label(column)), element));
  const rest = sets.slice(FACETS_OPEN);
  fill($("facets"), sets.slice(0, FACETS_OPEN), rest.length && h("details", {}, h("summary", {}, "More filters"), rest));
}

export function where() {
  return Object.fromEntries(controls.map(({ column, read }) => [column, read()]).filter(([, wanted]) => Object.keys(wanted).length));
}

function choices({ values }) {
  const boxes = values.map(() => h("input", { type: "checkbox" }));
  const chips = values.map(({ value }, at) => h("label.chip", { hidden: at >= VALUES_SHOWN }, boxes[at], shown(value)));
  const onclick = () => {
    chips.forEach((chip) => (chip.hidden = false));
    boxes[VALUES_SHOWN].focus();
    more.remove();
  };
  const more = values.length > VALUES_SHOWN && h("button.link", { type: "button", onclick }, `${values.length - VALUES_SHOWN} more`);
  return {
    element: h("div.chips", {}, chips, more),
    read: () => values.filter((_, at) => boxes[at].checked).map(({ value }) => value),
  };
}

function range({ column, role, min, max }) {
  const bound = (word, limit) =>
    h("input", { type: role === "date" ? "date" : "number", step: "any", placeholder: shown(limit), ariaLabel: `${label(column)} ${word}` });
  const bounds = { gte: bound("from", min), lte: bound("up to", max) };
  return {
    element: h("div.range", {}, bounds.gte, "to", bounds.lte),
    read: () => Object.fromEntries(Object.entries(bounds).filter(([, input]) => input.value).map(([name, input]) => [name, input.value])),
  };
}
