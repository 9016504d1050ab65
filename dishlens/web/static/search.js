// The search page: ask the routes of the API, and show each answer as it arrives.

import { draw, mappedRecipe, part } from "./answers.js";
import { call } from "./common.js";

const PHOTO_TOP = 8;
const QUERY_TOP = 20;
const picker = part("file");
const form = part("query");

// The search on show has its `answers` by route, and either a `query`, as in the address, or a photo's `name` and the
// id of the `mapped` recipe. The browser keeps a copy in its history, so Back brings it back without asking again.
let current = null;
let photo = null;

/** Show a search, and ask for the answers that it lacks. */
async function show(search, file) {
  [current, photo] = [search, file];
  draw(search);
  if (search.query) await askByQuery(search);
  if (file) await askByPhoto(search);
}

async function askByQuery(search) {
  const like = new URLSearchParams(search.query).get("like");
  if (like) await ask(search, "recipe", () => call(`/api/recipes/${encodeURIComponent(like)}`));
  await ask(search, "find", () => call(`/api/find?${search.query}&top=${QUERY_TOP}`));
}

async function askByPhoto(search) {
  const send = (route, fields) => ask(search, route, () => post(route, fields));
  await send("preview");
  if (search.answers.preview?.error) return;
  await send("search", { top: PHOTO_TOP });
  await send("caption");
  await send("ingredients");
  const recipe = mappedRecipe(search);
  if (recipe) await send("explain", { recipe: recipe.id });
}

/** People go on without waiting, so an answer counts only if its search is still on show. */
async function ask(search, route, request) {
  if (search !== current || search.answers[route]) return;
  const answer = await request().catch((error) => ({ error: error.message }));
  if (search !== current) return;
  search.answers[route] = answer;
  history.replaceState(search, "");
  draw(search);
}

async function post(route, fields) {
  if (photo.size > Number(picker.dataset.limit)) throw new Error(picker.dataset.excess);
  const body = new FormData();
  for (const [name, value] of Object.entries({ photo, ...fields })) body.append(name, value);
  return call(`/api/${route}`, body);
}

/** The form's fields that are filled in, as in an address. */
function typedQuery() {
  return String(new URLSearchParams([...new FormData(form)].filter(([, value]) => value.trim())));
}

/** Show the search of this place in the history. What failed is asked again, with the preview for the photo. */
function restore() {
  const address = new URLSearchParams(location.search);
  for (const field of form.querySelectorAll("input")) field.value = address.getAll(field.name).join(", ");
  const search = history.state ?? { answers: {} };
  for (const [route, { error }] of Object.entries(search.answers)) if (error) delete search.answers[route];
  const preview = search.answers.preview?.preview;
  if (!preview) return show({ query: typedQuery(), answers: search.answers });
  show(search, new Blob([Uint8Array.from(atob(preview.split(",")[1]), (byte) => byte.charCodeAt(0))]));
}

function go(query) {
  history.pushState(null, "", query ? `?${query}` : location.pathname);
  restore();
}

function upload(file) {
  if (!file) return;
  go("");
  show({ name: file.name, answers: {} }, file);
}

form.onsubmit = (event) => {
  event.preventDefault();
  go(typedQuery());
};
part("unlike").onclick = () => {
  form.elements.like.value = "";
  go(typedQuery());
};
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
if (location.search && performance.getEntriesByType("navigation")[0].type === "reload") history.replaceState(null, "");
restore();
