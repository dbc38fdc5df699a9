// The questions: a row of choices for each, with a digit key for each choice.

import { $, make } from "./dom.js";

/** Builds the form, and returns a function that gives its choices once every question has one. */
export function form(questions) {
  const inputs = [];

  function choice(question, { name, label }) {
    const input = make("input", { type: "radio", name: question, value: name });
    const key = inputs.push(input);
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
    const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1]; // by the key's place, since some layouts need Shift
    const control = event.key === "Enter" ? $("next") : inputs[digit - 1];
    if (!control) return;
    event.preventDefault();
    if (!event.repeat) control.click(); // a key that is still held says nothing about the next face
  });
  return chosen;
}
