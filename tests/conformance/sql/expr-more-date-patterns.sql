CREATE TABLE mixed (
  id INT,
  i INT,
  s STRING,
  ts TIMESTAMP(3),
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       DATE_FORMAT(ts, 'EEEE, MMMM d, yyyy') AS c1,
       DATE_FORMAT(ts, 'YYYY-ww DDD') AS c2,
       DATE_FORMAT(ts, 'hh:mm a ''o''''clock'' k K') AS c3,
       DATE_FORMAT(ts, 'yyyy年MM月dd日') AS c4,
       DATE_FORMAT(CAST(ts AS STRING), 'yyMMddHH') AS c5,
       TO_TIMESTAMP(DATE_FORMAT(ts, 'yyyyMMddHHmmss'), 'yyyyMMddHHmmss') AS c6,
       TO_TIMESTAMP(DATE_FORMAT(ts, 'dd/MMM/yyyy:HH:mm:ss'), 'dd/MMM/yyyy:HH:mm:ss') AS c7,
       TO_TIMESTAMP(REPLACE(CAST(ts AS STRING), ' ', 'T') || 'Z', 'yyyy-MM-dd''T''HH:mm:ss.SSS''Z''') AS c8,
       TO_TIMESTAMP(s) AS c9,
       TO_DATE(u) AS c10,
       TO_DATE(DATE_FORMAT(ts, 'dd.MM.yyyy'), 'dd.MM.yyyy') AS c11,
       FROM_UNIXTIME(i * 100000, 'EEE MMM dd HH:mm') AS c12,
       FROM_UNIXTIME(i, 'u') AS c13,
       UNIX_TIMESTAMP(CAST(ts AS STRING)) AS c14,
       UNIX_TIMESTAMP(DATE_FORMAT(ts, 'yyyyMMdd'), 'yyyyMMdd') AS c15
FROM mixed
WHERE id <> 5;
