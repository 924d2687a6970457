// Elements are built from nodes and strings. No string is ever parsed as markup.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** A message of the server's, with its `commands` set as code. `kind` is "warning" or "error". */
export function notice(kind, message, ...actions) {
  const parts = message
    .split(/`([^`]+)`/)
    .map((part, index) => (index % 2 ? element("code", {}, part) : part));
  return element("div", { className: `notice ${kind}` }, element("p", {}, ...parts), ...actions);
}

/** It ignores a double click's second half, which was aimed at whatever stood there before. */
export function button(label, action) {
  const onclick = (event) => event.detail > 1 || action();
  return element("button", { type: "button", onclick }, label);
}

export const isTyping = () => Boolean($("input").value) && document.activeElement === $("input");

export const number = (value) => value.toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.floor(share * 100)}%`;
