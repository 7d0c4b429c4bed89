CREATE TABLE ticks (
  n BIGINT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts - INTERVAL '4' MINUTE
) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '5', 'fields.n.end' = '104');

SELECT window_start, COUNT(*) AS n_rows, SUM(n) AS total
FROM TABLE(TUMBLE(TABLE ticks, DESCRIPTOR(ts), INTERVAL '30' SECOND))
GROUP BY window_start, window_end;
