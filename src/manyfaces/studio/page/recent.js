// The faces that were on show lately, each as it was last seen.

import { $, make, rove } from "./dom.js";

const MOST = 40;

/** Returns a function that notes the face on show. A click on an earlier one calls `open(settings)`. */
export function recent(open) {
  const buttons = new Map();
  return ({ settings, image }) => {
    const { seed } = settings;
    if (!buttons.has(seed)) {
      const name = `Seed ${seed}`;
      buttons.set(seed, make("button", { className: "tile", title: name }, make("img", { alt: name })));
      $("history").prepend(buttons.get(seed));
      if (buttons.size > MOST) {
        const [oldest] = buttons.keys();
        buttons.get(oldest).remove();
        buttons.delete(oldest);
      }
      rove([...$("history").children]);
    }
    buttons.get(seed).onclick = () => open(settings);
    buttons.get(seed).firstChild.src = image;
    buttons.forEach((button, other) => (button.ariaCurrent = other === seed));
  };
}
