// What outlasts a reload. A browser may forbid storage, and the page must work there too.

function store(kind) {
  // Servers behind different prefixes share one origin, and so one storage.
  const entry = (name) => `ct2serve:${location.pathname}:${name}`;
  return {
    get(name) {
      try {
        return JSON.parse(window[kind].getItem(entry(name)));
      } catch {
        return null;
      }
    },
    set(name, value) {
      try {
        window[kind].setItem(entry(name), JSON.stringify(value));
      } catch {
        // It lasts until the page closes.
      }
    },
  };
}

export const tab = store("sessionStorage");
export const device = store("localStorage");
