// Uploads and downloads. Neither holds a file in memory, and both go on while
// the user looks at other pages.
import { call, token, upload } from "./api.js";
import { h, update } from "./dom.js";
import { bytes, counted } from "./format.js";
import { ask, bar, iconButton, name, notify } from "./widgets.js";

// download posts a form, since a link could carry the token only in its address.
// The frame keeps a late failure from replacing the page.
export async function download(path) {
  await call("GET", "readable", { path });
  const frame = h("iframe", { name: "download-" + Math.random(), hidden: true });
  const form = h("form", { method: "post", action: "api/download?" + new URLSearchParams({ path }), target: frame.name, hidden: true },
    h("input", { name: "token", value: token() }));
  document.body.append(frame, form);
  frame.onload = () => notify("bad", "The download of ", name(path), " did not start."); // an attachment loads nothing
  form.submit();
  form.remove();
}

const queue = [];

// uploadAll sends files one after another, and calls changed after each.
export async function uploadAll(files, changed) {
  const idle = queue.length === 0;
  queue.push(...files.map((item) => ({ ...item, changed, sent: 0, stop: new AbortController() })));
  showQueue();
  if (!idle) return;
  const done = [];
  onbeforeunload = (event) => event.preventDefault();
  for (; queue.length > 0; queue.shift()) {
    const item = queue[0];
    showQueue();
    try {
      if (await send(item)) done.push(item);
    } catch (error) {
      if (!item.stop.signal.aborted) notify("bad", name(item.file.name), " was not uploaded. ", error.message);
    }
  }
  onbeforeunload = null;
  showQueue();
  if (done.length > 0) notify("good", "Uploaded ", done.length === 1 ? name(done[0].file.name) : counted(done.length, "file"), ".");
}

// send asks first, since a browser may hear no refusal until it has sent the whole file.
async function send(item) {
  const { path, stop: { signal } } = item;
  const { exists } = await call("GET", "writable", { path }, { signal });
  if (exists && !(await ask("Replace the file?", h("p", name(path), " exists. What it holds now will be lost."), "Replace", { danger: true }))) return false;
  await upload(item.file, { path, replace: exists }, signal, (sent) => {
    item.sent = sent;
    showQueue();
  });
  item.changed();
  return true;
}

function showQueue() {
  const [item] = queue;
  const cancel = () => queue.forEach((queued) => queued.stop.abort());
  update(document.querySelector("#uploads"), item && h("div.notice",
    h("div.progress",
      h("p", "Uploading ", name(item.file.name)),
      bar("Upload", item.sent, item.file.size),
      h("p.muted", `${bytes(item.sent)} of ${bytes(item.file.size)}`, queue.length > 1 && `, and ${counted(queue.length - 1, "more file")}`)),
    iconButton("close", "Cancel uploading", cancel)));
}
