-- Clicks per user in three kinds of window. From this folder:  weir sql windows.sql

CREATE TABLE clicks (
  user_name STRING,
  url STRING,
  millis BIGINT,
  ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '1' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'clicks.csv', 'format' = 'csv');

-- Ten seconds at a time: each click is in one window.
SELECT SECOND(window_end) AS until_second, user_name, COUNT(*) AS `tumble`
FROM TABLE(TUMBLE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY window_start, window_end, user_name;

-- The last ten seconds, every five: each click is in two windows.
SELECT SECOND(window_end) AS until_second, user_name, COUNT(*) AS `hop`
FROM TABLE(HOP(TABLE clicks, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND))
GROUP BY window_start, window_end, user_name;

-- A running count every five seconds, which starts again every ten.
SELECT SECOND(window_end) AS until_second, user_name, COUNT(*) AS `cumulate`
FROM TABLE(CUMULATE(TABLE clicks, DESCRIPTOR(ts), INTERVAL '5' SECOND, INTERVAL '10' SECOND))
GROUP BY window_start, window_end, user_name;
