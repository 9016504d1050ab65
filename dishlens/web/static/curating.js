// What the curation pages share: the curator's name, and the forms that take or undo one decision.

import { call, warn } from "./common.js";

const who = document.getElementById("who");
who.value = localStorage.getItem("curator") ?? "";
who.addEventListener("input", () => localStorage.setItem("curator", who.value));
who.addEventListener("keydown", (event) => event.key === "Enter" && who.blur());

/** Post decisions under the curator's name, and return those that were recorded. */
export async function send(route, decisions, why) {
  return (await call(route, { decisions, who: who.value, why })).recorded;
}

for (const form of document.querySelectorAll("form.decision")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { route, action, name, other, ...signature } = form.dataset;
    const decision = { action, name, other: form.elements.other?.value ?? other, ...signature };
    form.querySelector("button").disabled = true;
    try {
      await send(route, [decision], document.getElementById("why")?.value);
      const address = new URLSearchParams(location.search);
      // Once a rename is undone, an entry's page is no longer found under the new name.
      if (action === "rename" && address.get("name") === other) location.search = new URLSearchParams({ name });
      else location.reload();
    } catch (error) {
      warn(error.message);
      form.querySelector("button").disabled = false;
    }
  });
}
