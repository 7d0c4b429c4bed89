SET 'table.local-time-zone' = 'America/New_York';
CREATE TABLE spring (
  n INT,
  ms BIGINT,
  ts AS TO_TIMESTAMP_LTZ(ms, 3),
  WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/dst-spring.csv',
  'format' = 'csv'
);

CREATE VIEW thirds AS
SELECT window_time AS rt, COUNT(*) AS n
FROM TABLE(TUMBLE(TABLE spring, DESCRIPTOR(ts), INTERVAL '8' HOUR))
GROUP BY window_start, window_end, window_time;

SELECT window_start, SUM(n) AS n_hours
FROM TABLE(HOP(TABLE thirds, DESCRIPTOR(rt), INTERVAL '12' HOUR, INTERVAL '1' DAY))
GROUP BY window_start, window_end;
