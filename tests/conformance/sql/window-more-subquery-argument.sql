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

SELECT window_start, COUNT(*) AS n, MIN(label) AS first_label
FROM TABLE(TUMBLE((SELECT ts AS at_time, sensor || ':' || site AS label FROM readings WHERE celsius > 5),
  DESCRIPTOR(at_time), INTERVAL '1 00:00:20' DAY TO SECOND))
GROUP BY window_start, window_end;
