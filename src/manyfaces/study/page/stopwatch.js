// Times a face, but not while its tab is hidden.

let banked = 0;
let since = null;

export const read = () => Math.round(banked + (since === null ? 0 : performance.now() - since));

function resume(from) {
  banked = from;
  since = document.hidden ? null : performance.now();
}

export const restart = () => resume(0);

document.addEventListener("visibilitychange", () => resume(read()));
