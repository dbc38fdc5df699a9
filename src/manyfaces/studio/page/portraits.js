// The live portrait. One request is in flight at a time, for the newest settings, so dragging builds no queue;
// the grid is drawn a tile at a time whenever the portrait is up to date.

import * as address from "./address.js";
import { ask, download } from "./api.js";
import { controls } from "./controls.js";
import { $, make, notify } from "./dom.js";
import { grid } from "./grid.js";
import { recent } from "./recent.js";

const newSeed = () => Math.floor(Math.random() * 1e6);

/** Sets the tool up, and returns a function that shows an address's settings. */
export function portraits(about) {
  let wanted, drawn, drawing, shownSeed;
  const open = (settings) => address.go("portraits", { ...wanted, ...settings });
  const showControls = controls($("controls"), about.controls, (name, value) => {
    notify();
    want({ ...wanted, [name]: value });
  });
  const tiles = grid(about.controls, open);
  const remember = recent(open);

  async function want(settings) {
    wanted = settings;
    showControls(wanted);
    address.keep("portraits", wanted);
    if (drawing) return;
    drawing = true;
    try {
      while (!$("portraits").hidden) {
        if (wanted !== drawn) await draw();
        else if (!(await tiles.drawNext()) && wanted === drawn) break;
      }
    } catch (error) {
      notify(error);
    }
    drawing = false;
  }

  async function draw() {
    const asked = wanted;
    try {
      const face = await ask("portrait", { query: asked });
      show(face);
      if (wanted === asked) want((drawn = face.settings));
    } catch (error) {
      if (error.status !== 400) throw error;
      notify(error); // an address with a bad value: carry on from a good one
      if (wanted === asked) wanted = drawn ?? { seed: newSeed() };
      drawn = null;
    }
  }

  function show(face) {
    const { seed, ...others } = face.settings;
    const groups = about.controls.filter(({ groups }) => groups.length).map(({ name }) => others[name]);
    Object.assign($("portrait"), { src: face.image, alt: `Synthetic portrait ${seed}: ${groups.join(", ")}` });
    Object.assign($("save-portrait"), { href: face.image, download: `portrait-${seed}-${groups.join("_")}.png` });
    if (seed !== shownSeed) $("seed").value = shownSeed = seed;
    const phrases = face.command.split(/( )(?=--)/); // a line breaks only between options
    $("command").replaceChildren(...phrases.map((phrase) => (phrase === " " ? phrase : make("span", {}, phrase))));
    $("copy").textContent = "Copy";
    tiles.show(face.settings);
    remember(face);
  }

  $("new-face").onclick = () => open({ seed: newSeed() });
  $("seed").onchange = () => $("seed").reportValidity() && open({ seed: $("seed").valueAsNumber });
  $("turn-face").onclick = () => address.go("views", wanted);
  $("save-grid").onclick = () => download($("save-grid"), `grid-${wanted.seed}`, "portrait/grid", { query: wanted });
  $("copy").onclick = () =>
    navigator.clipboard.writeText($("command").textContent).then(
      () => ($("copy").textContent = "Copied"),
      () => getSelection().selectAllChildren($("command")),
    );
  return (settings) => want({ seed: newSeed(), ...(Object.keys(settings).length ? settings : wanted) });
}
