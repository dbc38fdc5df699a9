// The photo that the tools share, and which of its faces is picked. Its card moves to whichever tool is on show.

import * as address from "./address.js";
import { ask } from "./api.js";
import { $, make, notify } from "./dom.js";
import { onPhoto } from "./uploads.js";

export function source(maxUpload) {
  const limit = `${maxUpload / 1e6} MB`;
  const formats = `JPEG, PNG, WebP or HEIC, up to ${limit}. It is kept in memory only.`;
  const users = {};
  let picked, search, isPhoto;

  function show(name, hint, preview) {
    $("source-name").textContent = name;
    $("source-hint").textContent = hint;
    $("photo").hidden = !preview;
    $("faces").replaceChildren();
    if (preview) $("preview").src = preview;
  }

  /** Gives the picked face to the tool on show, unless it has that one already. */
  function hand() {
    const user = users[address.read().tool];
    if (picked && user && user.has !== picked) user.take((user.has = picked));
  }

  function pick(file, face) {
    [...$("faces").children].forEach((box, at) => (box.ariaPressed = at + 1 === face));
    picked = { file, face, stem: file.name.replace(/\.\w+$/, "") + (face > 1 ? `-face-${face}` : "") };
    hand();
  }

  function box(file, { width, height }, { box: [left, top, right, bottom], problem }, face) {
    const button = make("button", { ariaLabel: `Face ${face}`, onclick: () => pick(file, face) });
    button.append(make("span", {}, face));
    button.classList.toggle("unusable", Boolean(problem));
    const edges = [top / height, 1 - right / width, 1 - bottom / height, left / width];
    button.style.inset = edges.map((edge) => `${100 * Math.max(0, edge)}%`).join(" ");
    return button;
  }

  function forget(status) {
    search?.abort();
    picked = null;
    Object.values(users).forEach((user) => user.clear(status));
  }

  onPhoto(async (file) => {
    forget("Looking for faces…");
    isPhoto = true;
    address.go(address.read().tool === "edit" ? "edit" : "views");
    show(file.name, formats);
    const { signal } = (search = new AbortController());
    try {
      if (file.size > maxUpload) throw new Error(`the photo is too large: the limit is ${limit}`);
      const photo = await ask("photo/faces", { body: file, signal });
      const { faces, preview } = photo;
      const several = faces.length > 1;
      show(file.name, several ? `It holds ${faces.length} faces. Pick one.` : formats, preview);
      if (!faces.length) throw new Error("no face was found. Try a sharper or closer photo that faces the camera");
      if (several) $("faces").append(...faces.map((face, at) => box(file, photo, face, at + 1)));
      pick(file, faces.findIndex(({ problem }) => !problem) + 1 || 1);
    } catch (error) {
      if (signal.aborted) return;
      forget();
      notify(error);
    }
  });

  const invite = () => show("Drop or paste a photo here", formats);
  invite();
  return {
    show,
    /** A tool that uses photos: `take` gets each picked face, and `clear` a status while there is none. */
    serve: (tool, take, clear) => (users[tool] = { take, clear }),
    /** Brings the card to a tool. */
    lend(tool) {
      $(tool).querySelector(".intro").after($("source"));
      if (tool === "edit" && !isPhoto) invite();
      hand();
    },
    /** Drops the photo, so that the card can show something else. */
    vacate() {
      forget();
      isPhoto = false;
    },
  };
}
