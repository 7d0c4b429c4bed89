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

SELECT MOD(id, 3) AS lane, DATE_FORMAT(SESSION_START(ts, INTERVAL '12' SECOND), 'mm:ss') AS began,
  MAX(cost) - MIN(cost) AS spread
FROM readings
WHERE pct IS NOT NULL
GROUP BY MOD(id, 3), SESSION(ts, INTERVAL '12' SECOND)
HAVING SESSION_END(ts, INTERVAL '12' SECOND) > TIMESTAMP '2024-05-06 10:00:30';
