// Throughput, lag and checkpoints over time.

import { canvas, empty, label, svg } from "./elements.js";
import { amount, bytes, clock, millisOf, span } from "./figures.js";

const [left, top, bottom] = [52, 8, 98];

/** The frame of a chart from zero to a round number above `values`. `draw` gets the scale. */
function chart(room, values, format, ends, draw) {
  const most = Math.max(...values) || 1;
  const step = 10 ** Math.floor(Math.log10(most)) / 2.5;
  const limit = Math.ceil(most * 1.05 / step) * step;
  const y = value => bottom - (Math.max(value, 0) / limit) * (bottom - top);
  return canvas(room, bottom + 20,
    [0, limit / 2, limit].map(value => [
      svg("line", { class: "grid", x1: left, x2: room, y1: y(value), y2: y(value) }),
      label(left - 6, y(value) + 4, value ? format(value) : "0", "end"),
    ]),
    draw(y), label(left, bottom + 16, ends[0]), label(room, bottom + 16, ends[1], "end"));
}

function lines(history, room, format, fields) {
  if (history.length < 2) return empty("No figures yet.");
  const [first, last] = [millisOf(history[0].at), millisOf(history.at(-1).at)];
  const x = point => left + ((millisOf(point.at) - first) / (last - first)) * (room - left);
  const values = Object.keys(fields).flatMap(field => history.map(point => Math.max(0, point[field])));
  return chart(room, values, format, [clock(first), clock(last)], y => Object.entries(fields).map(([field, ink]) => {
    const points = history.map(point => `${x(point)},${y(point[field])}`).join(" ");
    return svg("g", { class: `series ${ink}` },
      svg("polygon", { class: "area", points: `${left},${bottom} ${points} ${room},${bottom}` }),
      svg("polyline", { class: "line", points }));
  }));
}

export const throughput = (job, room) => lines(job.history, room, amount, { in_per_second: "busy", out_per_second: "out" });

export const lag = (job, room) => lines(job.history.filter(point => point.lag !== null), room, span, { lag: "busy" });

export function checkpoints({ recent_checkpoints: recent }, room) {
  if (!recent.length) return empty("None has been taken.");
  const took = each => each.collecting + each.saving + each.committing;
  const words = each => `#${each.id} ${each.phase}: ${bytes(each.bytes)}, ${span(took(each))}`;
  const pitch = (room - left) / 30;
  const column = y => (each, i) => {
    const part = (ink, from, length) => svg("rect",
      { class: `fill ${ink}`, x: left + i * pitch + 2, width: pitch - 4, y: y(from + length), height: y(from) - y(from + length) });
    return svg("g", {}, svg("title", {}, words(each)), part("busy", 0, each.collecting),
      part("out", each.collecting, each.saving), part("blocked", each.collecting + each.saving, each.committing));
  };
  return chart(room, recent.map(took), span, [`#${recent[0].id}`, words(recent.at(-1))], y => recent.map(column(y)));
}
