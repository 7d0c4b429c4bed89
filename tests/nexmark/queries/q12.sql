-- Each bidder's bids in 10 seconds of the wall clock.
CREATE VIEW clocked AS SELECT *, PROCTIME() AS seen FROM bid;

SELECT bidder, COUNT(*) AS bids, window_start AS opens, window_end AS closes
FROM TABLE(TUMBLE(TABLE clocked, DESCRIPTOR(seen), INTERVAL '10' SECOND))
GROUP BY bidder, window_start, window_end;
