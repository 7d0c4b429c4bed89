-- People who opened an auction within the 10 seconds in which they registered.
WITH newcomers AS (
  SELECT id, name, window_start AS opens, window_end AS closes
  FROM TABLE(TUMBLE(TABLE person, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY id, name, window_start, window_end),
sellers AS (
  SELECT seller, window_start AS opens, window_end AS closes
  FROM TABLE(TUMBLE(TABLE auction, DESCRIPTOR(ts), INTERVAL '10' SECOND))
  GROUP BY seller, window_start, window_end)
SELECT n.id, n.name, n.opens
FROM newcomers n JOIN sellers s ON n.id = s.seller AND n.opens = s.opens AND n.closes = s.closes;
