// Send a route's form, and show the answer under it.

import { element } from "./common.js";

const LONGEST = 400; // Of a shown string. An attention map's data URL would fill many screens.
const shortened = (_, value) => (typeof value === "string" && value.length > LONGEST ? `${value.slice(0, LONGEST)}…` : value);

async function send(form) {
  const fields = new FormData(form);
  const path = form.getAttribute("action").replace(/{(\w+)}/g, (_, name) => {
    const value = fields.get(name).trim();
    fields.delete(name);
    return encodeURIComponent(value);
  });
  const query = new URLSearchParams([...fields].filter(([, value]) => value));
  const response = await (form.method === "post" ? fetch(path, { method: "POST", body: fields }) : fetch(`${path}?${query}`));
  const body = response.headers.get("content-type").startsWith("image/")
    ? element("img", { src: URL.createObjectURL(await response.blob()), alt: "The answer" })
    : element("pre", {}, element("code", {}, JSON.stringify(await response.json(), shortened, 2)));
  return [`Status ${response.status}`, body];
}

for (const form of document.forms) {
  form.onsubmit = async (event) => {
    event.preventDefault();
    const [button, output] = form.querySelectorAll("button, output");
    button.disabled = true;
    output.replaceChildren("Sending…");
    output.replaceChildren(...(await send(form).catch((error) => [`No answer: ${error.message}`])));
    button.disabled = false;
  };
}
