CREATE TABLE events (
  name STRING, amount DECIMAL(12, 2), millis BIGINT, side STRING,
  ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'events.csv', 'format' = 'csv');

CREATE TABLE totals (name STRING, window_end TIMESTAMP(3), events BIGINT, amount DECIMAL(38, 4))
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT name, window_end, COUNT(*), SUM(amount * 1.07) + 0.0001
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY name, window_start, window_end;
