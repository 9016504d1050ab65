// Draw a search, of whose answers some may have failed and some may be on their way.

import { element } from "./common.js";

export const part = (id) => document.getElementById(id);

const NOT_A_DISH = "This does not look like a dish";
const hasMaps = "maps" in part("attention").dataset;

let listed = null; // The rows are made once for a list, so that they keep the focus while other answers arrive.

/** The recipe whose attention map is wanted: the chosen one, else the first. */
export function mappedRecipe({ mapped, answers }) {
  const recipes = (hasMaps && answers.search?.results) || [];
  return recipes.find((recipe) => recipe.id === mapped) ?? recipes[0];
}

export function draw(search) {
  const { preview, caption, ingredients, explain, find, recipe, search: found } = search.answers;
  const sending = search.name !== undefined && !preview;
  const shown = Boolean(preview?.preview || search.query);
  const isDoubted = [found, caption].some((answer) => answer?.dish === false);
  part("sending").hidden = !sending;
  part("sending-name").textContent = search.name ?? "";
  part("answer").hidden = part("another").hidden = !shown;
  part("another").textContent = search.query ? "Choose a photo" : "Choose another photo";
  part("drop").hidden = sending || shown;
  part("failure").hidden = !preview?.error;
  say("failure", preview?.error ?? "");
  part("photo").hidden = !preview?.preview;
  if (preview?.preview) part("preview").src = preview.preview;
  drawQuery(new URLSearchParams(search.query), recipe);
  drawTitle(caption, isDoubted);
  drawIngredients(ingredients, isDoubted);
  drawRecipes(find ?? found, hasMaps && !search.query);
  drawAttention(explain, mappedRecipe(search));
}

/** Write a message, whose `quoted` parts are code. */
function say(id, message, ...more) {
  const pieces = message.split("`").map((piece, place) => (place % 2 ? element("code", {}, piece) : piece));
  const made = element("span", {}, ...pieces, ...more);
  if (made.textContent !== part(id).textContent) part(id).replaceChildren(made); // Screen readers repeat each change.
}

/** Say that an answer is on its way, or why it failed, or what `describe` makes of it. */
function note(id, answer, waiting, describe) {
  part(id).classList.toggle("busy", !answer);
  part(id).classList.toggle("failed", Boolean(answer?.error));
  say(id, ...(!answer ? [waiting] : answer.error ? [answer.error] : describe(answer)));
}

function drawQuery(query, recipe) {
  part("like").hidden = !query.has("like");
  part("like-title").textContent = recipe?.title ?? "";
  part("like-title").href = `/recipes/${encodeURIComponent(query.get("like"))}`;
  part("allergies").hidden = !query.has("without");
}

function drawTitle(answer, isDoubted) {
  part("caption").textContent = isDoubted ? NOT_A_DISH : (answer?.caption ?? "");
  if (isDoubted) note("caption-note", {}, "", () => ["So the closest recipes mean little. Try a photo of food."]);
  else note("caption-note", answer, "Writing a title…", ({ model }) => [`Title written by \`${model}\``]);
}

function drawIngredients(answer, isDoubted) {
  const tag = ({ name, probability }) => element("li", { className: "tag" }, `${name} ${Math.round(100 * probability)}%`);
  part("probable").hidden = isDoubted;
  part("ingredients").replaceChildren(...(answer?.ingredients ?? []).map(tag));
  note("ingredients-note", answer, "Guessing…", ({ ingredients }) => [
    ingredients.length ? "A guess from similar recipes. Do not rely on it for an allergy." : "None is likely enough to name.",
  ]);
}

function drawRecipes(answer, withMaps) {
  const recipes = answer?.results ?? [];
  const withScores = recipes.some((recipe) => recipe.score); // Ruling out alone ranks nothing.
  note("results-note", answer, "Searching. The first search loads the model, so it takes longer.", ({ model, generated }) => [
    recipes.length ? `Ranked by \`${model}\`${generated ? ", on generated data" : ""}` : "No recipe fits all of that.",
  ]);
  if (answer?.results) part("generated").hidden = !answer.generated;
  part("score-legend").hidden = !withScores;
  if (answer !== listed) part("results").replaceChildren(...recipes.map((recipe) => recipeRow(recipe, withScores, withMaps)));
  listed = answer;
}

function recipeRow({ id, title, ingredients, photo, score }, withScore, withMap) {
  const href = `/recipes/${id}`;
  return element(
    "li",
    { id: `recipe-${id}` },
    element("a", { href, tabIndex: -1, ariaHidden: true }, element("img", { src: photo, alt: "" })),
    element(
      "div",
      {},
      element("h3", {}, element("a", { href }, title)),
      element("p", { className: "quiet" }, ingredients.join(", ")),
    ),
    element(
      "div",
      { className: "score" },
      withScore && element("span", { className: "quiet" }, `Score ${score.toFixed(3)}`),
      withMap && element("button", { className: "small", value: id, ariaLabel: `Attention map for ${title}` }, "Map"),
    ),
  );
}

function drawAttention(answer, recipe) {
  part("attention").hidden = !recipe;
  if (!recipe) return;
  for (const row of part("results").children) row.ariaCurrent = String(row.id === `recipe-${recipe.id}`);
  note("attention-note", answer, "Drawing…", ({ model }) => [`Where \`${model}\` looks for `, element("b", {}, recipe.title)]);
  part("map-legend").hidden = !answer?.layers;
  part("layers").replaceChildren(...(answer?.layers ?? []).map((src, place) => layerFigure(src, `Layer ${place + 1}`)));
}

function layerFigure(src, name) {
  return element("figure", {}, element("img", { src, alt: `Attention of ${name}` }), element("figcaption", {}, name));
}
