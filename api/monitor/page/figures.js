// Figures as people read them. /status has durations in nanoseconds and times as text, in UTC.

export const millisOf = time => Date.parse(time.slice(0, 23).replace(" ", "T") + "Z");

export const clock = millis => new Date(millis).toISOString().slice(11, 19);

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
export const amount = value => compact.format(value);

export const counted = (count, noun) => `${amount(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = share => `${Math.round(100 * share)}%`;

function inUnits(value, units) {
  const [size, name] = units.find(([least]) => Math.abs(value) >= least) ?? units.at(-1);
  return `${Number((value / size).toPrecision(Math.abs(value) < 100 * size ? 2 : 3))} ${name}`;
}

export const span = nanos =>
  inUnits(nanos, [[31557600e9, "years"], [86400e9, "days"], [3600e9, "h"], [60e9, "min"], [1e9, "s"], [1e6, "ms"]]);

export const bytes = count => inUnits(count, [[1e9, "GB"], [1e6, "MB"], [1e3, "kB"], [1, "B"]]);

export const shortened = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

export const sum = values => values.reduce((total, value) => total + value, 0);

/** How each kind of diagnosis is coloured, and what its culprit is called. */
export const ailments = {
  stalled_watermark: { tone: "bad", badge: "holds time back" },
  no_input: { tone: "bad", badge: "no input" },
  hot_key: { tone: "warn", badge: "hot key" },
  bottleneck: { tone: "warn", badge: "bottleneck" },
  slow_checkpoint: { tone: "warn", badge: "slow checkpoint" },
  growing_state: { tone: "warn", badge: "state grows" },
  late_records: { tone: "warn", badge: "late records" },
  restart: { tone: "note", badge: "restarted" },
};
