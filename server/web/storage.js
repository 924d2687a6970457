// What outlasts a reload. A browser may forbid storage, and the page must work there too.

// Servers behind different prefixes share one origin, and so one storage.
const entry = (name) => `ct2serve:${new URL(".", location).pathname}:${name}`;

function store(kind) {
  const unsaved = new Map(); // what the browser refused to store lasts until the page closes
  return {
    get(name) {
      try {
        return unsaved.has(name) ? unsaved.get(name) : JSON.parse(window[kind].getItem(entry(name)));
      } catch {
        return null;
      }
    },
    set(name, value) {
      try {
        window[kind].setItem(entry(name), JSON.stringify(value));
        unsaved.delete(name);
      } catch {
        unsaved.set(name, value);
      }
    },
  };
}

export const tab = store("sessionStorage");
export const device = store("localStorage");
