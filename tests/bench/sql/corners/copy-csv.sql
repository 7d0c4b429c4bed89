CREATE TABLE events (
  name STRING, amount BIGINT, millis BIGINT, side STRING,
  ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'events.csv', 'format' = 'csv');

CREATE TABLE totals (name STRING, ts TIMESTAMP(3), label STRING, amount BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT name, CAST(TO_TIMESTAMP_LTZ(millis / 1000, 0) AS TIMESTAMP(3)), UPPER(name) || '/' || side, amount * 3
FROM events;
