// Draw a search, of whose answers some may have failed and some may be on their way.

import { element } from "./common.js";

export const part = (id) => document.getElementById(id);

let listed = null; // The rows are made once for a list, so that they keep the focus while other answers arrive.

/** The recipe whose attention map is wanted: the chosen one, else the first. */
export function mappedRecipe({ mapped, answers }) {
  const recipes = answers.search?.results ?? [];
  return recipes.find((recipe) => recipe.id === mapped) ?? recipes[0];
}

export function draw(search) {
  const { preview, caption, explain } = search.answers;
  const sending = search.name !== undefined && !preview;
  const shown = Boolean(preview?.preview);
  part("sending").hidden = !sending;
  part("sending-name").textContent = search.name ?? "";
  part("answer").hidden = part("another").hidden = !shown;
  part("drop").hidden = sending || shown;
  part("failure").hidden = !preview?.error;
  say("failure", preview?.error ?? "");
  if (shown) part("preview").src = preview.preview;
  drawTitle(caption);
  drawRecipes(search.answers.search);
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
  say(id, ...(!answer ? [waiting] : answer.error ? [answer.error] : describe(answer)));
}

function drawTitle(answer) {
  part("caption").textContent = answer?.caption ?? "";
  note("caption-note", answer, "Writing a title…", ({ model }) => [`Title written by \`${model}\``]);
}

function drawRecipes(answer) {
  note("results-note", answer, "Searching. The first search loads the model, so it takes longer.", ({ model, generated }) => [
    `Ranked by \`${model}\`${generated ? ", on generated data" : ""}`,
  ]);
  if (answer?.results) part("generated").hidden = !answer.generated;
  part("score-legend").hidden = !answer?.results?.length;
  if (answer !== listed) part("results").replaceChildren(...(answer?.results ?? []).map(recipeRow));
  listed = answer;
}

function recipeRow({ id, title, ingredients, photo, score }) {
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
      element("span", { className: "quiet" }, `Score ${score.toFixed(3)}`),
      element("button", { className: "small", value: id, ariaLabel: `Attention map for ${title}` }, "Map"),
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
