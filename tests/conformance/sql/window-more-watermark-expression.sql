CREATE TABLE guarded (
  id INT, k STRING, ts TIMESTAMP(3),
  WATERMARK FOR ts AS CASE WHEN k = 'a' THEN ts - INTERVAL '1' SECOND ELSE ts - INTERVAL '1' MINUTE END
) WITH ('connector' = 'filesystem', 'path' = 'data/late.csv', 'format' = 'csv');

SELECT id, CURRENT_WATERMARK(ts) AS wm FROM guarded;
