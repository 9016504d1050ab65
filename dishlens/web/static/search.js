// The search page: ask the routes of the API, and show each answer as it arrives.

import { draw, mappedRecipe, part } from "./answers.js";
import { call } from "./common.js";

const TOP = 8;
const picker = part("file");

// The search on show has the photo's `name`, the id of the `mapped` recipe, and the `answers` by route.
// The browser keeps a copy in its history, so Back and Forward bring it back without asking again.
let current = null;
let photo = null;

/** Show a search, and ask for the answers that it lacks. */
async function show(search, file) {
  [current, photo] = [search, file];
  draw(search);
  if (!file) return;
  await ask(search, "preview");
  if (search.answers.preview?.error) return;
  await ask(search, "search", { top: TOP });
  await ask(search, "caption");
  const recipe = mappedRecipe(search);
  if (recipe) await ask(search, "explain", { recipe: recipe.id });
}

/** People go on without waiting, so an answer counts only if its search is still on show. */
async function ask(search, route, fields = {}) {
  if (search !== current || search.answers[route]) return;
  const answer = await post(route, fields).catch((error) => ({ error: error.message }));
  if (search !== current) return;
  search.answers[route] = answer;
  history.replaceState(search, "");
  draw(search);
}

async function post(route, fields) {
  if (photo.size > Number(picker.dataset.limit)) throw new Error(picker.dataset.excess);
  const form = new FormData();
  for (const [name, value] of Object.entries({ photo, ...fields })) form.append(name, value);
  return call(`/api/${route}`, form);
}

function upload(file) {
  if (!file) return;
  history.pushState(null, "", location.pathname);
  show({ name: file.name, answers: {} }, file);
}

/** Show the search of this place in the history. What failed is asked again, with the preview for the photo. */
function restore() {
  const search = history.state ?? { answers: {} };
  for (const [route, { error }] of Object.entries(search.answers)) if (error) delete search.answers[route];
  const preview = search.answers.preview?.preview;
  if (!preview) return show({ answers: {} }, null);
  show(search, new Blob([Uint8Array.from(atob(preview.split(",")[1]), (byte) => byte.charCodeAt(0))]));
}

part("choose").onclick = part("another").onclick = () => picker.click();
picker.onchange = () => {
  upload(picker.files[0]);
  picker.value = ""; // Or choosing the same file again would do nothing.
};
document.onpaste = (event) => upload(event.clipboardData.files[0]);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") upload(event.dataTransfer.files[0]);
};
part("results").onclick = ({ target }) => {
  if (!target.matches("button")) return;
  const { explain, ...answers } = current.answers;
  show({ ...current, mapped: target.value, answers }, photo);
  part("attention").scrollIntoView({ block: "nearest", behavior: "smooth" });
};
window.onpopstate = restore;
restore();
