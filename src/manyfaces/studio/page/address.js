// The address holds the state: #portraits?seed=7&age=30, #edit, #views, or #views?seed=7 for a turned portrait.

const WAIT = 150; // ms; browsers refuse a page that rewrites its address at a slider's rate
let timer, unwritten;

const hash = (tool, settings) => `#${tool}?${new URLSearchParams(settings)}`.replace(/\?$/, "");

function flush() {
  if (unwritten) history.replaceState(null, "", unwritten);
  forget();
}

function forget() {
  clearTimeout(timer);
  unwritten = null;
}
addEventListener("popstate", forget);

export function read() {
  const [tool, query] = location.hash.slice(1).split("?");
  const settings = Object.fromEntries(new URLSearchParams(query));
  return { tool: ["views", "edit"].includes(tool) ? tool : "portraits", settings };
}

/** Goes to a state, as a step that Back undoes. */
export function go(tool, settings = {}) {
  flush();
  if (location.hash !== hash(tool, settings)) history.pushState(null, "", hash(tool, settings));
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Notes a change to the present state, if that tool is still the one on show. */
export function keep(tool, settings) {
  if (read().tool !== tool) return;
  forget();
  unwritten = hash(tool, settings);
  timer = setTimeout(flush, WAIT);
}
