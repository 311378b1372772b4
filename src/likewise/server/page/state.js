// What the person at the page has said so far. Each step can be undone; none is sent as an event.

import { nameOf } from "./dom.js";

const BLANK = { user: null, about: null, opinions: new Map() };
const earlier = [];

export let state = BLANK;

export const canUndo = () => earlier.length > 0;
export const isBlank = () => state.user === null && !state.about && !state.opinions.size;

export function change(parts) {
  earlier.push(state);
  become({ ...state, ...parts });
}

export const undo = () => canUndo() && become(earlier.pop());
export const startAs = (user) => change({ ...BLANK, user });

// Giving the same opinion again takes it back.
export function toggle(record, opinion) {
  const opinions = new Map(state.opinions);
  if (opinions.get(record.item)?.opinion === opinion) opinions.delete(record.item);
  else opinions.set(record.item, { item: record.item, title: nameOf(record), opinion });
  change({ opinions });
}

export function person() {
  const having = (opinion) => [...state.opinions.values()].filter((one) => one.opinion === opinion).map((one) => one.item);
  return { user: state.user, liked: having("like"), disliked: having("dislike") };
}

function become(next) {
  state = next;
  document.dispatchEvent(new Event("statechange"));
}
