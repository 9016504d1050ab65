// Draw the review page, and bind its keys.

import { count, element, warn } from "./common.js";
import { describe, settling, showEffects } from "./curating.js";
import { namesOf } from "./outbox.js";
import { rebuild } from "./rebuild.js";
import { Session } from "./session.js";

const [LISTED, LISTED_BEFORE, NUMBERED, CATCH_UP_MS] = [14, 3, 9, 10_000];
const QUESTIONS = { merge: ["Is this the same as", "Are these the same as"], parent: ["Is this a kind of", "Are these kinds of"] };

const byId = (id) => document.getElementById(id);
const buttons = [...document.querySelectorAll("#answers button")];
const session = new Session(show);
const drawn = new Map();
let [shown, isLoaded] = [null, false];
let leftOut = new Set(); // The open names that the next answer is not about

function picked() {
  const open = session.open(session.current);
  return open.filter((doubt) => !leftOut.has(doubt.name));
}

function decisionsFor(action, doubts = picked()) {
  const into = session.current?.into;
  const other = { keep: into, ignore: "" }[action] ?? (byId("target").value.trim() || into);
  return doubts.map(({ name }) => ({ action, name, other }));
}

function answer(action, doubts) {
  const decisions = decisionsFor(action, doubts);
  if (!decisions.length) return;
  if (!doubts) startAfresh();
  session.answer(decisions);
}

function startAfresh() {
  leftOut = new Set();
  byId("target").value = "";
}

function show() {
  if (!isLoaded) return;
  const { current, language, coverage } = session;
  if (current !== shown) startAfresh();
  shown = current;
  const languages = session.languages;
  const open = (code) => (code ? (languages.get(code) ?? []) : [...languages.values()].flat()).length;
  const covered = coverage.toLocaleString("en", { style: "percent", minimumFractionDigits: 1 });
  byId("progress").textContent = `${count(open(language), "proposal")} to go · ${covered} of lines covered`;
  byId("language").value = language;
  showSaving();
  byId("review").hidden = !current;
  byId("finished").hidden = Boolean(current);
  keepPlace();
  if (current) showProposal(current);
}

function showSaving() {
  const { pending, steps, last } = session.outbox;
  const failed = pending.filter((step) => step.error);
  const done = !steps.length ? "" : last?.isRefused ? "Your last answer was not saved in full." : "All saved.";
  const trying = `${count(failed.length, "answer")} not saved. Trying again. ${failed[0]?.error}`;
  byId("saving").textContent = failed.length ? trying : pending.length ? "Saving…" : done;
  byId("saving").className = failed.length ? "refused" : "";
  byId("undo").disabled = !last;
}

function keepPlace() {
  const place = { language: session.language, at: session.current?.doubts[0].name };
  const query = new URLSearchParams(Object.entries(place).filter(([, value]) => value));
  if (`${query}` !== location.search.slice(1)) history.replaceState(null, "", `?${query}`);
}

/** Drawing the same again would swallow a click that is half done. */
function draw(id, children) {
  const looks = children.map((child) => child.outerHTML + child.querySelector("input")?.checked).join();
  if (drawn.get(id)?.looks !== looks || drawn.get(id).of !== shown) byId(id).replaceChildren(...children);
  drawn.set(id, { looks, of: shown });
}

const foresee = settling(() => showEffects(byId("answers"), decisionsFor), 100);

function showProposal(proposal) {
  const queue = session.queue;
  const start = Math.max(0, queue.indexOf(proposal) - LISTED_BEFORE);
  draw("queue", queue.slice(start, start + LISTED).map(queueItem));
  byId("question").textContent = QUESTIONS[proposal.answer][Number(proposal.doubts.length > 1)];
  draw("into", named(proposal.into, proposal.into_recipes, "?"));
  draw("doubts", proposal.doubts.map(doubtRow));
  byId("target").placeholder = proposal.into;
  for (const button of buttons) {
    button.disabled = !picked().length;
    button.classList.toggle("suggested", button.value === proposal.answer);
  }
  // The effects of another proposal must not stand under this one, even for a moment.
  const asked = JSON.stringify(buttons.map((button) => decisionsFor(button.value)));
  if (asked !== byId("answers").asked) showEffects(byId("answers"), () => []);
  foresee();
}

const hasFailed = (name) => session.outbox.pending.some((step) => step.error && namesOf(step).includes(name));

