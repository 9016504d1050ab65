// The Rebuild button. Every open page follows the build, whoever started it, and says when its data is out of date.
//
// A new version sends "rebuilt" to the window. A page that then updates itself cancels that event; another one reloads
// if its visitor asked for the build and has touched nothing since, and else offers to.

import { call, warn } from "./common.js";

const [BUSY_MS, IDLE_MS] = [500, 4000];
const [box, hint, button, reload] = ["rebuild", "rebuild-hint", "build", "reload"].map((id) => document.getElementById(id));
const bar = box.querySelector("progress");
const route = `/api/rebuild?target=${box.dataset.target}`;
let [version, watched, timer, asked] = [undefined, 0, 0, 0];
let isWaiting = false;

/** Start a build. Gives the key of the version that is current meanwhile, if there is one. */
export async function rebuild() {
  button.disabled = isWaiting = true;
  await check({});
  return version;
}

/** Ask the server now. Call it after a change that needs a build. */
export async function check(body) {
  const number = ++asked;
  const state = await call(route, body).catch((error) => body && warn(error.message));
  if (number !== asked) return;
  clearTimeout(timer);
  timer = setTimeout(() => document.hidden || check(), state?.running ? BUSY_MS : IDLE_MS);
  button.disabled = Boolean(state?.running);
  if (state?.running || (state && body)) watched = state.number;
  if (state) show(state);
}

function show(state) {
  if (!state.running && watched) {
    if (state.error) warn(`The build failed: ${state.error}`);
    watched = 0;
  }
  if (version === undefined) version = state.version;
  else if (version !== state.version) {
    version = state.version;
    if (dispatchEvent(new Event("rebuilt", { cancelable: true }))) {
      if (isWaiting) return location.reload();
      reload.hidden = false;
    }
  }
  isWaiting &&= state.running;
  bar.hidden = !state.running;
  if (state.total) Object.assign(bar, { max: state.total, value: state.done });
  else bar.removeAttribute("value");
  hint.textContent = hintFor(state);
  box.classList.toggle("stale", !state.running && (!reload.hidden || state.changes.includes("recipes")));
}

function hintFor({ running, step, done, total, changes }) {
  if (running) return total ? `${step}: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : `${step}…`;
  if (!reload.hidden) return `There is a newer ${box.dataset.target}.`;
  return changes.length ? `The ${new Intl.ListFormat("en-GB").format(changes)} have changed since the last build.` : "";
}

button.onclick = rebuild;
reload.onclick = () => location.reload();
addEventListener("input", () => (isWaiting = false));
addEventListener("focus", () => check());
document.addEventListener("visibilitychange", () => document.hidden || check());
check();
