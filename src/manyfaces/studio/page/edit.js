// A photo at another age, beside itself. One request is in flight at a time, for the newest settings.

import { ask, download } from "./api.js";
import { controls } from "./controls.js";
import { $, notify } from "./dom.js";

const FIRST_AGE = 70;

/** Sets the tool up, and returns a function that shows it. */
export function edit(about, source) {
  const oldest = about.controls.find(({ name }) => name === "age").limits[1];
  const form = $("edit-controls");
  const showControls = controls(form, about.controls, (name, value) => want({ [name]: value }));
  let picked, wanted, job;
  $("hair").onchange = () => want({ hair: $("hair").checked });

  function showStatus(status, busy = false) {
    $("edit-status").textContent = status;
    $("edit").ariaBusy = busy;
  }

  function clear(status) {
    job?.abort();
    job = picked = null;
    for (const id of ["before", "after"]) $(id).removeAttribute("src");
    form.inert = $("divider").hidden = $("save-edit").disabled = true;
    showStatus(status ?? "No photo yet", Boolean(status));
  }

  function show(query, { before, after, from_age, smile }) {
    const options = { query, body: picked.file };
    const [name, kind] = [`${picked.stem}-age-${query.age}`, /jpeg|hei[cf]/.test(picked.file.type) ? "jpg" : "png"];
    $("before").src = before;
    $("after").src = after;
    form.inert = $("divider").hidden = $("save-edit").disabled = false;
    $("save-edit").onclick = () => download($("save-edit"), name, "photo/edit", options, kind);
    showControls({ from_age, smile, ...wanted });
    showStatus(`From ${query.from_age === undefined ? "about " : ""}${from_age} to ${query.age}`, query !== wanted);
  }

  async function want(change) {
    wanted = { ...wanted, ...change };
    showControls(wanted);
    if (job) return;
    const { signal } = (job = new AbortController());
    notify();
    $("edit").ariaBusy = true;
    try {
      let query;
      while (query !== wanted) show((query = wanted), await ask("photo/edit", { query, body: picked.file, signal }));
    } catch (error) {
      if (signal.aborted) return;
      notify(error);
      showStatus("Not edited");
    }
    job = null;
  }

  function take(face) {
    clear("Editing…");
    picked = face;
    wanted = { face: face.face, age: wanted?.age ?? Math.min(FIRST_AGE, oldest), hair: $("hair").checked };
    want({});
  }

  $("divider").oninput = () => $("compare").style.setProperty("--at", `${$("divider").value}%`);
  source.serve("edit", take, clear);
  clear();
  return () => source.lend("edit");
}
