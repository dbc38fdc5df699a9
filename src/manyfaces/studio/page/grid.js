// The table of one identity in every combination of groups, laid out as the saved sheet is.

import { ask } from "./api.js";
import { $, make, rove } from "./dom.js";

/** Every combination of one group from each axis. */
const combine = (axes) =>
  axes.reduce((found, { name, groups }) => found.flatMap((some) => groups.map((g) => [...some, [name, g]])), [[]]);

function tile(groups, open) {
  const cell = Object.fromEntries(groups.map(([axis, group]) => [axis, group.name]));
  const image = make("img", { alt: "" });
  const label = groups.map(([, group]) => group.label).join(", ");
  const button = make("button", { className: "tile", ariaLabel: label, onclick: () => open(cell) }, image);
  const isShown = (settings) => groups.every(([axis, group]) => [group.name, group.value].includes(settings[axis]));
  return { cell, image, button, isShown };
}

/** Builds the table, whose tiles call `open(cell)`. */
export function grid(controls, open) {
  const axes = controls.filter(({ groups }) => groups.length);
  const [across, down] = axes.length > 1 ? [axes.slice(0, -1), axes.slice(-1)] : [axes, []];
  const [columns, rows] = [combine(across), combine(down)];
  const tiles = rows.map((row) => columns.map((column) => tile([...column, ...row], open)));
  const all = axes.length ? tiles.flat() : [];
  const heading = (scope, groups, colSpan = 1) => make("th", { scope, colSpan }, groups.at(-1)?.[1].label ?? "");

  for (const level of across.keys()) {
    const spans = combine(across.slice(0, level + 1));
    const headings = spans.map((groups) => heading("col", groups, columns.length / spans.length));
    $("grid").createTHead().append(make("tr", {}, make("td"), ...headings));
  }
  const cells = (row) => row.map(({ button }) => make("td", {}, button));
  $("grid").createTBody().append(...rows.map((row, at) => make("tr", {}, heading("row", row), ...cells(tiles[at]))));
  $("grid").style.setProperty("--columns", columns.length);
  $("grid-title").textContent = `The same face, ${all.length} ways`;
  $("grid-card").hidden = !all.length;
  rove(all.map(({ button }) => button), columns.length);

  let shown;
  const query = ({ cell }) => new URLSearchParams({ ...shown, ...cell }).toString();
  const isStale = (one) => shown && one.drawn !== query(one);
  return {
    /** Marks the tile that these settings are, and dims those that they put out of date. */
    show(settings) {
      shown = settings;
      for (const one of all) {
        one.button.ariaCurrent = one.isShown(settings);
        one.button.ariaBusy = isStale(one);
      }
    },
    /** Draws one tile that is out of date, if there is any. */
    async drawNext() {
      const next = all.find(isStale);
      if (!next) return false;
      next.image.src = (await ask("portrait", { query: query(next) })).image;
      next.drawn = query(next);
      next.button.ariaBusy = false;
      return true;
    },
  };
}
