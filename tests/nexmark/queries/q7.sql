-- The highest bids of every 10 seconds.
WITH peaks AS (
  SELECT window_end AS closes, MAX(price) AS price
  FROM TABLE(TUMBLE(TABLE bid, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY window_start, window_end)
SELECT b.auction, b.bidder, b.price, b.ts, b.extra
FROM bid b JOIN peaks p ON b.price = p.price AND b.ts BETWEEN p.closes - INTERVAL '10' SECOND AND p.closes;
