"""Each Nexmark query's final rows, computed from whole tables in plain Python."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_type_hints

from suite import Rows

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Result = Iterable[tuple[object, ...]]

SECOND = timedelta(seconds=1)
WINDOW = 10 * SECOND
EURO = Decimal("0.908")
CHANNEL_IDS = {"apple": "0", "google": "1", "facebook": "2", "baidu": "3"}


class Person(NamedTuple):
    id: int
    name: str
    email: str
    card: str
    city: str
    state: str
    ts: datetime
    extra: str


class Auction(NamedTuple):
    id: int
    item: str
    description: str
    initial_bid: int
    reserve: int
    ts: datetime
    expires: datetime
    seller: int
    category: int
    extra: str


class Bid(NamedTuple):
    auction: int
    bidder: int
    price: int
    channel: str
    url: str
    ts: datetime
    extra: str


def read(folder: Path, record: Callable[..., T]) -> list[T]:
    readers: list[Any] = [datetime.fromisoformat if t is datetime else t for t in get_type_hints(record).values()]
    lines = [line for part in sorted(folder.iterdir()) for line in part.read_text().splitlines()]
    return [record(*(reader(cell) for reader, cell in zip(readers, line.split(","), strict=True))) for line in lines]


def groups(items: Iterable[T], key: Callable[[T], K]) -> Iterable[tuple[K, list[T]]]:
    found = defaultdict(list)
    for item in items:
        found[key(item)].append(item)
    return found.items()


def floor(time: datetime, step: timedelta = WINDOW) -> datetime:
    return time - (time - datetime(1970, 1, 1)) % step


def mean(numbers: list[int]) -> int:
    return sum(numbers) // len(numbers)


def bands(bids: list[Bid]) -> list[list[Bid]]:
    limits = [(0, 10**9), (0, 10**4), (10**4, 10**6), (10**6, 10**9)]
    return [[b for b in bids if low <= b.price < high] for low, high in limits]


def band_counts(bids: list[Bid]) -> list[int]:
    distinct = [len({getattr(b, name) for b in band}) for name in ("bidder", "auction") for band in bands(bids)]
    return [*map(len, bands(bids)), *distinct]


class Model:
    def __init__(self, data: Path) -> None:
        self.people = {p.id: p for p in read(data / "person", Person)}
        self.auctions = {a.id: a for a in read(data / "auction", Auction)}
        self.bids = sorted(read(data / "bid", Bid), key=lambda b: b.ts)
        self.labels = dict(line.split(",") for line in (data / "side_input.csv").read_text().splitlines())
        self.offers = [(self.auctions[b.auction], b) for b in self.bids if b.auction in self.auctions]
        in_time = [(a, b) for a, b in self.offers if a.ts <= b.ts <= a.expires]
        self.sales = [max(own, key=lambda pair: pair[1].price) for _, own in groups(in_time, lambda pair: pair[0])]

    def rows(self, query: str) -> Rows:
        def text(value: object) -> str:
            return value.isoformat(" ", "milliseconds") if isinstance(value, datetime) else str(value)

        return Counter(",".join(map(text, row)) for row in getattr(self, query)())

    def q0(self) -> Result:
        return [(b.auction, b.bidder, b.price, b.ts, b.extra) for b in self.bids]

    def q1(self) -> Result:
        return [(b.auction, b.bidder, EURO * b.price, b.ts, b.extra) for b in self.bids]

    def q2(self) -> Result:
        return [(b.auction, b.price) for b in self.bids if b.auction % 123 == 0]

    def q3(self) -> Result:
        for a in self.auctions.values():
            if a.category == 10 and (p := self.people.get(a.seller)) and p.state in ("OR", "ID", "CA"):
                yield p.name, p.city, p.state, a.id

    def q4(self) -> Result:
        return [(key, mean([b.price for _, b in own])) for key, own in groups(self.sales, lambda s: s[0].category)]

    def q5(self) -> Result:
        placed = [(floor(b.ts, 2 * SECOND) - back * SECOND, b.auction) for b in self.bids for back in range(0, 10, 2)]
        for _, own in groups(placed, lambda pair: pair[0]):
            counts = Counter(auction for _, auction in own).most_common()
            yield from (pair for pair in counts if pair[1] == counts[0][1])

    def q6(self) -> Result:
        for seller, own in groups(sorted(self.sales, key=lambda s: (s[0].expires, s[0].id)), lambda s: s[0].seller):
            prices = [b.price for _, b in own]
            yield from ((seller, mean(prices[: last + 1][-10:])) for last in range(len(prices)))

    def q7(self) -> Result:
        for start, own in groups(self.bids, lambda b: floor(b.ts)):
            highest = max(b.price for b in own)
            for b in self.bids:
                if b.price == highest and start <= b.ts <= start + WINDOW:
                    yield b.auction, b.bidder, b.price, b.ts, b.extra

    def q8(self) -> Result:
        selling = {(a.seller, floor(a.ts)) for a in self.auctions.values()}
        return [(p.id, p.name, floor(p.ts)) for p in self.people.values() if (p.id, floor(p.ts)) in selling]

    def q9(self) -> Result:
        return [(*a, b.auction, b.bidder, b.price, b.ts, b.extra) for a, b in self.sales]

    def q10(self) -> Result:
        return [(b.auction, b.bidder, b.price, b.ts, b.extra, b.ts.date(), f"{b.ts:%H:%M}") for b in self.bids]

    def q11(self) -> Result:
        for bidder, own in groups(self.bids, lambda b: b.bidder):
            first = 0
            for end in range(1, len(own) + 1):
                if end == len(own) or own[end].ts > own[end - 1].ts + WINDOW:
                    yield bidder, end - first, own[first].ts, own[end - 1].ts + WINDOW
                    first = end

    def q12(self) -> Result:
        return Counter(b.bidder for b in self.bids).items()

    def q13(self) -> Result:
        return [(b.auction, b.bidder, b.price, b.ts, self.labels[str(b.auction % 10_000)]) for b in self.bids]

    def q14(self) -> Result:
        for b in self.bids:
            if 1_000_000 < EURO * b.price < 50_000_000:
                time = "dayTime" if 8 <= b.ts.hour <= 18 else "otherTime" if b.ts.hour in (7, 19) else "nightTime"
                yield b.auction, b.bidder, EURO * b.price, time, b.ts, b.extra, b.extra.count("c")

    def q15(self) -> Result:
        return [(day, *band_counts(own)) for day, own in groups(self.bids, lambda b: b.ts.date())]

    def q16(self) -> Result:
        for key, own in groups(self.bids, lambda b: (b.channel, b.ts.date())):
            yield *key, f"{own[-1].ts:%H:%M}", *band_counts(own)

    def q17(self) -> Result:
        for key, own in groups(self.bids, lambda b: (b.auction, b.ts.date())):
            prices = [b.price for b in own]
            yield *key, *map(len, bands(own)), min(prices), max(prices), mean(prices), sum(prices)

    def q18(self) -> Result:
        return [own[-1] for _, own in groups(self.bids, lambda b: (b.bidder, b.auction))]

    def q19(self) -> Result:
        for _, own in groups(sorted(self.bids, key=lambda b: -b.price), lambda b: b.auction):
            yield from ((*b, place) for place, b in enumerate(own[:10], 1))

    def q20(self) -> Result:
        return [(*b, *a[1:]) for a, b in self.offers if a.category == 10]

    def q21(self) -> Result:
        for b in self.bids:
            in_url = re.search("(?:&|^)channel_id=([^&]*)", b.url)
            if channel_id := CHANNEL_IDS.get(b.channel.lower(), in_url and in_url[1]):
                yield b.auction, b.bidder, b.price, b.channel, channel_id

    def q22(self) -> Result:
        return [(b.auction, b.bidder, b.price, b.channel, *b.url.split("/")[3:6]) for b in self.bids]
