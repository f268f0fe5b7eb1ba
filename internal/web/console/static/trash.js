// The user's trash.
import { call } from "./api.js";
import { h } from "./dom.js";
import { bytes, counted, duration, number, time } from "./format.js";
import { empty, fileLink, icon, name, notify, table } from "./widgets.js";

export async function trashPage(view, { query }) {
  const filter = query.get("filter") ?? "";
  const search = (event) => {
    event.preventDefault();
    location.hash = "#/trash?" + new URLSearchParams(new FormData(event.target));
  };
  const restore = ({ entry, original }) => view.act(async () => {
    await call("POST", "restore", { path: entry.path });
    notify("good", "Restored ", h("a", { href: fileLink(original) }, name(original)), ".");
    await refresh();
  });

  async function refresh() {
    const { entries, total, keptMs } = await view.get("trash", { filter });
    view.show("Trash",
      h("div.page-head",
        h("div", h("h1", "Trash"), h("p.muted", keptMs ? `What you remove is kept here for ${duration(keptMs)}.` : "This cluster keeps no trash: what you remove is gone.")),
        h("form", { onsubmit: search }, h("input", { name: "filter", type: "search", value: filter, placeholder: "Search by path", "aria-label": "Search by path" }))),
      h("section.card",
        entries.length > 0 ? listing(entries, restore) : nothingListed(filter),
        total > entries.length && h("p.pager.muted", `The latest ${entries.length} of ${number(total)}. Search to find the others.`)));
  }
  await refresh();
}

function nothingListed(filter) {
  if (filter) return empty("trash", "Nothing matches", "No path in your trash contains ", name(filter), ".");
  return empty("trash", "Your trash is empty", "Files that you remove here or with ", h("code", "gofs -rm"), " can be restored from this page.");
}

function listing(entries, restore) {
  return table([
    ["Was at", ({ entry, original }) => h("a.entry", { href: fileLink(entry.path) }, icon(entry.dir ? "folder" : "file"), name(original)), "grow"],
    ["Size", ({ entry }) => (entry.dir ? h("span.muted", counted(entry.children, "item")) : bytes(entry.size)), "right extra"],
    ["Removed", ({ removedMs }) => time(removedMs), "extra"],
    ["", (item) => h("button", { "aria-label": `Restore ${item.original}`, onclick: () => restore(item) }, "Restore"), "right tools"],
  ], entries);
}
