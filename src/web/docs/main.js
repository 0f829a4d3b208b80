// Starts Swagger UI with this server's OpenAPI description.

import { getToken } from "../api/token.js";
import { addFileUploads } from "./file-uploads.js";

const serverUrl = new URL(".", location.href).href.slice(0, -1);

/** Replaces the description's `servers`, so that "Try it out" calls this server under its base path. */
function createServerUrlPlugin() {
  /** @param {(description: object) => unknown} update */
  const updateJsonSpec = (update) => (/** @type {object} */ description) =>
    update({ ...addFileUploads(description), servers: [{ url: serverUrl }] });
  return { statePlugins: { spec: { wrapActions: { updateJsonSpec } } } };
}

const swaggerUi = SwaggerUIBundle({
  dom_id: "#api-docs",
  url: "openapi.yaml",
  validatorUrl: null,
  deepLinking: true,
  plugins: [createServerUrlPlugin],
  onComplete() {
    const token = getToken();
    if (token) swaggerUi.preauthorizeApiKey("token", token);
  },
});

const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
const applyColorScheme = () => document.documentElement.classList.toggle("dark-mode", darkModeQuery.matches);
darkModeQuery.addEventListener("change", applyColorScheme);
applyColorScheme();
