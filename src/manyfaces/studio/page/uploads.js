// The ways that a photo arrives: chosen, pasted, or dropped anywhere on the page.

import { $ } from "./dom.js";

export function onPhoto(take) {
  function first(event, [file]) {
    if (!file) return;
    event.preventDefault();
    take(file);
  }
  const dropping = (on) => document.body.classList.toggle("dropping", on);

  $("choose").onclick = () => $("file").click();
  $("file").onchange = (event) => {
    first(event, $("file").files);
    $("file").value = ""; // so that the same file can be chosen again
  };
  addEventListener("paste", (event) => first(event, event.clipboardData.files));
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    dropping(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || dropping(false));
  addEventListener("drop", (event) => {
    dropping(false);
    first(event, event.dataTransfer.files);
  });
}
