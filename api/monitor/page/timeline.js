// How far each split has come in event time, and how far the next result needs them to come.

import { canvas, empty, label, svg } from "./elements.js";
import { clock, millisOf, shortened, span } from "./figures.js";

const mostRows = 12;

function feedsOf({ operators, diagnoses }) {
  const stalls = diagnoses.filter(each => each.kind === "stalled_watermark");
  const feeds = [];
  for (const each of operators) {
    if (each.total.finished || !(each.makes_watermarks || stalls.some(stall => stall.culprit === each.name))) continue;
    const whole = { id: "", watermark: each.total.watermark, state: each.total.idle ? "idle" : "" };
    for (const { id, watermark, state } of each.splits.length ? each.splits : [whole]) {
      feeds.push({
        name: each.splits.length > 1 ? `${each.name} / ${id}` : each.name,
        at: watermark ? millisOf(watermark) : -Infinity,
        state,
        guilty: stalls.some(stall => stall.culprit === each.name && stall.part === id),
      });
    }
  }
  const shown = feeds.sort((a, b) => b.guilty - a.guilty || a.at - b.at).slice(0, mostRows);
  shown.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  return { feeds: shown, hidden: feeds.length - shown.length, furthest: Math.max(...feeds.map(each => each.at)) };
}

function remark(feed, furthest) {
  if (feed.at === -Infinity) return "no watermark yet";
  if (feed.state === "idle" || feed.state === "unreachable") return feed.state;
  return feed.guilty && furthest > feed.at || furthest - feed.at >= 1000 ? `${span((furthest - feed.at) * 1e6)} behind` : clock(feed.at);
}

export function timeline(job, room) {
  const { feeds, hidden, furthest } = feedsOf(job);
  if (!feeds.length) return empty("No source with event time is being read.");
  const waiting = job.operators.find(each => each.next_due && each.name === job.diagnoses[0]?.waiting) ??
    job.operators.find(each => each.next_due);
  const due = waiting ? millisOf(waiting.next_due) + 1 : NaN;
  const known = [...feeds.map(each => each.at), furthest, due].filter(Number.isFinite);
  const [least, most] = known.length ? [Math.min(...known), Math.max(...known)] : [millisOf(job.at), millisOf(job.at)];
  const margin = Math.max((most - least) / 5, 4000);
  const [first, last] = [least - margin, most + margin / 4];
  const [left, right, top, pitch] = [Math.min(190, 16 + 7.4 * Math.max(...feeds.map(each => each.name.length))), room - 108, 22, 26];
  const x = time => left + Math.max(0, (time - first) / (last - first)) * (right - left);
  const bottom = top + feeds.length * pitch;

  const row = (feed, i) => {
    const y = top + i * pitch + pitch / 2;
    const bar = (style, from, to) => svg("rect", { class: style, x: from, y: y - 4, width: to - from, height: 8, rx: 4 });
    return svg("g", { class: `feed ${feed.guilty ? "bad" : feed.state === "idle" ? "note" : ""}` },
      svg("title", {}, feed.name),
      label(0, y + 4, feed.name.length > 24 ? "…" + feed.name.slice(-23) : feed.name, feed.guilty ? "strong" : ""),
      bar("track", left, right),
      feed.guilty && bar("missing", x(feed.at), x(furthest)),
      bar("reached", left, x(feed.at)),
      svg("circle", { class: "reached", cx: x(feed.at), cy: y, r: 6 }),
      label(room, y + 4, remark(feed, furthest), feed.guilty ? "end strong" : "end"));
  };
  const dated = time => new Date(time).toISOString().slice(0, 19).replace("T", " ");
  return canvas(room, bottom + 18,
    feeds.map(row),
    waiting && svg("g", { class: "marker" },
      svg("line", { x1: x(due), x2: x(due), y1: top - 5, y2: bottom }),
      label(x(due), 11, `${shortened(waiting.name, 24)} needs ${clock(due)}`, "middle strong")),
    known.length > 0 && [label(left, bottom + 14, dated(first)), label(right, bottom + 14, dated(last), "end")],
    hidden > 0 && label(room, bottom + 14, `${hidden} more`, "end"));
}
