// A control for each attribute that the model can set.

import { make } from "./dom.js";

// Plainer words for the attributes that are known; any other goes by its own name.
const LABELS = { yaw: "Head turn", pitch: "Head tilt", from_age: "Age in the photo" };
const degrees = (less, more) => (n) => (n ? `${Math.abs(n)}° ${n < 0 ? less : more}` : "straight");
const percent = (n) => `${Math.round(n * 100)}%`;
const years = (n) => `${n} years`;
const READINGS = { age: years, from_age: years, yaw: degrees("left", "right"), pitch: degrees("up", "down") };

function choice({ name, label, groups }, change) {
  const radios = groups.map((group) => make("input", { type: "radio", name, value: group.name }));
  const options = radios.map((radio, at) => make("label", {}, radio, groups[at].label));
  const field = make("fieldset", {}, make("legend", {}, label), make("div", { className: "segments" }, ...options));
  field.oninput = (event) => change(name, event.target.value);
  return { field, show: (value) => radios.forEach((radio) => (radio.checked = radio.value === value)) };
}

function slider({ name, label, groups, limits: [min, max] }, change, form) {
  const step = max - min > 4 ? 1 : 0.01;
  const input = make("input", { type: "range", id: `${form.id}-${name}`, min, max, step });
  const reading = make("span", { ariaHidden: true });
  const title = make("label", { htmlFor: input.id }, LABELS[name] ?? label);
  const share = (number) => percent((number - min) / (max - min));
  input.oninput = () => change(name, input.valueAsNumber);

  function show(value) {
    const number = groups.find((group) => group.name === value)?.value ?? Number(value);
    const ends = [Math.max(min, Math.min(0, max)), number].sort((a, b) => a - b); // the bar grows from zero
    input.value = number;
    input.ariaValueText = reading.textContent = (READINGS[name] ?? (min === 0 && max === 1 ? percent : String))(number);
    input.style.setProperty("--from", share(ends[0]));
    input.style.setProperty("--to", share(ends[1]));
  }
  return { field: make("div", { className: "slider" }, title, reading, input), show };
}

/** Puts controls in `form`, which call `change(name, value)`. Returns a function that shows settings in them. */
export function controls(form, described, change) {
  const built = described.map((one) => ({ ...one, ...(one.limits ? slider : choice)(one, change, form) }));
  form.prepend(...built.map(({ field }) => field));
  form.onsubmit = (event) => event.preventDefault();
  return (settings) => built.forEach(({ name, show }) => name in settings && show(settings[name]));
}
