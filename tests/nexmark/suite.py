"""The Nexmark queries as scripts, and what Weir makes of them."""

import re
import shutil
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "bench"))

from processes import FLINK, Finished, run  # noqa: E402

__all__ = ["FLINK", "Finished", "run"]

QUERIES = [f"q{number}" for number in range(23)]

# Each row is its cells with commas between them.
Rows = Counter[str]


def statements(query: str) -> list[str]:
    text = (HERE / "tables.sql").read_text() + (HERE / "queries" / f"{query}.sql").read_text()
    return [part.strip() for part in re.sub(r"--.*", "", text).split(";")[:-1]]


def script(query: str, keeps_rows: bool) -> str:
    """Ends in a SELECT of the result, or else sends the result nowhere. A query that writes files always does."""
    *steps, last = statements(query)
    if last.startswith("INSERT"):
        steps += [last, "SELECT * FROM archive"] if keeps_rows else [last]
    else:
        steps.append(last if keeps_rows else f"CREATE TABLE nowhere WITH ('connector' = 'blackhole') AS {last}")
    return ";\n".join(steps) + ";\n"


def generate(programs: Path, folder: Path, **settings: int) -> Path:
    flags = [word for name, value in settings.items() for word in (f"--{name}", str(value))]
    run([str(programs / "nexmark-generate"), str(folder), *flags])
    return folder


def forget_archive(data: Path) -> None:
    shutil.rmtree(data / "archive", ignore_errors=True)


def run_weir(programs: Path, data: Path, text: str, threads: int) -> Finished:
    forget_archive(data)
    flags = ["--threads", str(threads), "--format", "csv", "--changelog"]
    return run([str(programs / "weir"), "sql", *flags, "-e", text], cwd=data)


def weir_rows(programs: Path, data: Path, query: str, threads: int) -> Rows:
    """The table that the changelog leaves. For processing time only each bidder's total is certain."""
    rows: Rows = Counter()
    for line in run_weir(programs, data, script(query, keeps_rows=True), threads).output.splitlines()[1:]:
        row = line[len("+I,") :]
        rows[row] += 1 if line[0] == "+" else -1
        if rows[row] < 0:
            sys.exit(f"{query} retracts a row that it never gave: {row}")
        if rows[row] == 0:
            del rows[row]
    return totals(rows.elements()) if query == "q12" else rows


def totals(rows: Iterable[str]) -> Rows:
    sums: Counter[str] = Counter()
    for row in rows:
        key, count, *_ = row.split(",")
        sums[key] += int(count)
    return Counter(f"{key},{count}" for key, count in sums.items())


def agree(query: str, found: Rows, expected: Rows, oracle: str) -> bool:
    """Says so on standard output. An empty result proves nothing, so it fails."""
    same = found == expected and bool(expected)
    print(f"{query}: {found.total()} rows, {'equal to' if same else 'NOT equal to'} {oracle}'s {expected.total()}")
    for label, rows in (("only Weir", found - expected), (f"only {oracle}", expected - found)):
        for row in sorted(rows)[:3]:
            print(f"  {label}: {row}")
    sys.stdout.flush()
    return same
