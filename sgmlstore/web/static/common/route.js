// Where the user is: `#view?name=value`, so that Back, reloading and bookmarks work.

export function link(view, values = {}) {
  const given = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return given.size ? `#${view}?${given}` : `#${view}`;
}

/** Going to the present place shows it afresh. */
export function go(view, values) {
  const target = link(view, values);
  if (target === location.hash) dispatchEvent(new CustomEvent("hashchange", { detail: "again" }));
  else location.hash = target;
}

export function here() {
  const [view, ...rest] = location.hash.slice(1).split("?");
  return { view, values: Object.fromEntries(new URLSearchParams(rest.join("?"))) };
}

/** Amend the address to what the view already shows. It adds no step for Back. `state` outlives a reload. */
export function follow(view, values, state = history.state) {
  history.replaceState(state, "", link(view, values));
  dispatchEvent(new CustomEvent("hashchange", { detail: "followed" }));
}
