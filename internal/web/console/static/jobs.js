// The list of jobs, and one job.
import { call } from "./api.js";
import { h } from "./dom.js";
import { counted, duration, number, percent, time } from "./format.js";
import { timelineCard } from "./timeline.js";
import { ask, badge, bar, callout, card, empty, facts, fileLink, name, table, text } from "./widgets.js";

const maxListed = 100;
const tones = { running: "busy", succeeded: "good", failed: "bad", killed: "idle" };

const title = (job) => job.name || job.id;
const state = (job) => badge(tones[job.state], job.state);
const elapsed = (job, now) => (job.startMs ? duration((job.endMs || now) - job.startMs) : "–");

export function jobsPage(view) {
  let reply;
  let filter = "";
  const oninput = (event) => {
    filter = event.target.value.toLowerCase();
    redraw();
  };
  function redraw() {
    const jobs = reply.jobs.filter((job) => [job.name, job.id, job.user, job.state].some((word) => word.toLowerCase().includes(filter)));
    view.show("Jobs",
      h("div.page-head", h("h1", "Jobs"), h("input", { type: "search", placeholder: "Search by name", "aria-label": "Search by name", oninput })),
      h("section.card",
        jobs.length > 0 ? listing(jobs.slice(0, maxListed), reply.nowMs) : nothingListed(filter),
        jobs.length > maxListed && h("p.pager.muted", `The latest ${maxListed} of ${number(jobs.length)}. Search to find the others.`)),
      reply.unreadable > 0 && callout("warn", `${counted(reply.unreadable, "more job")} cannot be read`, h("p", "Their records are on datanodes that do not answer.")));
  }
  return view.poll(2000, async () => {
    reply = await view.get("jobs");
    redraw();
  });
}

function nothingListed(filter) {
  if (filter) return empty("jobs", "Nothing matches", "No job has that in its name, ID, user or state.");
  return empty("jobs", "No jobs yet", "Try ", h("code", "gofs jar wordcount /input /output"), ", and watch it here.");
}

function listing(jobs, now) {
  const progress = (job) => {
    const [done, all] = [job.mapsDone + job.reducesDone, job.maps + job.reduces];
    return all > 0 && h("div.gauge", bar("Tasks done", done, all, tones[job.state]), percent(done, all));
  };
  return table([
    ["Job", (job) => [h("a.entry", { href: "#/jobs/" + encodeURIComponent(job.id) }, name(title(job))), h("code.muted.below.extra", job.id)], "grow"],
    ["State", state],
    ["Progress", progress, "extra"],
    ["User", (job) => name(job.user), "extra short"],
    ["Started", (job) => job.startMs > 0 && time(job.startMs), "extra"],
    ["Time", (job) => elapsed(job, now), "right"],
  ], jobs);
}

export function jobPage(view, { rest: id }) {
  let logs = null;
  let redraw;
  // Logs come on their own, since a worker that is stuck holds them up.
  let asking = false;
  async function fetchLogs(final) {
    if (asking && !final) return;
    asking = true;
    const reply = await view.get("logs", { id }).catch((error) => ({ error }));
    if (!logs?.final) logs = { ...reply, final };
    asking = false;
    redraw();
  }
  return view.poll(1000, async () => {
    const { job, timeline, nowMs } = await view.get("job", { id });
    const running = job.state === "running";
    redraw = () => view.show(title(job),
      h("div.page-head",
        h("div", h("ol.crumbs", h("li", h("a", { href: "#/jobs" }, "Jobs"))), h("h1", name(title(job)), " ", state(job))),
        running && h("button", { onclick: () => view.act(() => kill(job)) }, "Kill job")),
      h("div", job.failure !== "" && callout("bad", "Why it failed", text("Why it failed", job.failure))),
      summary(job, nowMs),
      !job.elsewhere && timelineCard(timeline, job.startMs, job.endMs || nowMs),
      countersCard(job.counters),
      logsCard(logs));
    redraw();
    fetchLogs(!running);
    return running;
  });
}

async function kill(job) {
  if (await ask("Kill the job?", h("p", name(title(job)), " stops, and leaves no output."), "Kill job", { danger: true })) await call("POST", "kill", { id: job.id });
}

function summary(job, now) {
  const phase = (label, done, all) =>
    all > 0 && h("div.progress", h("p", h("strong", label), h("span.muted", ` ${number(done)} of ${number(all)}`)), bar(label, done, all, tones[job.state]));
  const output = job.state === "succeeded" && job.output.startsWith("/") ? h("a", { href: fileLink(job.output) }, name(job.output)) : name(job.output);
  return h("section.card.card-body",
    !job.elsewhere && h("div.pair", phase("Maps", job.mapsDone, job.maps), phase("Reduces", job.reducesDone, job.reduces)),
    facts([
      ["User", name(job.user)],
      job.startMs > 0 && ["Started", time(job.startMs)],
      ["Time", elapsed(job, now)],
      job.elsewhere ? ["Runs on", "Its submitter's host"] : ["Output", output],
      ["ID", h("code", job.id)],
    ]));
}

function countersCard(counters) {
  const names = Object.keys(counters).sort();
  return names.length > 0 && card("Counters", null, h("dl.counters", names.map((key) => h("div", h("dt", name(key)), h("dd", number(counters[key]))))));
}

function logsCard(reply) {
  const note = (message) => card("Logs", null, h("p.card-body.muted", message));
  if (!reply?.logs) return note(reply?.error.message ?? "Loading…");
  if (reply.logs.length === 0) return note("Its tasks have printed nothing.");
  return card("Logs", null, reply.logs.map((log) => h("div.log", h("h3", log.title), log.text !== "" && text(log.title, log.text))));
}
