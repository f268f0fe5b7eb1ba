// The pieces that pages share.
import { h } from "./dom.js";

const outlines = {
  folder: "M3 7a2 2 0 0 1 2-2h4l2 2.5h8a2 2 0 0 1 2 2V17a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2z",
  file: "M7 3h7l5 5v11a2 2 0 0 1-2 2H7a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM14 3v5h5",
  download: "M12 4v11M7.5 11l4.5 4.5 4.5-4.5M5 20h14",
  upload: "M12 16V5M7.5 9L12 4.5 16.5 9M5 20h14",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13M10 11v5M14 11v5",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  good: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM8 12.5l3 3 5-6.5",
  alert: "M12 4L2.5 20h19zM12 10v5M12 17.5v.1",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  jobs: "M4 6h9M8 12h12M4 18h11",
};

export const icon = (name) => h(`svg.icon.is-${name}`, { viewBox: "0 0 24 24", "aria-hidden": "true" }, h("path", { d: outlines[name] }));
export const iconButton = (name, label, onclick) => h("button.quiet.square", { title: label, "aria-label": label, onclick }, icon(name));

// name keeps a user's text from changing the direction of what surrounds it.
export const name = (text) => h("bdi.name", text);

// A tone is good, warn, bad, busy or idle.
export const badge = (tone, text) => h(`span.badge.${tone}`, text);
export const bar = (label, value, max, tone = "accent") => h(`progress.${tone}`, { value, max: max || 1, "aria-label": label });
export const legend = (entries) => h("ul.legend", entries.map(([kind, text]) => h("li", h(`span.swatch.${kind}`), text)));
export const card = (title, aside, ...body) => h("section.card", h("div.card-head", h("h2", title), aside), body);
export const facts = (entries) => h("dl.facts", entries.filter(Boolean).map(([term, value]) => h("div", h("dt", term), h("dd", value))));
export const empty = (symbol, title, ...advice) => h("div.empty", icon(symbol), h("p.empty-title", title), h("p", advice));
export const text = (label, content) => h("pre", { tabindex: 0, role: "region", "aria-label": label }, content);

export const callout = (tone, title, ...body) =>
  h(`section.callout.${tone}`, icon(tone === "good" ? "good" : "alert"), h("div", h("h2", title), body));

// table takes columns as [heading, cell function, classes]. The class "right" aligns
// numbers, "grow" takes the spare room, and "extra" hides a column on a narrow screen.
export function table(columns, rows) {
  const cell = (tag, classes, content) => h(tag, { class: classes }, content);
  return h("div.scroll", h("table",
    h("thead", h("tr", columns.map(([heading, , classes]) => cell("th", classes, heading || h("span.unseen", "Actions"))))),
    h("tbody", rows.map((row) => h("tr", columns.map(([, content, classes]) => cell("td", classes, content(row))))))));
}

export function fileLink(path, params) {
  return "#/files" + path.split("/").map(encodeURIComponent).join("/") + (params ? "?" + new URLSearchParams(params) : "");
}

// notify reports how an action went. A failure stays until it is dismissed.
export function notify(tone, ...message) {
  const notice = h(`div.notice.${tone}`, icon(tone === "good" ? "good" : "alert"), h("p", message), iconButton("close", "Dismiss", () => notice.remove()));
  document.querySelector("#notices").append(notice);
  if (tone === "good") setTimeout(() => notice.remove(), 8000);
}

// ask shows a dialog, and resolves to its form's fields, or to null if it is cancelled.
export function ask(title, body, action, { danger = false } = {}) {
  const form = h("form", { method: "dialog" }, h("h2", title), body, h("div.actions",
    h("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel"),
    h(danger ? "button.danger" : "button.primary", { value: "yes" }, action)));
  const dialog = h("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      resolve(dialog.returnValue === "yes" ? Object.fromEntries(new FormData(form)) : null);
      dialog.remove();
    };
  });
}
