CREATE TABLE events (
  id INT,
  kind STRING,
  at_ms BIGINT,
  who ROW<name STRING, geo ROW<city STRING, lat DOUBLE>>,
  price DECIMAL(6, 2),
  tags ARRAY<STRING>,
  attrs MAP<STRING, STRING>,
  ts AS TO_TIMESTAMP_LTZ(at_ms, 3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/events.json',
  'format' = 'json'
);

SELECT window_start, tag, COUNT(*) AS n
FROM TABLE(TUMBLE((SELECT ts, tag FROM events CROSS JOIN UNNEST(tags) AS t (tag)), DESCRIPTOR(ts), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, tag;
