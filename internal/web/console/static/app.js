// Signing in, and choosing the page by the address's fragment.
import { call, forgetToken, keepToken, token } from "./api.js";
import { h, update } from "./dom.js";
import { filesPage } from "./files.js";
import { jobPage, jobsPage } from "./jobs.js";
import { overviewPage } from "./overview.js";
import { trashPage } from "./trash.js";
import { View } from "./view.js";
import { ask, callout, name, notify } from "./widgets.js";

const $ = (selector) => document.querySelector(selector);

let session = null;
let view = null;

function pageFor(section, rest) {
  if (section === "jobs") return rest ? jobPage : jobsPage;
  return new Map([["", overviewPage], ["files", filesPage], ["trash", trashPage]]).get(section) ?? noSuchPage;
}

function noSuchPage() {
  throw Object.assign(new Error("The console has no page at this address."), { status: 404 });
}

async function route() {
  const linked = location.hash.match(/^#token=(.*)/)?.[1];
  if (linked !== undefined) {
    history.replaceState(null, "", "#/"); // out of the address bar and the back button's reach
    return signIn(linked);
  }
  if (!token()) return signOut();
  const [, section, rest, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)/s);
  for (const link of $("nav").children) link.ariaCurrent = link.hash.split("/")[1] === section ? "page" : null;
  await open(async (view) => {
    session ??= await view.get("session");
    showAccount();
    await pageFor(section, rest)(view, { rest: decodeURIComponent(rest), query: new URLSearchParams(query), session });
  });
}

function open(page) {
  view?.close();
  view = new View(route, signOut);
  return view.open(page);
}

function showAccount() {
  $("nav").hidden = $("#account").hidden = !session;
  update($("#user"), session && name(session.user));
}

// signIn asks before it changes the user, since any site can open a link with a token of its own.
async function signIn(bearer) {
  try {
    if (!/^[!-~]+$/.test(bearer)) throw new Error("That is not a token.");
    const { user } = await call("GET", "session", {}, { bearer });
    const present = token() && (await call("GET", "session").catch(() => null))?.user;
    const question = h("p", "You are signed in as ", name(present), ". This link signs you in as ", name(user), ".");
    if (!present || present === user || (await ask("Change user?", question, "Change user", { danger: true }))) keepToken(bearer);
    session = null;
  } catch (error) {
    if (!token()) return signOut(error);
    notify("bad", "That link does not sign you in. ", error.message);
  }
  await route();
}

function signOut(reason) {
  forgetToken();
  session = null;
  showAccount();
  $("#notices").replaceChildren();
  return open((view) => signInPage(view, reason));
}

function signInPage(view, reason) {
  const onsubmit = (event) => {
    event.preventDefault();
    signIn(event.target.elements.token.value.trim().replace(/^.*#token=/, ""));
  };
  view.show("Sign in", h("div.sign-in",
    h("h1", "Sign in"),
    reason && callout("warn", "You are not signed in", h("p.sentence", reason.message)),
    h("p", "Run this in a terminal, and open the link that it prints:"),
    h("pre", "gofs ui"),
    h("form", { onsubmit },
      h("label", { for: "token" }, "Or paste a token"),
      h("div.row",
        h("input", { id: "token", name: "token", type: "password", placeholder: "gofs_…", autocomplete: "off", required: true }),
        h("button.primary", "Sign in")))));
}

$("#skip").onclick = () => $("main").focus();
$("#sign-out").onclick = () => signOut();
addEventListener("hashchange", route);
addEventListener("storage", () => {
  session = null; // another tab has signed in or out
  route();
});
route();
