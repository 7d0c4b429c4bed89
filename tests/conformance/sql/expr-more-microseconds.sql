CREATE TABLE mixed (
  id INT,
  tm TIME,
  ts TIMESTAMP(3),
  t6 TIMESTAMP(6)
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       CAST(t6 AS STRING) AS c1,
       CAST(t6 AS TIMESTAMP(3)) AS c2,
       CAST(CAST(t6 AS TIMESTAMP(9)) AS STRING) AS c3,
       CAST(t6 + INTERVAL '0.001' SECOND AS STRING) AS c4,
       CAST(t6 - INTERVAL '1-1' YEAR TO MONTH AS STRING) AS c5,
       EXTRACT(MICROSECOND FROM t6) AS c6,
       EXTRACT(MILLISECOND FROM t6) AS c7,
       CAST(FLOOR(t6 TO MINUTE) AS STRING) AS c8,
       DATE_FORMAT(t6, 'HH:mm:ss.SSSSSS') AS c9,
       t6 = TIMESTAMP '2023-01-01 00:00:00.000001' AS c10,
       CAST(tm AS STRING) AS c11,
       CAST(tm + INTERVAL '90' MINUTE AS STRING) AS c12,
       HOUR(tm) AS c13,
       CAST(FLOOR(tm TO HOUR) AS STRING) AS c14,
       tm < TIME '12:00:00' AS c15,
       CAST(CAST(ts AS TIME) AS STRING) AS c16
FROM mixed;
