// Draw the review page, and bind its keys.

import { count, element, warn } from "./common.js";
import { openDoubts, Session } from "./session.js";

const VERDICTS = { merge: "merged", keep: "kept apart", elsewhere: "decided elsewhere" };
const [LISTED, LISTED_BEFORE, NUMBERED] = [14, 3, 9];

const byId = (id) => document.getElementById(id);
const recipesOf = (doubts) => doubts.reduce((sum, doubt) => sum + doubt.recipes, 0);
const session = new Session(show);
let drawn;

function show() {
  const open = session.queue.filter((proposal) => openDoubts(proposal).length).length;
  byId("progress").textContent = `${count(open, "proposal")} to go, those that change the most recipes first.`;
  byId("saving").textContent = session.unsaved ? "Saving…" : session.steps.length ? "All saved." : "";
  byId("undo").disabled = !session.steps.length;
  byId("review").hidden = !session.current;
  byId("finished").hidden = Boolean(session.current);
  if (!session.current) return;
  // Drawing the same again would swallow a click that is half done.
  const looks = JSON.stringify([session.at, listed().map((at) => session.queue[at])]);
  if (looks === drawn) return;
  drawn = looks;
  byId("queue").replaceChildren(...listed().map(queueItem));
  showProposal(session.current);
}

function listed() {
  const start = Math.max(0, session.at - LISTED_BEFORE);
  return [...session.queue.keys()].slice(start, start + LISTED);
}

function queueItem(at) {
  const proposal = session.queue[at];
  const button = element(
    "button",
    { onclick: () => session.goTo(at), ariaCurrent: at === session.at ? "true" : null },
    element("span", {}, proposal.into),
    element("span", { className: "quiet", title: "recipes" }, recipesOf(proposal.doubts).toLocaleString("en")),
  );
  return element("li", { className: openDoubts(proposal).length ? "" : "settled" }, button);
}

function showProposal(proposal) {
  if (byId("into").firstChild?.textContent !== proposal.into) scrollTo(0, 0);
  byId("into").replaceChildren(...named(proposal.into, proposal.into_recipes));
  byId("into-examples").replaceChildren(examples(proposal.into_examples));
  byId("doubts").replaceChildren(...proposal.doubts.map(doubtRow));
  byId("accept").disabled = byId("reject").disabled = !openDoubts(proposal).length;
}

function doubtRow(doubt, index) {
  const answer = (label, action) =>
    element("button", { className: "small", onclick: () => session.answer(action, [doubt]) }, label);
  const controls = doubt.verdict ? [VERDICTS[doubt.verdict]] : [answer("Merge", "merge"), answer("Drop", "keep")];
  const reason = element("span", { className: "tag" }, doubt.reason);
  return element(
    "li",
    { className: doubt.verdict ?? "" },
    element("span", {}, index < NUMBERED && element("kbd", {}, String(index + 1))),
    element("div", {}, element("h3", {}, ...named(doubt.name, doubt.recipes), reason), examples(doubt.examples)),
    element("div", { className: "row verdict" }, ...controls),
  );
}

function named(name, recipes) {
  const link = element("a", { href: `/vocabulary/entry?${new URLSearchParams({ name })}`, target: "_blank" }, name);
  return [link, element("small", { className: "quiet" }, count(recipes, "recipe"))];
}

function examples(lines) {
  return element("ul", { className: "examples" }, ...lines.map((line) => element("li", { title: line }, line)));
}

function answerOpen(action, chosen = () => true) {
  if (session.current) session.answer(action, openDoubts(session.current).filter(chosen));
}

const ANSWER_KEYS = { a: () => answerOpen("merge"), r: () => answerOpen("keep"), u: () => session.undo() };
for (let number = 1; number <= NUMBERED; number++) {
  ANSWER_KEYS[number] = () => answerOpen("keep", (doubt) => doubt === session.current.doubts[number - 1]);
}
const MOVE_KEYS = { j: () => session.goTo(session.at + 1), k: () => session.goTo(session.at - 1) };

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input") || byId("review").inert) return;
  const key = event.key.toLowerCase();
  const act = MOVE_KEYS[key] ?? (event.repeat ? null : ANSWER_KEYS[key]); // A held key must not answer unseen proposals.
  act?.();
});

byId("accept").onclick = ANSWER_KEYS.a;
byId("reject").onclick = ANSWER_KEYS.r;
byId("undo").onclick = ANSWER_KEYS.u;
byId("skip").onclick = MOVE_KEYS.j;
addEventListener("rebuilt", (event) => {
  event.preventDefault();
  session.load().catch((error) => warn(error.message));
});
addEventListener("focus", () => session.queue.length && session.catchUp());
addEventListener("beforeunload", (event) => session.unsaved && event.preventDefault());

session.load().catch((error) => (byId("progress").textContent = error.message));
