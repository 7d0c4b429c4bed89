CREATE TABLE arrivals (
  id INT,
  k STRING,
  ts TIMESTAMP(3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/late.csv',
  'format' = 'csv'
);

SELECT id, TIMESTAMPDIFF(SECOND, ts, CURRENT_WATERMARK(ts)) AS behind
FROM arrivals
WHERE k <> 'c' AND CURRENT_WATERMARK(ts) IS NOT NULL AND ts <= CURRENT_WATERMARK(ts);
