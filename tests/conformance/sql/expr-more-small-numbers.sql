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
       CAST(y + y AS STRING) AS c1,
       CAST(y * f AS STRING) AS c2,
       CAST(f / 3 AS STRING) AS c3,
       CAST(f + d AS STRING) AS c4,
       CAST(-f AS STRING) AS c5,
       CAST(ABS(y) AS STRING) AS c6,
       CAST(b % 7 AS STRING) AS c7,
       CAST(MOD(i, 2.5) AS STRING) AS c8,
       CAST(i / 3.0 AS STRING) AS c9,
       CAST(b * 0.908 AS STRING) AS c10,
       CAST(SIGN(d) AS STRING) AS c11,
       CAST(SIGN(f) AS STRING) AS c12,
       CAST(x * 1e-3 AS STRING) AS c13,
       CAST(CAST(x AS FLOAT) AS STRING) AS c14,
       CAST(1 / x AS STRING) AS c15,
       CAST(i * 1.0 / 7 AS STRING) AS c16,
       CAST(100.0 * i / 3 AS STRING) AS c17
FROM mixed;
