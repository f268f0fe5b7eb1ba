// One file: its details, a preview, and where its blocks are.
import { h } from "./dom.js";
import { bytes, counted, number, time } from "./format.js";
import { badge, card, empty, facts, fileLink, name, table, text } from "./widgets.js";

// fileCards calls show again as each part arrives: a file whose datanodes are
// gone is slow to fail its preview, just when its blocks are of most interest.
export async function fileCards(view, file, offset, show) {
  const loading = () => h("p.card-body.muted", "Loading…");
  const parts = { preview: () => card("Preview", null, loading()), blocks: () => card("Blocks", null, loading()) };
  const redraw = () => show(details(file), parts.preview(), parts.blocks());
  const load = async (part, title, draw) => {
    try {
      const reply = await view.get(part, { path: file.path, offset });
      parts[part] = () => draw(file, reply, offset);
    } catch (error) {
      parts[part] = () => card(title, null, empty(error.status === 403 ? "lock" : "alert", "This cannot be read", error.message));
    }
    redraw();
  };
  redraw();
  await Promise.all([load("preview", "Preview", previewCard), load("blocks", "Blocks", blocksCard)]);
}

function details(file) {
  return h("section.card.card-body", facts([
    ["Size", h("span", { title: counted(file.size, "byte") }, bytes(file.size))],
    ["Modified", time(file.modifiedMs)],
    ["Owner", name(file.owner)],
    ["Group", name(file.group)],
    ["Mode", h("code", file.mode)],
    ["Replication", file.replication],
    ["Block size", bytes(file.blockSize)],
  ]));
}

function previewCard(_, preview) {
  if (preview.length === 0) return card("Preview", null, empty("file", "This file is empty"));
  const notes = [preview.cut && `the first ${bytes(preview.length)}`, preview.decompressed && "decompressed", preview.binary && "in hexadecimal"];
  return card("Preview", h("span.muted.sentence", notes.filter(Boolean).join(", ")), text("The start of the file", preview.text));
}

function blocksCard(file, { blocks, next, open }, offset) {
  if (blocks.length === 0) return card("Blocks", null, h("p.card-body.muted", offset ? "The file has no blocks from here on." : "An empty file has no blocks."));
  const holders = [...new Set(blocks.flatMap((block) => block.replicas))].sort();
  const state = ({ corrupt, replicas }) => {
    if (corrupt || replicas.length === 0) return badge("bad", corrupt ? "corrupt" : "missing");
    return badge(replicas.length < file.replication ? "warn" : "good", `${replicas.length} of ${file.replication}`);
  };
  const chip = (address) => h(`span.chip.hue-${holders.indexOf(address) % 6}`, address);
  return card("Blocks", open ? badge("busy", "being written") : h("span.muted", `On ${counted(holders.length, "datanode")}`),
    table([
      ["Offset", (block) => h("span", { title: number(block.offset) }, bytes(block.offset)), "right"],
      ["Size", (block) => bytes(block.length), "right extra"],
      ["Block", (block) => h("code", block.name), "extra"],
      ["Replicas", state],
      ["Datanodes", (block) => block.replicas.toSorted().map(chip), "grow"],
    ], blocks),
    (offset > 0 || next > 0) && h("div.pager", h("span.muted", counted(blocks.length, "block") + " shown"), h("div.actions",
      offset > 0 && h("a.button", { href: fileLink(file.path) }, "First"),
      next > 0 && h("a.button", { href: fileLink(file.path, { offset: next }) }, "Next"))));
}
