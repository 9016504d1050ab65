// One curator's way through the queue: the proposal on screen, and what is known of each name.

import { call } from "./common.js";
import { settling } from "./curating.js";
import { namesOf, Outbox } from "./outbox.js";

const namesIn = (proposal) => proposal.doubts.map(({ name }) => name);

export class Session {
  language = "";
  current = null;
  coverage = null;
  outbox = new Outbox((news) => this.#hear(news));
  #proposals = [];
  #seen = new Set(); // The proposals that were open at some time during this visit
  #settled = new Map();
  #heard = 0;
  #show;
  #catchUpSoon = settling(() => this.catchUp(), 1000);

  constructor(show) {
    this.#show = show;
  }

  get queue() {
    return this.#proposals.filter((each) => this.#seen.has(each) && [each.language, ""].includes(this.language));
  }

  get languages() {
    return Map.groupBy(this.#proposals.filter((each) => this.open(each).length), (each) => each.language);
  }

  /** The decision about a name, with the `step` that is still to save it; or nothing while the name is open. */
  verdict(name) {
    const step = this.outbox.pending.findLast((each) => namesOf(each).includes(name));
    if (!step) return this.#settled.get(name);
    if (!step.undone) return { ...step.decisions.find((each) => each.name === name), who: step.who, step };
    return step.saved && !step.recorded.some((each) => each.name === name) ? this.#settled.get(name) : null;
  }

  open(proposal) {
    return proposal?.doubts.filter(({ name }) => !this.verdict(name)) ?? [];
  }

  /** Fetch the queue, and go to the proposal about `name`. One that is on screen stays there. */
  async load(name) {
    const { queue } = await call("/api/queue?answered=true");
    const learnt = await this.#ask(this.current ? [this.current] : []);
    this.#proposals = queue;
    if (this.open(this.current).length) this.#bring(this.current, 0);
    else this.current = null;
    for (const { proposal } of this.outbox.pending) this.#seen.add(this.#find(proposal) ?? this.#bring(proposal, 0));
    this.#learn(learnt);
    const place = this.#proposals.find((proposal) => namesIn(proposal).includes(name));
    if (place) this.#seen.add(place);
    this.current ??= place;
    this.filter(this.language);
    this.outbox.send();
  }

  filter(language) {
    this.language = language;
    this.goTo(this.queue.includes(this.current) ? this.current : this.#nextOpen());
  }

  goTo(proposal) {
    this.current = proposal ?? null;
    this.#show();
  }

  move(by) {
    const queue = this.queue;
    this.goTo(queue[(this.current ? queue.indexOf(this.current) : queue.length) + by] ?? this.current);
  }

  answer(decisions) {
    if (!decisions.length) return;
    this.outbox.add(this.current, decisions);
    if (!this.open(this.current).length) this.goTo(this.#nextOpen());
  }

  undo() {
    const step = this.outbox.last;
    if (!step) return;
    const proposal = this.#find(step.proposal) ?? this.#bring(step.proposal, this.#proposals.indexOf(this.current));
    this.#seen.add(proposal);
    if (!this.queue.includes(proposal)) this.language = "";
    this.current = proposal;
    this.outbox.takeBack(step);
  }

  /** Learn what others have settled or undone. The view stays put, so no key lands on a proposal unseen. */
  async catchUp() {
    const heard = this.#heard;
    const learnt = await this.#ask(this.#proposals.filter((each) => each.isCarried)).catch(() => null);
    if (!learnt || heard !== this.#heard) return; // An answer saved meanwhile may not be in it.
    this.#learn(learnt);
    if (!this.current) this.current = this.#nextOpen() ?? null;
    this.#show();
  }

  #ask(carried) {
    return call("/api/settled", { carried: carried.flatMap((each) => namesIn(each).map((name) => [name, each.into])) });
  }

  #learn({ settled, coverage }) {
    this.#settled = new Map(Object.entries(settled));
    this.coverage = coverage;
    for (const proposal of this.#proposals) if (this.open(proposal).length) this.#seen.add(proposal);
  }

  #hear(news) {
    for (const [name, decision] of news) this.#settled.set(name, decision);
    if (news.length) {
      this.#heard += 1;
      this.current ??= this.#nextOpen() ?? null; // A refused answer is open again.
      this.#catchUpSoon();
    }
    this.#show();
  }

  #find(proposal) {
    return this.#proposals.find((each) => each.into === proposal.into && `${namesIn(each)}` === `${namesIn(proposal)}`);
  }

  /** Put a proposal of an earlier version into the queue, in place of whatever else asks about its names. */
  #bring(proposal, at) {
    const names = namesIn(proposal);
    for (const each of this.#proposals) each.doubts = each.doubts.filter(({ name }) => !names.includes(name));
    this.#proposals = this.#proposals.toSpliced(Math.max(0, at), 0, proposal).filter((each) => each.doubts.length);
    return Object.assign(proposal, { isCarried: true });
  }

  /** The next open proposal, coming round to the skipped ones. */
  #nextOpen() {
    const queue = this.queue;
    const at = queue.indexOf(this.current) + 1;
    return [...queue.slice(at), ...queue.slice(0, at)].find((each) => this.open(each).length);
  }
}
