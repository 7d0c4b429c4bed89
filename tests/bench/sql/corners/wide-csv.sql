CREATE TABLE events (
  name STRING, amount BIGINT, millis BIGINT, side STRING,
  note1 STRING, price1 DOUBLE, stock1 INT, note2 STRING, price2 DOUBLE, stock2 INT,
  note3 STRING, price3 DOUBLE, stock3 INT, note4 STRING, price4 DOUBLE, stock4 INT,
  note5 STRING, price5 DOUBLE, stock5 INT, note6 STRING, price6 DOUBLE, stock6 INT,
  note7 STRING, price7 DOUBLE, stock7 INT, note8 STRING, price8 DOUBLE, stock8 INT,
  ts AS TO_TIMESTAMP_LTZ(millis, 3),
  WATERMARK FOR ts AS ts - INTERVAL '2' SECOND
) WITH ('connector' = 'filesystem', 'path' = 'events.wide', 'format' = 'csv');

CREATE TABLE totals (name STRING, window_end TIMESTAMP(3), events BIGINT, amount BIGINT)
WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');

INSERT INTO totals
SELECT name, window_end, COUNT(*), SUM(amount)
FROM TABLE(TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND))
GROUP BY name, window_start, window_end;
