// Shards by node, and restarts.

import { empty, html } from "./elements.js";
import { amount, bytes, clock, counted, millisOf, percent, span } from "./figures.js";

const cells = (tag, values) => values.map(value => html(tag, {}, value));
const table = (heads, rows) => html("table", {}, html("tr", {}, cells("th", heads)), rows);

function load(shard) {
  const part = (ink, share) => {
    const made = html("i", { class: ink });
    made.style.width = percent(share);
    return made;
  };
  return html("span", { class: "load", title: `busy ${percent(shard.busy_share)}, blocked ${percent(shard.blocked_share)}` },
    part("busy", shard.busy_share), part("blocked", shard.blocked_share));
}

function shardRow({ operator, shard, index }, diagnoses) {
  const top = operator.top_key?.shard === index ? operator.top_key : null;
  const named = counts => Object.entries(counts).map(([name, count]) => `${name} ${amount(count)}`);
  const remarks = [
    ...named(shard.left_out), ...named(shard.counters),
    ...(top?.share >= 0.1 ? [`key ${top.key} has ${percent(top.share)}`] : []),
  ];
  const blamed = (kind, part) => diagnoses.some(each => each.kind === kind && each.culprit === operator.name && each.part === part);
  const stalls = operator.splits.some(split => split.shard === index && blamed("stalled_watermark", split.id));
  const overworked = blamed("hot_key", top?.key) || (blamed("bottleneck", "") && shard.busy_share >= 0.8);
  return html("tr", { class: stalls ? "bad" : overworked ? "warn" : "" }, cells("td", [
    operator.name, index, amount(shard.in_per_second), amount(shard.out_per_second), load(shard),
    shard.finished ? "finished" : shard.idle ? "idle" : shard.lag === null ? "" : span(shard.lag),
    shard.state_entries ? amount(shard.state_entries) : "", shard.state_bytes ? bytes(shard.state_bytes) : "",
    shard.timers ? amount(shard.timers) : "", remarks.join(" · "),
  ]));
}

export function shards({ operators, nodes, diagnoses }) {
  const mostPerNode = 200;
  const all = operators.flatMap(operator => operator.shards.map((shard, index) => ({ operator, shard, index })));
  const heads = ["operator", "shard", "in/s", "out/s", "load", "lag", "entries", "state", "timers", "left out, counters and top key"];
  const heading = (...words) => html("tr", { class: "node" }, html("td", { colspan: heads.length }, words));
  return table(heads, [...new Set(all.map(each => each.shard.node))].map(address => {
    const node = nodes.find(each => each.address === address);
    const own = all.filter(each => each.shard.node === address);
    return [
      address && heading(html("b", {}, `node ${address}`), node && `${counted(node.threads, "thread")}, ${bytes(node.bytes_sent)} sent`),
      own.slice(0, mostPerNode).map(each => shardRow(each, diagnoses)),
      own.length > mostPerNode && heading(`${own.length - mostPerNode} more are in /status`),
    ];
  }));
}

export function restarts({ recent_restarts: recent }) {
  if (!recent.length) return empty("None.");
  return table(["at", "of", "cause"], [...recent].reverse().map(each =>
    html("tr", {}, cells("td", [clock(millisOf(each.at)), each.alone ? "one actor" : "the job", each.cause]))));
}
