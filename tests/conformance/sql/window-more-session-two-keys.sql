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

SELECT site, sensor, window_start, window_end, SUM(pct) AS total
FROM TABLE(SESSION(TABLE readings PARTITION BY (sensor, site), DESCRIPTOR(ts), INTERVAL '25' SECOND))
GROUP BY site, sensor, window_start, window_end;
