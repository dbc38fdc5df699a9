// Starts the tools, and shows the one that the address names.

import * as address from "./address.js";
import { ask } from "./api.js";
import { $, notify } from "./dom.js";
import { edit } from "./edit.js";
import { portraits } from "./portraits.js";
import { source } from "./source.js";
import { views } from "./views.js";

function start(about) {
  const photo = source(about.max_upload);
  const tools = {
    portraits: portraits(about.portraits),
    views: views(about.views, photo),
    edit: edit(about.edit, photo),
  };

  function route() {
    const { tool, settings } = address.read();
    const hadFocus = document.activeElement.closest("section");
    for (const name in tools) {
      $(name).hidden = name !== tool;
      $(`to-${name}`).ariaCurrent = name === tool ? "page" : null;
    }
    if (hadFocus?.hidden) $(`${tool}-title`).focus();
    notify();
    tools[tool](settings);
  }
  addEventListener("popstate", route);
  route();
}

$("dismiss").onclick = () => notify();
ask("about").then(start, notify);
