// The API key. A remembered key is shared by every tab, and any other belongs to one tab.
// No tab keeps its own copy of a remembered key, so none can go on using an old one.

import { device, tab } from "./storage.js";

export const currentKey = () => device.get("key") ?? tab.get("key");

let lastSeen = currentKey();

/** Null forgets the key. */
export function setKey(key, remember = false) {
  device.set("key", remember ? key : null);
  tab.set("key", remember ? null : key);
  lastSeen = key;
}

/** Calls `listener` when another tab has remembered or forgotten a key. */
export function watchKey(listener) {
  const check = () => {
    if (device.get("key")) tab.set("key", null);
    if (currentKey() === lastSeen) return;
    lastSeen = currentKey();
    listener();
  };
  addEventListener("storage", check);
  addEventListener("pageshow", check); // a page that the Back button restores has missed events
}
