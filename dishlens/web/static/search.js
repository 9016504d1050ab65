// The search page: send a photo, and show each answer as it arrives.

import { call, element } from "./common.js";

const TOP = 8;
const part = (id) => document.getElementById(id);
const picker = part("file");

// An answer is shown only if its question is still the latest: people drop a second photo without waiting.
let latestPhoto = null;
let latestRecipe = null;

function post(route, photo, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries({ photo, ...fields })) form.append(name, value);
  return call(`/api/${route}`, form).catch((error) => ({ error: error.message }));
}

/** Write a message, whose `quoted` parts are code. */
function say(id, message) {
  const pieces = message.split("`").map((piece, place) => (place % 2 ? element("code", {}, piece) : piece));
  part(id).replaceChildren(element("span", {}, ...pieces));
}

async function search(photo) {
  if (!photo) return;
  latestPhoto = photo;
  latestRecipe = null;
  const { limit, excess } = picker.dataset;
  const { preview, error } = photo.size > Number(limit) ? { error: excess } : await post("preview", photo);
  if (photo !== latestPhoto) return;
  reset(preview, error);
  if (error) return;
  const recipes = await showRecipes(photo);
  if (photo === latestPhoto) await Promise.all([showTitle(photo), recipes.length && showAttention(photo, recipes[0])]);
}

function reset(preview, error) {
  part("answer").hidden = part("another").hidden = Boolean(error);
  part("drop").hidden = part("failure").hidden = !error;
  part("attention").hidden = true;
  for (const id of ["caption", "results", "layers"]) part(id).replaceChildren();
  if (error) return say("failure", error);
  part("preview").src = preview;
  say("results-note", "Searching. The first search loads the model and indexes the recipes, which can take minutes.");
  say("caption-note", "Writing a title…");
}

async function showRecipes(photo) {
  const { results, model, generated, error } = await post("search", photo, { top: TOP });
  if (photo !== latestPhoto) return [];
  say("results-note", error ?? `Ranked by \`${model}\`${generated ? ", on generated data" : ""}`);
  if (error) return [];
  part("generated").hidden = !generated;
  part("results").replaceChildren(...results.map((recipe) => recipeRow(photo, recipe)));
  return results;
}

function recipeRow(photo, recipe) {
  const linked = /^https?:\/\//i.test(recipe.url ?? "");
  const title = linked ? element("a", { href: recipe.url, target: "_blank" }, recipe.title) : recipe.title;
  const onclick = () => {
    showAttention(photo, recipe);
    part("attention").scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  return element(
    "li",
    { id: `recipe-${recipe.id}` },
    element("img", { src: recipe.photo, alt: "" }),
    element("div", {}, element("h3", {}, title), element("p", { className: "quiet" }, recipe.ingredients.join(", "))),
    element(
      "div",
      { className: "score" },
      element("span", { className: "quiet", title: "Score" }, recipe.score.toFixed(3)),
      element("button", { className: "small", ariaLabel: `Attention map for ${recipe.title}`, onclick }, "Map"),
    ),
  );
}

async function showTitle(photo) {
  const { caption, model, error } = await post("caption", photo);
  if (photo !== latestPhoto) return;
  part("caption").textContent = caption ?? "";
  say("caption-note", error ?? `Title written by \`${model}\``);
}

async function showAttention(photo, recipe) {
  latestRecipe = recipe;
  for (const row of part("results").children) row.ariaCurrent = String(row.id === `recipe-${recipe.id}`);
  part("attention").hidden = false;
  say("attention-note", "Drawing…");
  const { layers = [], model, error } = await post("explain", photo, { recipe: recipe.id });
  if (recipe !== latestRecipe) return;
  say("attention-note", error ?? `Where \`${model}\` looks for `);
  if (!error) part("attention-note").append(element("b", {}, recipe.title));
  part("layers").replaceChildren(...layers.map((src, place) => layerFigure(src, `Layer ${place + 1}`)));
}

function layerFigure(src, name) {
  return element("figure", {}, element("img", { src, alt: `Attention of ${name}` }), element("figcaption", {}, name));
}

part("choose").onclick = part("another").onclick = () => picker.click();
picker.onchange = () => {
  search(picker.files[0]);
  picker.value = ""; // Or choosing the same file again would do nothing.
};
document.onpaste = (event) => search(event.clipboardData.files[0]);
document.ondragover = document.ondragleave = document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.toggle("dragging", event.type === "dragover");
  if (event.type === "drop") search(event.dataTransfer.files[0]);
};
