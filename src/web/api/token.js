// The access token, kept in session storage.

const STORAGE_KEY = `rowgate-token ${new URL(".", location.href).pathname}`;

/** Dispatches `change` when the token is set or cleared. */
export const tokenEvents = new EventTarget();

export function getToken() {
  return sessionStorage.getItem(STORAGE_KEY);
}

/** @param {string | null} token */
export function setToken(token) {
  if (token) sessionStorage.setItem(STORAGE_KEY, token);
  else sessionStorage.removeItem(STORAGE_KEY);
  tokenEvents.dispatchEvent(new Event("change"));
}
