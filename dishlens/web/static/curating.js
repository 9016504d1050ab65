// What the curation pages share: the curator's name, name fields that complete, effects, and the forms that decide.

import { call, count, element, warn } from "./common.js";

const TYPING_MS = 200;

export const who = document.getElementById("who");
who.value = localStorage.getItem("curator") ?? "";
who.addEventListener("input", () => localStorage.setItem("curator", who.value));
who.addEventListener("keydown", (event) => event.key === "Enter" && who.blur());

/** `act`, put off until it has not been asked for in a moment. */
export function settling(act, wait = TYPING_MS) {
  let timer;
  return (...values) => {
    clearTimeout(timer);
    timer = setTimeout(act, wait, ...values);
  };
}

/** Such as "merged into honey". */
export function describe({ action, other }) {
  const words = { merge: "merged into", rename: "renamed to", keep: "kept apart from", parent: "a kind of" };
  return action === "ignore" ? "not an ingredient" : `${words[action] ?? action} ${other}`;
}

/** Fill each `[data-effect]` in `box` with what its action would do. `decisionsFor` gives none while it cannot be told. */
export async function showEffects(box, decisionsFor) {
  const outputs = [...box.querySelectorAll("[data-effect]")];
  const answers = outputs.map((output) => decisionsFor(output.dataset.effect));
  const asked = JSON.stringify(answers);
  if (box.asked === asked) return;
  box.asked = asked;
  for (const output of outputs) Object.assign(output, { textContent: "", className: "" });
  const wanted = [...answers.keys()].filter((at) => answers[at].length);
  const answer = wanted.length && (await call("/api/effects", { answers: wanted.map((at) => answers[at]) }).catch(() => null));
  if (box.asked !== asked) return;
  if (!answer) box.asked = null;
  answer?.effects?.forEach(({ text, refused }, at) =>
    Object.assign(outputs[wanted[at]], { textContent: text, className: refused ? "refused" : "" }),
  );
}

const complete = settling(async (field) => {
  const typed = field.value;
  const { names } = await call(`/api/names?${new URLSearchParams({ q: typed })}`).catch(() => ({ names: [] }));
  if (field.value !== typed) return;
  const label = ({ name, spelling, recipes }) => `${spelling === name ? "" : `${spelling} · `}${count(recipes, "recipe")}`;
  field.list.replaceChildren(...names.map((each) => element("option", { value: each.name, label: label(each) })));
});
addEventListener("input", (event) => event.target.list?.id === "names" && complete(event.target));

function decisionsOf(form, action) {
  const { name, other, who, when } = form.dataset;
  const values = new FormData(form).getAll("other").join(", ").trim();
  if (action === "ignore") return [{ action, name, who, when }];
  return action === "split" || values || other ? [{ action, name, other: values || other, who, when }] : [];
}

async function post(route, decisions) {
  return (await call(route, { decisions, who: who.value, why: document.getElementById("why")?.value })).recorded;
}

/** A row of a list stays where it is, and says what was decided. */
function markRow(row, decision, recorded) {
  const verdict = row.querySelector(".verdict");
  const takeBack = async () => {
    await post("/api/undo", recorded);
    row.classList.remove("decided");
    verdict.replaceChildren();
  };
  const undo = element("button", { className: "small" }, "Undo");
  undo.onclick = () => takeBack().catch((error) => warn(error.message));
  verdict.replaceChildren(describe(decision), " ", recorded.length > 0 && undo || "");
  row.classList.add("decided");
  row.querySelector("details").open = false;
}

async function submit(form, action) {
  const [decision] = decisionsOf(form, action);
  if (!decision) return form.elements.other.focus();
  const recorded = await post(form.dataset.route, [decision]);
  const row = form.closest(".unmatched > li");
  if (row) return markRow(row, decision, recorded);
  // Once a rename is undone, an entry's page is no longer found under the new name.
  if (action === "rename" && new URLSearchParams(location.search).get("name") === form.dataset.other) {
    location.search = new URLSearchParams({ name: decision.name });
  } else location.reload();
}

for (const form of document.querySelectorAll("form.decision")) {
  const foresee = settling(() => showEffects(form, (action) => decisionsOf(form, action)));
  form.addEventListener("input", foresee);
  form.closest("details")?.addEventListener("toggle", (event) => event.target.open && foresee());
  if (form.matches(".entry .answering")) foresee();
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    event.submitter.disabled = true;
    await submit(form, event.submitter.value).catch((error) => warn(`Not saved: ${error.message}`));
    event.submitter.disabled = false;
  });
}
