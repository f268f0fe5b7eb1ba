// The file browser: folders here, and single files in file.js.
import { call } from "./api.js";
import { h } from "./dom.js";
import { fileCards } from "./file.js";
import { bytes, counted, time } from "./format.js";
import { download, uploadAll } from "./transfers.js";
import { ask, empty, fileLink, icon, iconButton, name, notify, table } from "./widgets.js";

// Where each page of a listing was reached from. A namenode lists only forwards.
const previousPages = new Map();

const child = (dir, name) => dir.replace(/\/$/, "") + "/" + name;

export async function filesPage(view, { rest, query, session }) {
  const entry = await view.get("stat", { path: "/" + rest });
  await (entry.dir ? folderPage(view, entry, query.get("from") ?? "", session) : filePage(view, entry, query, session));
}

function head(path, ...actions) {
  const names = path.split("/").filter(Boolean);
  const parent = (_, i) => h("li", h("a", { href: fileLink("/" + names.slice(0, i).join("/")) }, i === 0 ? "Files" : name(names[i - 1])));
  return h("div.page-head",
    h("div", names.length > 0 && h("ol.crumbs", { "aria-label": "Folders above" }, names.map(parent)), h("h1", name(names.at(-1) ?? "Files"))),
    h("div.actions", actions));
}

async function filePage(view, file, query, session) {
  const remove = () => view.act(async () => {
    if (await confirmRemoval(file, session)) location.hash = fileLink(file.path.replace(/[^/]*$/, ""));
  });
  await fileCards(view, file, Number(query.get("offset")), (...cards) => view.show(file.name,
    head(file.path,
      h("button", { onclick: remove }, icon("trash"), "Remove"),
      h("button.primary", { onclick: () => view.act(() => download(file.path)) }, icon("download"), "Download")),
    cards));
}

async function confirmRemoval(entry, session) {
  const { trash } = await call("GET", "removal", { path: entry.path });
  const what = [name(entry.path), entry.dir && ", with all that it holds,"];
  const sure = trash
    ? await ask("Move to the trash?", h("p", what, " goes to the trash of ", name(session.user), ", from where you can restore it."), "Move to trash", { danger: true })
    : await ask("Delete for good?", h("p", what, " will not go to the trash. This cannot be undone."), "Delete for good", { danger: true });
  if (!sure) return false;
  await call("POST", "remove", { path: entry.path, forever: !trash });
  notify("good", name(entry.name), trash ? [" is in ", h("a", { href: "#/trash" }, "the trash"), "."] : " is deleted.");
  return true;
}

async function folderPage(view, folder, from, session) {
  const { path } = folder;
  const send = (files) => uploadAll([...files].map((file) => ({ file, path: child(path, file.name) })), () => view.act(refresh));
  const picked = ({ target }) => {
    send(target.files);
    target.value = ""; // so that the same file can be picked again
  };
  const makeFolder = () => view.act(async () => {
    const field = h("input", { name: "name", required: true, autocomplete: "off", pattern: "[^\\/:]+", title: "A name without / or :" });
    const answer = await ask("New folder", h("label", "Name", field), "Create");
    if (!answer) return;
    await call("POST", "mkdir", { path: child(path, answer.name) });
    await refresh();
  });
  const remove = (entry) => view.act(async () => (await confirmRemoval(entry, session)) && refresh());

  async function refresh() {
    const page = await view.get("list", { path, from });
    view.show(path,
      head(path,
        path !== session.home && h("button.quiet", { onclick: () => view.act(goHome) }, "Home"),
        h("button", { onclick: makeFolder }, icon("plus"), "New folder"),
        h("button.primary", { onclick: () => document.querySelector("input[type=file]").click() }, icon("upload"), "Upload")),
      h("section.card.drop", dropHandlers(send), page.entries.length > 0 ? listing(view, page.entries, remove) : nothingListed(from), pager(path, from, page)),
      h("input", { type: "file", multiple: true, hidden: true, onchange: picked }));
  }
  await refresh();
}

async function goHome() {
  location.hash = fileLink((await call("POST", "home")).path);
}

function dropHandlers(send) {
  const mark = (event, over) => {
    event.preventDefault();
    event.currentTarget.classList.toggle("over", over);
  };
  return {
    ondragover: (event) => mark(event, true),
    ondragleave: (event) => mark(event, false),
    ondrop: (event) => {
      mark(event, false);
      const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
      const files = items.filter((item) => !item.webkitGetAsEntry()?.isDirectory);
      if (files.length < items.length) notify("bad", "The console uploads files. For a folder, use ", h("code", "gofs -put"), ".");
      send(files.map((item) => item.getAsFile()));
    },
  };
}

function nothingListed(from) {
  if (from) return empty("folder", "Nothing from here on", "No name here sorts at or after ", name(from), ".");
  return empty("folder", "This folder is empty", "Drop files here, or use Upload.");
}

function listing(view, entries, remove) {
  return table([
    ["Name", (entry) => h("a.entry", { href: fileLink(entry.path) }, icon(entry.dir ? "folder" : "file"), name(entry.name)), "grow"],
    ["Size", (entry) => (entry.dir ? h("span.muted", counted(entry.children, "item")) : bytes(entry.size)), "right"],
    ["Modified", (entry) => time(entry.modifiedMs), "extra"],
    ["Owner", (entry) => name(entry.owner), "extra short"],
    ["Mode", (entry) => h("code", entry.mode), "extra"],
    ["", (entry) => [
      !entry.dir && iconButton("download", `Download ${entry.name}`, () => view.act(() => download(entry.path))),
      iconButton("trash", `Remove ${entry.name}`, () => remove(entry)),
    ], "right tools"],
  ], entries);
}

function pager(path, from, { entries, next, total }) {
  if (!from && !next) return null;
  const link = (from) => fileLink(path, from && { from });
  if (next) previousPages.set(link(next), link(from));
  const previous = from && previousPages.get(link(from));
  const jump = (event) => {
    event.preventDefault();
    location.hash = link(event.target.elements.from.value);
  };
  return h("div.pager",
    h("span.muted", `${entries.length} of ${counted(total, "item")}`),
    h("form", { onsubmit: jump }, h("input", { name: "from", type: "search", placeholder: "Jump to a name", "aria-label": "Jump to a name" })),
    h("div.actions",
      from !== "" && h("a.button", { href: link("") }, "First"),
      Boolean(previous) && h("a.button", { href: previous, rel: "prev" }, "Previous"),
      next !== "" && h("a.button", { href: link(next), rel: "next" }, "Next")));
}
