// Values that outlive a reload. They are kept for each store, since one port may serve several in turn.

/** `area` is "sessionStorage" for this tab alone, or "localStorage". A browser may refuse either. */
export function remembered(area, { store }, name, initial) {
  const key = `${name} ${store}`;
  let unsaved;
  return {
    get() {
      try {
        return unsaved ?? JSON.parse(window[area].getItem(key)) ?? initial;
      } catch {
        return initial;
      }
    },
    set(value) {
      try {
        window[area].setItem(key, JSON.stringify(value));
        unsaved = undefined;
      } catch {
        unsaved = value;
      }
    },
  };
}
