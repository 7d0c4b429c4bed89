-- Rows between two windows are in neither.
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

SELECT HOP_START(ts, INTERVAL '30' SECOND, INTERVAL '10' SECOND) AS w_start, COUNT(*) AS n
FROM readings
GROUP BY HOP(ts, INTERVAL '30' SECOND, INTERVAL '10' SECOND);
