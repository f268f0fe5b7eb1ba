// The cluster at a glance.
import { h } from "./dom.js";
import { bytes, counted, duration, number, percent, sum } from "./format.js";
import { throughputCard } from "./plot.js";
import { badge, bar, callout, card, empty, facts, table } from "./widgets.js";

const tones = {
  leader: "busy", follower: "good", joining: "warn", leaderless: "warn", unreachable: "bad",
  live: "good", silent: "warn", dead: "bad", retiring: "warn", retired: "idle",
};

export function overviewPage(view) {
  let repairedBefore; // what the leader had repaired when there was last nothing to do
  return view.poll(2000, async () => {
    const cluster = await view.get("cluster");
    const { repaired = 0, underReplicated } = cluster.repair ?? {};
    repairedBefore = underReplicated ? Math.min(repairedBefore ?? repaired, repaired) : repaired;
    view.show("Overview",
      h("div.page-head", h("h1", "Overview"), h("span.muted", "Cluster ", h("code", cluster.id))),
      health(cluster),
      tiles(cluster),
      throughputCard(cluster.throughput, cluster.nowMs),
      h("div.pair", namenodesCard(cluster), repairCard(cluster, repaired - repairedBefore)),
      datanodesCard(cluster));
  });
}

function health({ problems }) {
  if (problems.length === 0) return callout("good", "All is well", h("p", "Every node answers, and no block is known to lack a replica."));
  const grave = problems.some((problem) => problem.grave);
  return callout(grave ? "bad" : "warn", grave ? "The cluster needs attention" : "The cluster works, with warnings",
    h("ul", problems.map((problem) => h("li", problem.text))));
}

const fullness = (share) => (share > 0.95 ? "bad" : share > 0.85 ? "warn" : "accent");
const diskBar = (capacity, free) => bar("Disk space taken", capacity - free, capacity, fullness(1 - free / capacity));

function tiles({ datanodes, namenodes, contents, term }) {
  const tile = (title, figure, unit, ...more) => h("section.card.tile", h("h2", title), h("p.figure", figure, " ", h("small", unit)), more);
  const note = (text) => h("p.muted", text);
  const counting = datanodes.filter((node) => node.state === "live" || node.state === "silent");
  const [capacity, free] = [sum(counting, (node) => node.capacity), sum(counting, (node) => node.free)];
  const live = datanodes.filter((node) => node.state === "live").length;
  const answering = namenodes.filter((node) => node.state !== "unreachable").length;
  const leader = namenodes.find((node) => node.state === "leader");
  return h("div.tiles",
    tile("Space", bytes(free), "free", diskBar(capacity, free), note(`of ${bytes(capacity)}; replicas take ${bytes(sum(counting, (node) => node.used))}`)),
    tile("Data", bytes(contents.bytes), "", note(`${counted(contents.files, "file")} in ${counted(contents.directories, "folder")}`)),
    tile("Datanodes", live, `of ${datanodes.length} live`, note(`Holding ${counted(contents.blocks, "block")}`)),
    tile("Namenodes", answering, `of ${namenodes.length} up`, note(leader ? `Led by ${leader.address}` : `No leader in term ${term}`)));
}

function namenodesCard({ namenodes, term }) {
  return card("Raft group", h("span.muted", `Term ${term}`), table([
    ["Namenode", (node) => [h("span", { title: node.id }, node.address), node.self && h("span.muted.extra", " · this one")], "grow"],
    ["State", (node) => badge(tones[node.state], node.state)],
    ["Applied", (node) => (node.state === "unreachable" ? "–" : number(node.applied)), "right"],
  ], namenodes));
}

function repairCard({ repair, contents }, done) {
  if (!repair) return card("Repair", badge("idle", "unknown"), empty("alert", "Repair needs a leader", "It goes on when the namenodes have elected one."));
  const waiting = repair.underReplicated;
  const state = repair.missing ? badge("bad", "blocks missing") : waiting ? badge("busy", done ? "repairing" : "waiting") : badge("good", "idle");
  return card("Repair", state, h("div.card-body",
    waiting > 0 && h("div.progress",
      h("p", `${number(done)} of ${counted(done + waiting, "block")} copied`),
      bar("Repair", done, done + waiting, "busy"),
      h("p.muted", "A copy needs a live datanode that lacks the block.")),
    facts([
      ["Short of replicas", number(waiting)],
      ["Missing", number(repair.missing) + (repair.corrupt ? ` (${number(repair.corrupt)} corrupt)` : "")],
      ["Repaired by this leader", number(repair.repaired)],
      ["Replicas to delete", number(contents.toDelete)],
    ])));
}

function datanodesCard({ datanodes, nowMs }) {
  if (datanodes.length === 0) {
    return card("Datanodes", null, empty("alert", "No datanode has joined", "Files need one. ", h("code", "gofs invite"), " prints the command that adds a host."));
  }
  const heard = (node) => (!node.heardMs ? "not yet" : nowMs - node.heardMs < 3000 ? "just now" : duration(nowMs - node.heardMs) + " ago");
  const known = (cell) => (node) => (node.state === "dead" || node.capacity === 0 ? "–" : cell(node));
  const taken = (node) => h("div.gauge", diskBar(node.capacity, node.free), percent(node.capacity - node.free, node.capacity));
  return card("Datanodes", null, table([
    ["Datanode", (node) => h("span", { title: node.id }, node.address)],
    ["State", (node) => [badge(tones[node.state], node.state), node.failedDisks > 0 && badge("bad", counted(node.failedDisks, "failed disk"))]],
    ["Rack", (node) => node.rack, "extra"],
    ["Disk taken", known(taken), "extra"],
    ["Replicas", known((node) => bytes(node.used)), "right extra"],
    ["Free", known((node) => bytes(node.free)), "right"],
    ["Heard", heard, "right extra"],
  ], datanodes));
}
