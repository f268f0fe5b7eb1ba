import { call } from "./api.js";
import { h, update, visible } from "./dom.js";
import { empty, notify } from "./widgets.js";

const main = document.querySelector("main");
const stale = document.querySelector("#stale");

const troubles = {
  0: ["alert", "No answer", "It may have stopped. Every namenode has a console, and gofs ui finds one that runs."],
  403: ["lock", "You may not see this"],
  404: ["alert", "Not found"],
  503: ["alert", "The cluster cannot answer just now", "The overview shows which nodes are missing."],
};

// View is one visit to a page. Once it is closed, its calls and polls end.
export class View {
  #visit = new AbortController();
  #shown = false;

  constructor(reopen, signOut) {
    this.reopen = reopen;
    this.signOut = signOut;
    this.signal = this.#visit.signal;
  }

  async open(page) {
    stale.hidden = true;
    main.ariaBusy = "true";
    try {
      await page(this);
    } catch (error) {
      if (!this.#settles(error)) this.#showFailure(error);
    }
  }

  close() {
    this.#visit.abort();
  }

  get(name, params) {
    return call("GET", name, params, { signal: this.signal });
  }

  show(title, ...content) {
    if (this.signal.aborted) return;
    document.title = `${visible(title)} · gofs`;
    if (this.#shown) return update(main, content);
    this.#shown = true;
    main.ariaBusy = null;
    if (main.querySelector("h1")) main.focus({ preventScroll: true }); // it was another page, whose focus is gone
    main.replaceChildren();
    update(main, content);
    scrollTo(0, 0);
  }

  // poll calls refresh at once, and then at each interval until it returns false.
  // After a failure the page stays, marked as old.
  async poll(interval, refresh) {
    for (let more = await refresh(); more !== false && !this.signal.aborted; ) {
      await new Promise((resolve) => setTimeout(resolve, interval));
      if (document.hidden) continue;
      try {
        more = await refresh();
        stale.hidden = true;
      } catch (error) {
        if (this.#settles(error)) return;
        update(stale, `${error.message} What you see may be out of date. Trying again…`);
        stale.hidden = false;
      }
    }
  }

  // act runs what the user has asked for, and reports a failure.
  async act(action) {
    try {
      await action();
    } catch (error) {
      if (error.status === 401) this.signOut(error);
      else if (error.name !== "AbortError") notify("bad", error.message);
    }
  }

  #settles(error) {
    if (!this.signal.aborted && error.status === 401) this.signOut(error);
    return this.signal.aborted;
  }

  #showFailure(error) {
    const [symbol, title, advice] = troubles[error.status] ?? ["alert", "That did not work"];
    this.show(title, h("h1.unseen", title), h("div.card", { role: "alert" },
      empty(symbol, title, error.message, advice && [h("br"), advice]),
      h("div.actions.centred", h("button", { onclick: () => history.back() }, "Go back"), h("button.primary", { onclick: this.reopen }, "Try again"))));
  }
}
