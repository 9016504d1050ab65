// What all pages' scripts share. Text reaches the page through text nodes only, never as markup.

/** Fetch JSON, posting `body` (a value or a form) if there is one. A failure throws an Error with the server's message. */
export async function call(path, body) {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const post = { method: "POST", ...(body instanceof FormData ? { body } : json) };
  const response = await fetch(path, body === undefined ? {} : post).catch(() => {
    throw new Error("The server does not answer. Is `dishlens serve` still running?");
  });
  const answer = await response.json().catch(() => ({}));
  const message = answer.error ?? `The server answered with status ${response.status}.`;
  if (!response.ok) throw Object.assign(new Error(message), { status: response.status });
  return answer;
}

/** An element with these properties and children. Strings become text, and false is left out. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false));
  return made;
}

/** Show a failure until it is dismissed. */
export function warn(message) {
  const dismiss = element("button", { ariaLabel: "Dismiss", onclick: () => notice.remove() }, "×");
  const notice = element("div", { className: "notice" }, element("span", {}, message), dismiss);
  document.getElementById("notices").append(notice);
}

/** Such as "1 recipe" or "1,200 recipes". */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
