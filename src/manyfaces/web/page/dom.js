// Small helpers for the page's elements.

export const $ = (id) => document.getElementById(id);

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** Shows an error in plain words; without one, hides the last. */
export function notify(error) {
  if (error?.name === "AbortError") return;
  $("notice").hidden = !error;
  $("notice-text").textContent = error ? sentence(error.message) : "";
}

/** Makes `buttons` one stop for Tab, with the arrow keys moving among them in rows of `columns`. */
export function rove(buttons, columns = buttons.length) {
  buttons.forEach((button, at) => {
    button.tabIndex = at ? -1 : 0;
    button.onfocus = () => buttons.forEach((other) => (other.tabIndex = other === button ? 0 : -1));
    button.onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
      if (!step || event.altKey || event.metaKey) return;
      event.preventDefault();
      buttons[at + step]?.focus();
    };
  });
}
