// One curator's way through the queue. An answer shows at once, and is saved behind the scenes, in order.

import { call, warn } from "./common.js";
import { send } from "./curating.js";

/** A doubt's `verdict` is empty while it is open; else "merge", "keep", or "elsewhere" if another page settled it. */
export const openDoubts = (proposal) => proposal.doubts.filter((doubt) => !doubt.verdict);

export class Session {
  queue = [];
  at = 0;
  steps = [];
  unsaved = 0;
  #saving = Promise.resolve();
  #show;

  constructor(show) {
    this.#show = show;
  }

  get current() {
    return this.queue[this.at];
  }

  /** Start afresh, once all answers are saved and `prepare` is done. */
  async load(prepare = () => {}) {
    await this.#saving;
    await prepare();
    const { queue } = await call("/api/queue");
    Object.assign(this, { queue, at: 0, steps: [] });
    this.#show();
  }

  goTo(at) {
    this.at = Math.max(0, Math.min(at, this.queue.length - 1));
    this.#show();
  }

  answer(action, doubts) {
    if (!doubts.length) return;
    const step = { at: this.at, action, doubts, recorded: [] };
    const decisions = doubts.map(({ name }) => ({ action, name, other: this.current.into }));
    const why = action === "merge" ? "accepted in review" : "rejected in review";
    this.steps.push(step);
    mark(doubts, action);
    if (!openDoubts(this.current).length) this.at = this.#nextOpen();
    this.#save(
      async () => (step.recorded = await send("/api/decisions", decisions, why)),
      () => {
        mark(doubts, "");
        this.steps = this.steps.filter((other) => other !== step);
      },
    );
  }

  /** Takes back only what this page recorded, never the same decision by someone else. */
  undo() {
    const step = this.steps.pop();
    if (!step) return;
    mark(step.doubts, "");
    this.at = step.at;
    this.#save(
      async () => {
        if (step.recorded.length) await send("/api/undo", step.recorded);
        if (step.recorded.length < step.doubts.length) this.catchUp();
      },
      () => {
        mark(step.doubts, step.action);
        this.steps.push(step);
      },
    );
  }

  /** Learn what others have settled or undone. The view stays put, so no key lands on a proposal unseen. */
  async catchUp() {
    const saving = this.#saving;
    await saving;
    const fresh = await call("/api/queue").catch(() => null);
    if (!fresh || saving !== this.#saving) return; // An answer given meanwhile may not be in it.
    const open = new Set(fresh.queue.flatMap(({ into, doubts }) => doubts.map(({ name }) => `${name}\n${into}`)));
    for (const { into, doubts } of this.queue) {
      for (const doubt of doubts) doubt.verdict = open.has(`${doubt.name}\n${into}`) ? "" : doubt.verdict || "elsewhere";
    }
    this.#show();
  }

  /** The next open proposal, coming round to the skipped ones. Past the end if there is none. */
  #nextOpen() {
    const open = [...this.queue.keys()].filter((at) => openDoubts(this.queue[at]).length);
    return open.find((at) => at > this.at) ?? open[0] ?? this.queue.length;
  }

  #save(request, takeBack) {
    this.unsaved += 1;
    this.#show();
    this.#saving = this.#saving
      .then(request)
      .catch((error) => {
        takeBack();
        warn(`Not saved: ${error.message}`);
        if (!this.current) this.at = this.#nextOpen();
        this.catchUp();
      })
      .finally(() => {
        this.unsaved -= 1;
        this.#show();
      });
  }
}

function mark(doubts, verdict) {
  for (const doubt of doubts) doubt.verdict = verdict;
}
