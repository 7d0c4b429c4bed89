CREATE TABLE events (
  customer ROW<name STRING, address ROW<city STRING, zip STRING>>,
  basket ROW<amount BIGINT, tags ARRAY<STRING>>,
  millis BIGINT,
  name AS customer.name,
  amount AS basket.amount,
  ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'events.nested', 'format' = 'json');

CREATE TABLE totals (name STRING, window_end TIMESTAMP(3), events BIGINT, amount BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT name, window_end, COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY name, window_start, window_end;
