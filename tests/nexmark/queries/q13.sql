-- Bids with a label from a file.
CREATE TABLE side_input (id BIGINT, label STRING)
WITH ('connector' = 'filesystem', 'path' = 'side_input.csv', 'format' = 'csv');

SELECT b.auction, b.bidder, b.price, b.ts, s.label
FROM (SELECT *, PROCTIME() AS seen FROM bid) b
JOIN side_input FOR SYSTEM_TIME AS OF b.seen AS s ON MOD(b.auction, 10000) = s.id;
