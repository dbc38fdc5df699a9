// The questions: a row of choices for each, with a key for each choice.

import { $, make } from "./dom.js";

/** Builds the form, and returns a function that gives its choices once every question has one. */
export function form(questions) {
  const shortcuts = new Map();

  function choice(question, { name, label }) {
    const input = make("input", { type: "radio", name: question, value: name });
    const key = [...label.toUpperCase()].find((letter) => /\w/.test(letter) && !shortcuts.has(letter));
    if (!key) return make("label", {}, input, label);
    shortcuts.set(key, input);
    input.ariaKeyShortcuts = key;
    return make("label", {}, input, label, make("kbd", { ariaHidden: true }, key));
  }

  function chosen() {
    const choices = Object.fromEntries(new FormData($("form")));
    return questions.every(({ name }) => name in choices) ? choices : null;
  }

  for (const { name, label, choices } of questions) {
    $("questions").append(make("fieldset", {}, make("legend", {}, label), ...choices.map((c) => choice(name, c))));
  }
  $("form").onchange = () => ($("next").disabled = !chosen());
  $("form").onreset = () => ($("next").disabled = true);
  addEventListener("keydown", (event) => {
    if ($("rating").hidden || event.ctrlKey || event.metaKey || event.altKey || event.target === $("dismiss")) return;
    // By its place on the keyboard, where the layout has no Latin letters.
    const letter = /^[ -~]$/.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
    const control = event.key === "Enter" ? $("next") : shortcuts.get(letter);
    if (!control) return;
    event.preventDefault();
    if (!event.repeat) control.click(); // a key that is still held says nothing about the next face
  });
  return chosen;
}
