// A curator's answers, last on top. Each is saved behind the scenes, and one that fails stays until it gets through.
//
// A step is one answer about some names of a proposal. It is `saved` once the server has judged it, `undone` once the
// curator has taken it back, and has an `error` while the server cannot be told. Steps outlast a reload.

import { call, warn } from "./common.js";
import { who } from "./curating.js";

const [KEPT_STEPS, RETRY_MS, REFUSED] = [200, 3000, 409];

export const namesOf = (step) => step.decisions.map(({ name }) => name);
const isPending = (step) => !step.saved || step.undone;

export class Outbox {
  steps = JSON.parse(sessionStorage.getItem("answers") ?? "[]");
  #changed;
  #isSending = false;
  #isAskedAgain = false;
  #timer;

  /** `changed` gets what the server has just said of names: a decision, or null where it is open again. */
  constructor(changed) {
    this.#changed = changed;
  }

  get pending() {
    return this.steps.filter(isPending);
  }

  get last() {
    return this.steps.findLast((step) => !step.undone);
  }

  add(proposal, decisions) {
    this.steps.push({ proposal, decisions, who: who.value.trim() || "anonymous", recorded: [], tries: 0 });
    this.send();
  }

  takeBack(step) {
    step.undone = true;
    this.send();
  }

  /** Steps about one name keep their order. Others pass one that fails. */
  async send() {
    this.#keep();
    this.#isAskedAgain = this.#isSending;
    if (this.#isSending) return;
    this.#isSending = true;
    clearTimeout(this.#timer);
    const held = new Set();
    for (const step of this.pending) {
      if (!namesOf(step).some((name) => held.has(name))) await this.#try(step);
      if (this.pending.includes(step)) namesOf(step).forEach((name) => held.add(name));
    }
    this.#isSending = false;
    if (this.#isAskedAgain) this.send();
    else if (this.pending.length) this.#timer = setTimeout(() => this.send(), RETRY_MS);
  }

  async #try(step) {
    try {
      if (!step.saved) await this.#save(step);
      if (step.undone) await this.#undo(step);
    } catch (error) {
      step.error = error.message;
      this.#keep();
    }
  }

  async #save(step) {
    step.tries += 1;
    this.#keep();
    const body = { into: step.proposal.into, decisions: step.decisions, who: step.who, why: "answered in review" };
    const { outcomes } = await call("/api/answers", body);
    // An earlier try may have got through, and only its reply been lost.
    const isOwn = ({ is_new, problem, decision }) => is_new || (step.tries > 1 && !problem && decision?.who === step.who);
    const refused = outcomes.filter(({ problem }) => problem);
    const recorded = outcomes.filter(isOwn).map(({ decision }) => decision);
    Object.assign(step, { saved: true, error: "", recorded, isRefused: refused.length > 0 });
    if (refused.length) {
      const rest = refused.length < outcomes.length ? " The rest of your answer is saved." : "";
      warn(`${refused.map(({ name, problem }) => `“${name}” is not saved. ${problem}`).join(" ")}${rest}`);
    }
    this.#keep(outcomes.map(({ name, decision }) => [name, decision]));
  }

  /** Takes back only what this step recorded: never an earlier answer, nor the same one by someone else. */
  async #undo(step) {
    try {
      if (step.recorded.length) await call("/api/undo", { decisions: step.recorded, who: who.value });
      else warn("Your last answer changed nothing, so nothing was undone.");
    } catch (error) {
      if (error.status !== REFUSED) throw error;
      warn(`Not undone: ${error.message}`);
      Object.assign(step, { undone: false, error: "" });
      return this.#keep();
    }
    this.steps = this.steps.filter((other) => other !== step);
    this.#keep(step.recorded.map(({ name }) => [name, null]));
  }

  #keep(news = []) {
    const kept = this.steps.filter((step, at) => isPending(step) || at >= this.steps.length - KEPT_STEPS);
    sessionStorage.setItem("answers", JSON.stringify(kept));
    this.#changed(news);
  }
}
