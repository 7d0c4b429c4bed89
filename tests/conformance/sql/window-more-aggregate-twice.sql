-- The second aggregate keeps the windows of the first.
CREATE TABLE readings (
  id INT,
  sensor STRING,
  site STRING,
  ts TIMESTAMP(3),
  celsius DOUBLE,
  pct INT,
  cost DECIMAL(8, 2),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/readings.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

SELECT window_start, MAX(n) AS busiest, AVG(n) AS mean, COUNT(*) AS sensors
FROM (
  SELECT window_start, window_end, sensor, COUNT(*) AS n
  FROM TABLE(HOP(TABLE readings, DESCRIPTOR(ts), INTERVAL '20' SECOND, INTERVAL '40' SECOND))
  GROUP BY window_start, window_end, sensor
)
GROUP BY window_start, window_end;
