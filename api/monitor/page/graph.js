// The job's operators and edges, from left to right.

import { empty, label, svg } from "./elements.js";
import { ailments, amount, counted, percent, shortened } from "./figures.js";

const box = { width: 176, height: 82 };
const rowPitch = box.height + 24;

/** Each operator goes as far right as its consumers allow, so that few edges pass a column. */
function layOut(operators, room) {
  const columns = [];
  for (const each of operators) columns.push(Math.max(-1, ...each.inputs.map(input => columns[input.from])) + 1);
  for (let i = operators.length - 1; i >= 0; --i) {
    const readers = columns.filter((_, other) => operators[other].inputs.some(input => input.from === i));
    if (readers.length) columns[i] = Math.min(...readers) - 1;
  }
  const last = Math.max(...columns);
  const pitch = Math.min(box.width + 170, Math.max(box.width + 64, (room - box.width - 4) / Math.max(last, 1)));
  const rows = [];
  const taken = [];
  operators.forEach((each, i) => {
    rows[i] = each.inputs.length ? Math.min(...each.inputs.map(input => rows[input.from])) : Math.max(-1, ...rows) + 1;
    while (taken.includes(`${columns[i]} ${rows[i]}`)) ++rows[i];
    taken.push(`${columns[i]} ${rows[i]}`);
  });
  return {
    places: operators.map((_, i) => ({ x: 2 + columns[i] * pitch, y: 12 + rows[i] * rowPitch })),
    width: Math.floor(last * pitch + box.width + 4),
    height: Math.max(...rows) * rowPitch + box.height + 16,
  };
}

function edge(producer, consumer, input, from, to) {
  const [x1, y1, x2, y2] = [from.x + box.width + 5, from.y + box.height / 2, to.x - 5, to.y + box.height / 2];
  const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
  // A producer's rate covers all its ports, and a consumer's counts combined rows.
  const alone = consumer.inputs.length === 1 && !input.label.includes("combined");
  const rate = alone ? consumer.total.in_per_second : producer.total.out_per_second;
  const pressed = producer.total.blocked_share > 0.5 && consumer.total.busy_share + consumer.total.blocked_share > 0.5;
  return svg("g", { class: `edge ${rate > 0 ? "flowing" : ""} ${pressed ? "warn" : ""}` },
    svg("title", {}, input.label),
    svg("path", { d: `M${x1} ${y1}C${x} ${y1} ${x} ${y2} ${x2} ${y2}` }),
    label(x, y - 9, `${amount(rate)}/s`, "middle strong"),
    label(x, y + 19, shortened(input.label.replace("combined ", ""), (x2 - x1) / 6), "middle"));
}

function holdings({ windows, timers, state_entries, records_in, finished }, isSource) {
  if (finished) return "finished";
  if (windows) return counted(windows, "open window");
  if (timers) return counted(timers, "timer");
  return state_entries ? `${amount(state_entries)} in state` : `${amount(records_in)} ${isSource ? "read" : "taken"}`;
}

function markOf(operator, diagnoses) {
  if (diagnoses.some(each => each.kind === "stalled_watermark" && each.waiting === operator.name))
    return { tone: "warn", badge: "waits" };
  return ailments[diagnoses.find(each => each.culprit === operator.name)?.kind];
}

function card(operator, place, mark) {
  const { busy_share: busy, blocked_share: blocked } = operator.total;
  const bar = (style, from, share) =>
    svg("rect", { class: style, x: 12 + from * 112, y: 66, width: Math.max(0, share) * 112, height: 6, rx: 3 });
  const badgeWidth = mark ? 18 + 6.4 * mark.badge.length : 0;
  return svg("g", { class: `operator ${mark?.tone ?? ""}`, transform: `translate(${place.x} ${place.y})` },
    svg("title", {}, `${operator.name}\nbusy ${percent(busy)}, blocked ${percent(blocked)}`),
    svg("rect", { class: "box", ...box, rx: 9 }),
    label(12, 23, shortened(operator.name, 20), "strong"),
    label(12, 40, operator.name.startsWith(operator.kind) ? counted(operator.shards.length, "shard")
      : `${shortened(operator.kind, 19)} ×${operator.shards.length}`),
    label(12, 56, holdings(operator.total, operator.inputs.length === 0)),
    bar("track", 0, 1), bar("fill busy", 0, busy), bar("fill blocked", busy, Math.min(blocked, 1 - busy)),
    label(box.width - 10, 73, percent(Math.max(busy, blocked)), "end"),
    mark && svg("rect", { class: "badge", x: box.width - badgeWidth - 8, y: -9, width: badgeWidth, height: 18, rx: 9 }),
    mark && label(box.width - badgeWidth / 2 - 8, 4, mark.badge, "middle"));
}

export function graph({ operators, diagnoses }, room) {
  if (!operators.length) return empty("No operator runs yet.");
  const { places, width, height } = layOut(operators, room);
  // A long job shrinks for as long as it can be read, and then scrolls.
  const scale = Math.max(0.62, Math.min(1, room / width));
  return svg("svg", { width: Math.floor(width * scale), height: height * scale, viewBox: `0 0 ${width} ${height}` },
    operators.map((each, i) => each.inputs.map(input => edge(operators[input.from], each, input, places[input.from], places[i]))),
    operators.map((each, i) => card(each, places[i], markOf(each, diagnoses))));
}
