CREATE TABLE events (
  name STRING, amount BIGINT, millis BIGINT, side STRING,
  ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'events.csv', 'format' = 'csv');

CREATE TABLE totals (name STRING, window_end TIMESTAMP(3), events BIGINT, amount BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT name, window_end, COUNT(DISTINCT amount), SUM(amount)
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY name, window_start, window_end;
