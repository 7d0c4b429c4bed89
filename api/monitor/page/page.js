// Asks for /status every second, and draws each part of the page from it.

import { checkpoints, lag, throughput } from "./charts.js";
import { html } from "./elements.js";
import { ailments, amount, clock, counted, millisOf, span, sum } from "./figures.js";
import { graph } from "./graph.js";
import { restarts, shards } from "./tables.js";
import { timeline } from "./timeline.js";

const banner = (tone, { title, details, remedy, since }) => html("article", { class: `diagnosis ${tone}` },
  since && html("time", {}, `since ${clock(millisOf(since))} UTC`),
  html("h3", {}, title), details && html("p", {}, details), remedy && html("p", { class: "remedy" }, remedy));

function diagnoses(job) {
  const found = job.diagnoses.map(each => banner(ailments[each.kind].tone, each));
  if (job.failure) return [banner("bad", { title: "The job has failed", details: job.failure }), ...found];
  if (job.is_worker) return banner("note", { title: "This node is a worker", details: "The leader's monitor has the whole job and its diagnoses." });
  if (!job.operators.length) return banner("note", { title: "The job has not started", details: "It waits for its nodes." });
  return found.length ? found : banner("good", { title: "No trouble found" });
}

function state(job) {
  const stalled = job.diagnoses.some(each => ailments[each.kind].tone === "bad");
  const [tone, word] = job.status !== "running" ? [job.failure ? "bad" : "note", job.status]
    : stalled ? ["bad", "stalled"] : ["good", "running"];
  document.title = `Weir: ${word}`;
  const nodes = new Set(job.operators.flatMap(each => each.shards.map(shard => shard.node))).size;
  return [html("span", { class: `pill ${tone}` }, word), `up ${span(job.elapsed)}`, nodes > 1 ? ` on ${counted(nodes, "node")}` : ""];
}

function totals(job) {
  const tile = (name, value, more, tone) => html("div", { class: `tile ${tone || ""}` }, name, html("b", {}, value), more);
  const stalled = job.diagnoses.some(each => each.kind === "stalled_watermark");
  const leftOut = sum(job.operators.flatMap(each => Object.values(each.total.left_out)));
  const late = sum(job.operators.map(each => each.total.left_out.late ?? 0));
  const complete = job.recent_checkpoints.findLast(each => each.phase === "complete");
  return [
    tile("Records in", `${amount(job.in_per_second)}/s`, `${amount(job.records_in)} in all`),
    tile("Records out", `${amount(job.out_per_second)}/s`, `${amount(job.records_out)} in all`, stalled && !job.out_per_second && "bad"),
    tile("Watermark lag", job.lag === null ? "none" : span(job.lag), "behind the wall clock", stalled && "bad"),
    tile("Left out", amount(leftOut), `${amount(late)} late`, leftOut && "warn"),
    tile("Checkpoints", amount(job.checkpoints), complete ? `the last at ${clock(millisOf(complete.started))}` : "none complete"),
    tile("Restarts", amount(job.actor_restarts + job.rollbacks), counted(job.rollbacks, "rollback")),
  ];
}

const parts = { state, diagnoses, totals, graph, timeline, throughput, lag, shards, checkpoints, restarts };

function draw(job) {
  const selection = getSelection();
  for (const [id, make] of Object.entries(parts)) {
    const place = document.getElementById(id);
    // Text that is being copied stays as it is.
    if (!selection.isCollapsed && place.contains(selection.anchorNode)) continue;
    place.replaceChildren(...[make(job, place.clientWidth)].flat());
  }
}

async function refresh() {
  const job = await fetch("status", { signal: AbortSignal.timeout(5000) }).then(reply => reply.json()).catch(() => null);
  setTimeout(refresh, 1000);
  document.body.classList.toggle("stale", !job);
  if (job) return draw(job);
  document.title = "Weir: no answer";
  document.getElementById("state").replaceChildren(
    html("span", { class: "pill note" }, "no answer"), "The job has ended or cannot be reached. These are its last figures.");
}

refresh();
