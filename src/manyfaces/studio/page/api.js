// Calls to the studio's HTTP API.

import { make, notify } from "./dom.js";

async function send(path, { query = {}, body, signal } = {}) {
  const url = `api/${path}?${new URLSearchParams(query)}`;
  const reply = await fetch(url, { method: body ? "POST" : "GET", body, signal }).catch((error) => {
    throw signal?.aborted ? error : new Error("the studio is not answering. Start it again with “manyfaces studio”");
  });
  if (!reply.ok) throw Object.assign(new Error((await reply.json()).error), { status: reply.status });
  return reply;
}

export const ask = async (path, options) => (await send(path, options)).json();

/** Saves an archive as `name`, and shows `button` as busy meanwhile. */
export async function download(button, name, path, options) {
  if (button.ariaBusy === "true") return;
  button.ariaBusy = true;
  try {
    const href = URL.createObjectURL(await (await send(`${path}.zip`, options)).blob());
    make("a", { href, download: `${name}.zip` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  } catch (error) {
    notify(error);
  }
  button.ariaBusy = false;
}
