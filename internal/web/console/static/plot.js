// The plot of recent throughput.
import { h } from "./dom.js";
import { bytes, duration } from "./format.js";
import { card, legend } from "./widgets.js";

const [width, height] = [1000, 100];
const rate = (n) => bytes(n) + "/s";

export function throughputCard(samples, now) {
  const span = [1, 2, 5].map((minutes) => minutes * 60_000).find((span) => now - span <= (samples[0]?.ms ?? now)) ?? 600_000;
  const peak = Math.max(0, ...samples.flatMap((sample) => [sample.read, sample.written]));
  const top = 2 ** Math.ceil(Math.log2(Math.max(peak, 2048)));
  const last = samples.at(-1) ?? { ms: now, read: 0, written: 0 };
  const x = (sample) => (width * (1 - (last.ms - sample.ms) / span)).toFixed(1);
  const series = (kind) => {
    const points = samples.map((sample) => `${x(sample)} ${(height * (1 - sample[kind] / top)).toFixed(1)}`).join("L");
    return points && [h(`path.area.${kind}`, { d: `M${x(samples[0])} ${height}L${points}V${height}z` }), h(`path.curve.${kind}`, { d: "M" + points })];
  };
  const label = `Throughput of the last ${duration(span)}, with a peak of ${rate(peak)}`;
  return card("Throughput", legend([["read", `Read ${rate(last.read)}`], ["written", `Written ${rate(last.written)}`]]),
    h("div.plot",
      h("div.y-axis", [top, top / 2, 0].map((n) => h("span", rate(n)))),
      h("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": label },
        [0, height / 2, height].map((y) => h("line.grid", { x1: 0, x2: width, y1: y, y2: y })),
        series("written"), series("read")),
      h("div.x-axis", h("span", duration(span) + " ago"), h("span", duration(span / 2) + " ago"), h("span", "now"))));
}
