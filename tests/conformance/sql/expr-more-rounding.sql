CREATE TABLE mixed (
  id INT,
  i INT,
  y TINYINT,
  b BIGINT,
  x DOUBLE,
  f FLOAT,
  d DECIMAL(12, 4)
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       CAST(ROUND(x, 2) AS STRING) AS c1,
       CAST(ROUND(x, -2) AS STRING) AS c2,
       CAST(ROUND(x) AS STRING) AS c3,
       CAST(ROUND(f, 1) AS STRING) AS c4,
       CAST(ROUND(i, -1) AS STRING) AS c5,
       CAST(ROUND(b, -3) AS STRING) AS c6,
       CAST(ROUND(d, 2) AS STRING) AS c7,
       CAST(ROUND(d, -2) AS STRING) AS c8,
       ROUND(x, y) AS c9,
       CAST(TRUNCATE(x, 2) AS STRING) AS c10,
       CAST(TRUNCATE(d, 3) AS STRING) AS c11,
       CAST(TRUNCATE(i, -1) AS STRING) AS c12,
       CAST(CEIL(x) AS STRING) AS c13,
       CAST(FLOOR(d) AS STRING) AS c14,
       CAST(CEILING(d) AS STRING) AS c15,
       CAST(ROUND(d / 3, 3) AS STRING) AS c16,
       CAST(CAST(x AS DECIMAL(12, 2)) AS STRING) AS c17,
       CAST(CAST(d AS BIGINT) AS STRING) AS c18
FROM mixed;
