// The API reference, drawn by Swagger UI.

const dark = matchMedia("(prefers-color-scheme: dark)");
dark.onchange = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.onchange();

const spec = await (await fetch("openapi.json")).json();

SwaggerUIBundle({
  // Only the browser knows the prefix that a proxy puts before our paths.
  spec: { ...spec, servers: [{ url: new URL(".", location).href.slice(0, -1) }] },
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null, // the default is a service on the internet
});
