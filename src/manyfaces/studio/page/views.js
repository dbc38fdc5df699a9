// Five views of a photo or a portrait. A new job withdraws the one before it.

import * as address from "./address.js";
import { ask, download } from "./api.js";
import { $, make, notify } from "./dom.js";
import { onPhoto } from "./uploads.js";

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
export function views(about, maxUpload) {
  const slots = about.names.map(slot);
  const limit = `${maxUpload / 1e6} MB`;
  const formats = `JPEG, PNG, WebP or HEIC, up to ${limit}. It is kept in memory only.`;
  let job, redo;

  function showSource(name, hint, preview) {
    $("source-name").textContent = name;
    $("source-hint").textContent = hint;
    $("photo").hidden = !preview;
    $("faces").replaceChildren();
    if (preview) $("preview").src = preview;
  }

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
    redo = null;
    $("size-field").hidden = true;
    run("Turning the head…", async (signal) => {
      const { settings, image } = await ask("portrait", { query, signal });
      showSource(`Portrait ${settings.seed}`, "A synthetic face. Drop or paste a photo to turn a real one.", image);
      await turn(`portrait-${settings.seed}`, "portrait/views", { query: settings }, signal);
    });
  }

  function turnFace(file, face) {
    redo = () => turnFace(file, face);
    [...$("faces").children].forEach((box, at) => (box.ariaPressed = at + 1 === face));
    const options = { query: { face, size: $("size").value }, body: file };
    const stem = file.name.replace(/\.\w+$/, "") + (face > 1 ? `-face-${face}` : "");
    run("Turning the head…", (signal) => turn(stem, "photo/views", options, signal));
  }

  function box(file, { width, height }, { box: [left, top, right, bottom], problem }, face) {
    const button = make("button", { ariaLabel: `Face ${face}`, onclick: () => turnFace(file, face) });
    button.append(make("span", {}, face));
    button.classList.toggle("unusable", Boolean(problem));
    const edges = [top / height, 1 - right / width, 1 - bottom / height, left / width];
    button.style.inset = edges.map((edge) => `${100 * Math.max(0, edge)}%`).join(" ");
    return button;
  }

  onPhoto((file) => {
    address.go("views");
    redo = null;
    $("size-field").hidden = false;
    showSource(file.name, formats);
    run("Looking for faces…", async (signal) => {
      if (file.size > maxUpload) throw new Error(`the photo is too large: the limit is ${limit}`);
      const photo = await ask("photo/faces", { body: file, signal });
      const { faces, preview } = photo;
      const several = faces.length > 1;
      showSource(file.name, several ? `It holds ${faces.length} faces. Pick the one to turn.` : formats, preview);
      if (!faces.length) throw new Error("no face was found. Try a sharper or closer photo that faces the camera");
      if (several) $("faces").append(...faces.map((face, at) => box(file, photo, face, at + 1)));
      turnFace(file, faces.findIndex(({ problem }) => !problem) + 1 || 1);
    });
  });

  const sizes = [about.size, ...LARGER.filter((size) => size > about.size)];
  $("size").append(...sizes.map((size) => new Option(`${size} px`, size)));
  $("size").onchange = () => redo?.();
  $("source-hint").textContent = formats;
  showViews("No views yet");
  return (settings) => Object.keys(settings).length && turnPortrait(settings);
}
