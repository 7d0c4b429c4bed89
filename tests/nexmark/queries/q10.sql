-- All bids into files, with a folder for each minute.
CREATE TABLE archive (
  auction BIGINT, bidder BIGINT, price BIGINT, ts TIMESTAMP(3), extra STRING, bid_day STRING, bid_minute STRING
) PARTITIONED BY (bid_day, bid_minute) WITH (
  'connector' = 'filesystem', 'path' = 'archive', 'format' = 'csv',
  'sink.rolling-policy.rollover-interval' = '1 min');

INSERT INTO archive
SELECT auction, bidder, price, ts, extra, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH:mm') FROM bid;
