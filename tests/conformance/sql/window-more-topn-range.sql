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

SELECT window_start, id, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_end, window_start ORDER BY pct DESC NULLS FIRST, cost * -1) AS place
  FROM TABLE(TUMBLE(TABLE readings, DESCRIPTOR(ts), INTERVAL '45' SECOND))
)
WHERE place BETWEEN 2 AND 4 AND sensor <> 's1';
