// Five views of a photo or a portrait. A new job withdraws the one before it.

import * as address from "./address.js";
import { ask, download } from "./api.js";
import { $, make, notify } from "./dom.js";

const LARGER = [512, 1024, 2048];

function slot({ name, label }) {
  const image = make("img", { alt: label });
  const link = make("a", { className: "button quiet", ariaLabel: `Download ${label}`, title: "Download" });
  link.append($("save-views").firstChild.cloneNode(true));
  const frame = make("div", { className: "frame" }, image);
  $("turned").append(make("figure", {}, frame, make("figcaption", {}, label, link)));
  return { name, image, link };
}

/** Sets the tool up, and returns a function that shows an address's settings. */
export function views(about, source) {
  const slots = about.names.map(slot);
  let job, redo;

  function showViews(status, stem, images) {
    $("status").textContent = status;
    $("save-views").disabled = !images;
    for (const { name, image, link } of slots) {
      if (images) link.href = image.src = images[name];
      else image.removeAttribute("src");
      Object.assign(link, { hidden: !images, download: `${stem}-${name}.png` });
    }
  }

  async function run(status, work) {
    job?.abort();
    const { signal } = (job = new AbortController());
    notify();
    showViews(status);
    $("views").ariaBusy = true;
    try {
      await work(signal);
    } catch (error) {
      if (signal.aborted) return;
      notify(error);
      showViews("No views yet");
    }
    if (!signal.aborted) $("views").ariaBusy = false;
  }

  async function turn(stem, path, options, signal) {
    showViews("Five views", stem, (await ask(path, { ...options, signal })).images);
    $("save-views").onclick = () => download($("save-views"), `${stem}-views`, path, options);
  }

  function turnPortrait(query) {
    source.vacate();
    $("size-field").hidden = true;
    run("Turning the head…", async (signal) => {
      const { settings, image } = await ask("portrait", { query, signal });
      source.show(`Portrait ${settings.seed}`, "A synthetic face. Drop or paste a photo to turn a real one.", image);
      await turn(`portrait-${settings.seed}`, "portrait/views", { query: settings }, signal);
    });
  }

  function turnFace({ file, face, stem }) {
    redo = () => turnFace({ file, face, stem });
    const options = { query: { face, size: $("size").value }, body: file };
    run("Turning the head…", (signal) => turn(stem, "photo/views", options, signal));
  }

  function clear(status) {
    job?.abort();
    redo = null;
    $("size-field").hidden = false;
    $("views").ariaBusy = Boolean(status);
    showViews(status ?? "No views yet");
  }

  const sizes = [about.size, ...LARGER.filter((size) => size > about.size)];
  $("size").append(...sizes.map((size) => new Option(`${size} px`, size)));
  $("size").onchange = () => redo?.();
  source.serve("views", turnFace, clear);
  clear();
  return (settings) => {
    if (Object.keys(settings).length) turnPortrait(settings);
    source.lend("views");
  };
}
