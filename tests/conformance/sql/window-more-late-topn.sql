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

SELECT window_start, id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY id DESC) AS rn
  FROM TABLE(HOP(TABLE arrivals, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND))
)
WHERE rn <= 2;
