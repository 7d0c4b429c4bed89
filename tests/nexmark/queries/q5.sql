-- Every 2 seconds, the auctions with the most bids in the last 10.
WITH counts AS (
  SELECT auction, window_start AS opens, window_end AS closes, COUNT(*) AS bids
  FROM TABLE(HOP(TABLE bid, DESCRIPTOR(ts), INTERVAL '2' SECOND, INTERVAL '10' SECOND))
  GROUP BY auction, window_start, window_end),
peaks AS (SELECT opens, closes, MAX(bids) AS most FROM counts GROUP BY opens, closes)
SELECT c.auction, c.bids
FROM counts c JOIN peaks p ON c.opens = p.opens AND c.closes = p.closes AND c.bids >= p.most;