function queueItem(proposal) {
  const isFailed = proposal.doubts.some(({ name }) => hasFailed(name));
  const button = element(
    "button",
    { onclick: () => session.goTo(proposal), ariaCurrent: proposal === session.current ? "true" : null },
    element("span", {}, proposal.into),
    element("span", { className: "quiet" }, isFailed ? "not saved" : proposal.recipes.toLocaleString("en")),
  );
  return element("li", { className: isFailed ? "failed" : session.open(proposal).length ? "" : "settled" }, button);
}

function doubtRow({ name, recipes, reason, examples }, index) {
  const verdict = session.verdict(name);
  const toggle = () => {
    if (!leftOut.delete(name)) leftOut.add(name);
    show();
  };
  const box = { type: "checkbox", checked: !verdict && !leftOut.has(name), disabled: Boolean(verdict), ariaLabel: name };
  const said = [verdict && `${verdict.who || "Someone"}: ${describe(verdict)}`, hasFailed(name) && "not saved"];
  const lines = examples.join("  ·  ");
  return element(
    "li",
    { className: hasFailed(name) ? "failed" : (verdict?.action ?? "") },
    element("input", { ...box, onchange: toggle }),
    element(
      "div",
      {},
      element("h3", {}, ...named(name, recipes), element("span", { className: "tag" }, reason)),
      element("p", { className: "lines", title: lines }, lines),
    ),
    element("span", { className: "verdict" }, said.filter(Boolean).join(" · ") || (index < NUMBERED && element("kbd", {}, `${index + 1}`))),
  );
}

function named(name, recipes, mark = "") {
  const link = element("a", { href: `/vocabulary/entry?${new URLSearchParams({ name })}`, target: "_blank" }, name);
  return [element("span", {}, link, mark), element("small", { className: "quiet" }, count(recipes, "recipe"))];
}

/** Go through the open names one by one, and round to all of them. */
function pickNext(by) {
  const open = session.open(session.current);
  const stops = [null, ...open];
  const alone = stops.at((stops.indexOf(leftOut.size ? picked()[0] : null) + by) % stops.length);
  leftOut = new Set(open.filter((doubt) => alone && doubt !== alone).map(({ name }) => name));
  show();
}

const ANSWER_KEYS = {
  y: () => answer(session.current?.answer),
  u: () => session.undo(),
  ...Object.fromEntries(buttons.map((button) => [button.dataset.key, () => answer(button.value)])),
};
for (let number = 1; number <= NUMBERED; number++) {
  const isMeant = (doubt) => doubt === session.current.doubts[number - 1];
  ANSWER_KEYS[number] = () => answer("keep", session.open(session.current).filter(isMeant));
}
const MOVE_KEYS = {
  j: () => session.move(1),
  k: () => session.move(-1),
  t: () => byId("target").focus(),
  arrowdown: () => pickNext(1),
  arrowup: () => pickNext(-1),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("select, input:not([type=checkbox])");
  if (event.ctrlKey || event.metaKey || event.altKey || isTyping) return;
  const key = event.key.toLowerCase();
  const act = MOVE_KEYS[key] ?? (event.repeat ? null : ANSWER_KEYS[key]); // A held key must not answer unseen proposals.
  if (act) event.preventDefault();
  act?.();
});

async function load() {
  try {
    await session.load(isLoaded ? null : new URLSearchParams(location.search).get("at"));
    isLoaded = true;
    show();
  } catch (error) {
    if (isLoaded) warn(error.message);
    else byId("progress").textContent = error.message;
  }
}

for (const button of buttons) button.onclick = () => answer(button.value);
byId("undo").onclick = ANSWER_KEYS.u;
byId("skip").onclick = MOVE_KEYS.j;
byId("target").oninput = show;
byId("target").addEventListener("keydown", (event) => {
  if (["Enter", "Escape"].includes(event.key) && !event.isComposing) event.target.blur();
});
byId("language").onchange = (event) => {
  session.filter(event.target.value);
  event.target.blur();
};
addEventListener("rebuilt", (event) => {
  event.preventDefault();
  load();
});
addEventListener("online", () => session.outbox.send());
addEventListener("focus", () => isLoaded && session.catchUp());
addEventListener("beforeunload", (event) => session.outbox.pending.length && event.preventDefault());
setInterval(() => isLoaded && !document.hidden && session.catchUp(), CATCH_UP_MS);

byId("language").value = new URLSearchParams(location.search).get("language") ?? "";
session.language = byId("language").value;
if (byId("review").dataset.built || (await rebuild())) load();
