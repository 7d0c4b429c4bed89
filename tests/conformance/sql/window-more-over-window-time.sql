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

SELECT window_end, sensor, SUM(n) OVER (PARTITION BY sensor ORDER BY window_time ROWS 1 PRECEDING) AS two_windows
FROM (
  SELECT window_end, window_time, sensor, COUNT(*) AS n
  FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '20' SECOND))
  GROUP BY window_start, window_end, window_time, sensor
);
