-- The bids of category 10, with their auctions.
SELECT b.auction, b.bidder, b.price, b.channel, b.url, b.ts AS bid_ts, b.extra AS bid_extra,
  a.item, a.description, a.initial_bid, a.reserve, a.ts, a.expires, a.seller, a.category, a.extra
FROM bid b JOIN auction a ON a.id = b.auction
WHERE a.category = 10;
