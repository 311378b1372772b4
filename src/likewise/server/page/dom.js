// Building elements. Strings only ever become text nodes, so no title can turn into markup.

export const $ = (id) => document.getElementById(id);

export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
  return element;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  use.setAttribute("href", `#${name}-icon`);
  svg.ariaHidden = "true";
  return fill(svg, use);
}

export const nameOf = (record) => record.title ?? String(record.item);

export const label = (column) => column.split(".").at(-1).replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export function shown(value) {
  if (Array.isArray(value)) return value.slice(0, 30).map(shown).join(", ");
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return typeof value === "number" ? String(Number(value.toFixed(4))) : String(value);
}

// An object puts keys such as "1999" first, whatever order the server sent.
export const heaviestFirst = (terms) => Object.entries(terms).sort(([, one], [, other]) => other - one);

// Signed weights as bars, on the scale of the largest.
export function bars(heading, weights, style = "bars") {
  const largest = Math.max(...weights.map(([, weight]) => Math.abs(weight)));
  const rows = weights.map(([name, weight]) => {
    const bar = h(weight < 0 ? "i.against" : "i", { role: "img", ariaLabel: weight.toPrecision(2) });
    bar.style.setProperty("--share", Math.abs(weight) / largest || 0);
    return h("li", { title: weight.toPrecision(2) }, h("span", {}, name), bar);
  });
  return rows.length ? [h("h3", {}, heading), h(`ul.${style}`, {}, rows)] : [];
}

// Replaces a list's children and slides those that stay from their old places to their new ones.
export function rearrange(list, children) {
  const before = new Map([...list.children].map((child) => [child.dataset.item, child.getBoundingClientRect()]));
  fill(list, children);
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const after = children.map((child) => child.getBoundingClientRect());
  children.forEach((child, at) => {
    const from = before.get(child.dataset.item);
    const start = from ? { translate: `${from.x - after[at].x}px ${from.y - after[at].y}px` } : { opacity: 0, scale: 0.96 };
    child.animate([{ ...start, offset: 0 }], { duration: 320, easing: "cubic-bezier(.2, .8, .2, 1)" });
  });
}
