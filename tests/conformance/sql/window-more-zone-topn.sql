SET 'table.local-time-zone' = 'America/New_York';
CREATE TABLE autumn (
  n INT,
  ms BIGINT,
  ts AS TO_TIMESTAMP_LTZ(ms, 3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/dst-autumn.csv',
  'format' = 'csv'
);

SELECT window_start, window_time, n FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY n DESC) AS rn
  FROM TABLE(TUMBLE(TABLE autumn, DESCRIPTOR(ts), INTERVAL '2' HOUR))
)
WHERE rn = 1;
