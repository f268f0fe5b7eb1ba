// A job's attempts over time: a band for each node, and in it a lane for each slot.
import { h } from "./dom.js";
import { counted, duration, number, percent } from "./format.js";
import { card, empty, legend } from "./widgets.js";

const kinds = {
  local: "Map beside its data",
  remote: "Map on another node",
  reduce: "Reduce",
  failed: "Failed",
  dropped: "Given up or lost",
};

function kindOf({ outcome, reduce, local }) {
  if (outcome === "failed") return "failed";
  if (outcome !== "running" && outcome !== "succeeded") return "dropped";
  return reduce ? "reduce" : local ? "local" : "remote";
}

export function timelineCard({ workers, leftOut }, start, end) {
  const attempts = workers.flatMap((worker) => worker.attempts);
  if (attempts.length === 0) return card("Timeline", null, empty("jobs", "No task has started"));
  const span = Math.max(end - start, 1);
  const present = new Set(attempts.map(kindOf));
  const maps = attempts.filter((attempt) => !attempt.reduce);
  const local = maps.filter((attempt) => attempt.local).length;
  return card("Timeline", legend(Object.entries(kinds).filter(([kind]) => present.has(kind))),
    h("div.timeline",
      workers.toSorted((a, b) => a.address.localeCompare(b.address)).map((worker) => band(worker, start, span)),
      h("div.x-axis", h("span", "start"), h("span", duration(span / 2)), h("span", duration(span)))),
    h("p.pager.muted",
      maps.length > 0 && `${number(local)} of ${counted(maps.length, "map attempt")} (${percent(local, maps.length)}) ran beside their data.`,
      leftOut > 0 && ` ${counted(leftOut, "later attempt")} left out.`));
}

function band({ address, attempts }, start, span) {
  const endOf = (attempt) => attempt.endMs || start + span;
  const busyUntil = [];
  const lanes = attempts.map((attempt) => {
    const free = busyUntil.findIndex((until) => until <= attempt.startMs);
    const lane = free < 0 ? busyUntil.length : free;
    busyUntil[lane] = endOf(attempt);
    return lane;
  });
  const pitch = busyUntil.length > 8 ? 8 : 18;
  const share = (ms) => ((100 * ms) / span).toFixed(2) + "%";
  const box = (attempt, i) => {
    const took = Math.max(endOf(attempt) - attempt.startMs, 0);
    const task = attempt.reduce ? `Reduce ${attempt.task}` : `Map ${attempt.task} (${attempt.local ? "local" : "not local"})`;
    return h(`rect.${kindOf(attempt)}` + (attempt.endMs ? "" : ".running"),
      { x: share(attempt.startMs - start), width: share(Math.max(took, span / 300)), y: lanes[i] * pitch + 1, height: pitch - 2, rx: 3 },
      h("title", `${task}, attempt ${attempt.number}: ${attempt.outcome}, ${duration(took)}`));
  };
  const count = (test) => attempts.filter(test).length;
  const tally = `${counted(count((a) => !a.reduce), "map")}, ${number(count((a) => a.local))} local; ${counted(count((a) => a.reduce), "reduce")}`;
  return h("div.band",
    h("div", h("p", address), h("p.muted", tally)),
    h("svg", { height: busyUntil.length * pitch, role: "img", "aria-label": `${address}: ${tally}` }, attempts.map(box)));
}
