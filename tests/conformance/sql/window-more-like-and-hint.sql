CREATE TABLE numbers (
  id INT,
  a INT,
  b INT,
  big BIGINT,
  x DOUBLE,
  d DECIMAL(10, 3),
  e DECIMAL(5, 2)
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/numbers.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TABLE timed_numbers (
  ts AS TO_TIMESTAMP_LTZ(id * 700, 3),
  WATERMARK FOR ts AS ts
) WITH ('csv.null-literal' = 'none') LIKE numbers;

SELECT window_end, SUM(b) AS total
FROM TABLE(TUMBLE((SELECT * FROM timed_numbers /*+ OPTIONS('csv.null-literal' = '') */), DESCRIPTOR(ts), INTERVAL '2' SECOND))
GROUP BY window_start, window_end;
