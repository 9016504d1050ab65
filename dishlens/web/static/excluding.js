// Pick recipes by keyboard, mouse or touch; exclude them, let them back in, and undo either.

import { call, count, warn } from "./common.js";

const $ = (id) => document.getElementById(id);
const tiles = [...document.querySelectorAll(".tile[data-id]")];
const boxes = tiles.map((tile) => tile.querySelector("input"));
const undoable = JSON.parse(sessionStorage.getItem("exclusions") ?? "[]"); // Undo reaches across pages.
let at = document.querySelector(".single") ? 0 : -1;
let saving = Promise.resolve();

/** The ids of the picked recipes, or else of the one under the cursor. */
function targets() {
  const picked = tiles.filter((_, place) => boxes[place].checked);
  return (picked.length ? picked : tiles.filter((_, place) => place === at)).map((tile) => tile.dataset.id);
}

function move(steps, extend) {
  if (extend && at >= 0) boxes[at].checked = true;
  const from = at;
  at = at < 0 ? 0 : Math.max(0, Math.min(tiles.length - 1, at + steps));
  if (extend) pickBetween(Math.max(from, 0), at);
  boxes[at].focus();
}

function pickBetween(one, other) {
  for (const box of boxes.slice(Math.min(one, other), Math.max(one, other) + 1)) box.checked = true;
}

function pickAll(checked) {
  for (const box of boxes) box.checked = checked;
}

const columns = () => getComputedStyle(tiles[Math.max(at, 0)].parentNode).gridTemplateColumns.split(" ").length;

/** One change after another, so that a quick undo finds the change that it means. */
function inTurn(work) {
  saving = saving
    .then(work)
    .catch((error) => warn(error.message))
    .finally(() => {
      sessionStorage.setItem("exclusions", JSON.stringify(undoable));
      $("undo").disabled = !undoable.length;
    });
}

async function post(change) {
  const outcome = await call("/api/exclusions", { ...change, who: $("who").value });
  for (const [place, tile] of tiles.entries()) {
    if (!change.ids.includes(tile.dataset.id)) continue;
    tile.classList.toggle("excluded", change.exclude);
    boxes[place].checked = false;
  }
  if (outcome.changed.length) $("awaits-build").hidden = false;
  return outcome;
}

function decide(exclude) {
  const change = { exclude, ids: targets(), reason: exclude ? $("reason").value : "" };
  if (!change.ids.length) return say("Pick a recipe first.");
  boxes[at]?.focus({ preventScroll: true });
  inTurn(async () => {
    const { changed, undo } = await post(change);
    if (changed.length) undoable.push(undo);
    say(changed.length ? `${exclude ? "Excluded" : "Included"} ${count(changed.length, "recipe")}.` : "Nothing changed.");
  });
}

function undo() {
  inTurn(async () => {
    if (!undoable.length) return say("There is nothing to undo.");
    let restored = 0;
    for (const change of undoable.at(-1)) restored += (await post(change)).changed.length;
    undoable.pop();
    say(`Undone for ${count(restored, "recipe")}.`);
  });
}

function say(text) {
  $("outcome").textContent = text;
}

const KEYS = {
  ArrowLeft: (extend) => move(-1, extend),
  ArrowRight: (extend) => move(1, extend),
  ArrowUp: (extend) => move(-columns(), extend),
  ArrowDown: (extend) => move(columns(), extend),
  Escape: () => pickAll(false),
  a: () => pickAll(true),
  e: () => $("excluding").requestSubmit(), // Without a reason, the browser asks for one.
  i: () => decide(false),
  u: undo,
  "/": () => document.querySelector("[type=search]")?.select(),
};

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=checkbox]), select");
  if (isTyping && event.key === "Escape") return move(0);
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const open = () => tiles[at].querySelector("a[href^='/dataset/recipes']")?.click();
  const act = event.key === "Enter" && boxes.includes(event.target) ? open : KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  act(event.shiftKey);
});

let lastClicked = 0;
for (const [place, box] of boxes.entries()) {
  tiles[place].addEventListener("focusin", () => (at = place));
  box.addEventListener("click", (event) => {
    if (event.shiftKey) pickBetween(lastClicked, place);
    lastClicked = place;
  });
}
$("excluding").addEventListener("submit", (event) => {
  event.preventDefault();
  decide(true);
});
$("include").addEventListener("click", () => decide(false));
$("undo").addEventListener("click", undo);
$("undo").disabled = !undoable.length;
