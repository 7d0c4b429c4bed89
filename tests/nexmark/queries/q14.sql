-- Bids in a range of prices, with the time of day and a count of one letter.
SELECT auction, bidder, 0.908 * price AS euros,
  CASE WHEN HOUR(ts) BETWEEN 8 AND 18 THEN 'dayTime'
       WHEN HOUR(ts) <= 6 OR HOUR(ts) >= 20 THEN 'nightTime'
       ELSE 'otherTime' END AS time_of_day,
  ts, extra, CHAR_LENGTH(extra) - CHAR_LENGTH(REPLACE(extra, 'c', '')) AS letters
FROM bid WHERE 0.908 * price > 1000000 AND 0.908 * price < 50000000;
