// Calls to the studio's HTTP API.

import { make, notify } from "./dom.js";
import { request } from "./http.js";

const SILENCE = "the studio is not answering. Start it again with “manyfaces studio”";

const send = (path, options = {}) => request(path, SILENCE, { method: options.body ? "POST" : "GET", ...options });

export const ask = async (path, options) => (await send(path, options)).json();

/** Saves a reply of that `kind` as `name`, and shows `button` as busy meanwhile. */
export async function download(button, name, path, options, kind = "zip") {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  try {
    const href = URL.createObjectURL(await (await send(`${path}.${kind}`, options)).blob());
    make("a", { href, download: `${name}.${kind}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    notify(error);
  }
  button.ariaBusy = false;
}
