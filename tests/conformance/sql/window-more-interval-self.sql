-- Both bounds are below zero.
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

SELECT a.id, b.id AS earlier_id
FROM readings AS a LEFT JOIN readings AS b
  ON a.sensor = b.sensor AND b.celsius < a.celsius
  AND b.ts BETWEEN a.ts - INTERVAL '20' SECOND AND a.ts - INTERVAL '2' SECOND;
