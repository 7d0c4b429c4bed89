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

SELECT id, pct
FROM (SELECT * FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '10' SECOND))) AS a
WHERE a.pct NOT IN (
  SELECT pct + 5
  FROM (SELECT * FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '10' SECOND))) AS b
  WHERE a.window_start = b.window_start AND a.window_end = b.window_end AND b.sensor <> 's4'
);
