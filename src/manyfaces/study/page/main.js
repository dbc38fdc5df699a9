// One participant's way through the study. The server knows their place; the page keeps nothing.

import { $, make, notify } from "./dom.js";
import { form } from "./form.js";
import { request } from "./http.js";
import * as stopwatch from "./stopwatch.js";

const headers = { Authorization: `Bearer ${encodeURIComponent(location.hash.slice(1))}` };
const PATIENCE = 40_000; // milliseconds

async function ask(path, silence, options) {
  try {
    return await (await request(path, silence, { headers, signal: AbortSignal.timeout(PATIENCE), ...options })).json();
  } catch (error) {
    throw error.status ? error : new Error(silence);
  }
}

function show(id) {
  if ($(id).hidden) scrollTo(0, 0);
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  $(id).querySelector("h1").focus({ preventScroll: true });
}

/** Shows the next face with nothing chosen, or the end. */
async function present({ done, total, image }) {
  if (!image) return show("thanks");
  await make("img", { src: image }).decode();
  $("face").src = image;
  $("place").textContent = done + 1;
  $("saved").textContent = done ? `${done} saved` : "";
  Object.assign($("progress"), { max: total, value: done });
  $("form").reset();
  show("rating");
  stopwatch.restart();
}

function begin(first) {
  const chosen = form(first.questions);
  let place = first.done + 1;
  let sending = false;

  $("form").onsubmit = async (event) => {
    event.preventDefault();
    if (sending || !chosen()) return;
    sending = true;
    try {
      const query = { ...chosen(), place, milliseconds: stopwatch.read() };
      const silence = "the study is not answering. Your earlier answers are safe; try this one again in a moment";
      const next = await ask("answer", silence, { method: "POST", query });
      await present(next);
      place = next.done + 1;
      notify(next.kept ? null : new Error("you had already answered that face, so your first answer stands"));
    } catch (error) {
      notify(error);
    }
    sending = false;
  };

  $("name").textContent = first.name;
  $("topics").textContent = new Intl.ListFormat("en-GB").format(first.questions.map(({ name }) => name));
  for (const total of document.querySelectorAll(".total")) total.textContent = first.total;
  $("start").onclick = () => present(first);
  return first.done ? present(first) : show("welcome");
}

$("dismiss").onclick = () => notify();
addEventListener("hashchange", () => location.reload()); // the next participant, at the same computer
ask("next", "the study is not answering. Reload the page in a moment")
  .then(begin)
  .catch((error) => (error.status === 403 ? show("stranger") : notify(error)));
