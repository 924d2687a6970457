// The API reference, drawn by Swagger UI.

import { currentKey, watchKey } from "./key.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

const spec = await (await fetch("openapi.json")).json();

const reference = SwaggerUIBundle({
  // Only the browser knows the prefix that a proxy puts before our paths.
  spec: { ...spec, servers: [{ url: new URL(".", location).href.slice(0, -1) }] },
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null, // the default is a service on the internet
  onComplete: useKey,
});
watchKey(useKey);

/** "Try it out" sends the key that was entered on the page. */
function useKey() {
  if (currentKey()) reference.preauthorizeApiKey("key", currentKey());
  else if (reference.authSelectors.authorized().has("key")) reference.authActions.logout(["key"]);
}
