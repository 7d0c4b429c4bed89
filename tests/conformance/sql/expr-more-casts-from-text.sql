CREATE TABLE mixed (
  id INT,
  y TINYINT,
  x DOUBLE,
  s STRING,
  t STRING,
  p BOOLEAN,
  dt DATE,
  tm TIME,
  ts TIMESTAMP(3),
  a ARRAY<INT>,
  m MAP<STRING, INT>,
  r ROW<n STRING, q ARRAY<INT>>,
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       TRY_CAST(s AS INT) AS c1,
       TRY_CAST(t AS TINYINT) AS c2,
       CAST(TRY_CAST(s AS DECIMAL(5, 1)) AS STRING) AS c3,
       CAST(TRY_CAST(s AS FLOAT) AS STRING) AS c4,
       TRY_CAST(CAST(y AS STRING) AS BOOLEAN) AS c5,
       TRY_CAST(CAST(ts AS STRING) AS DATE) AS c6,
       TRY_CAST(CAST(dt AS STRING) AS TIMESTAMP(0)) AS c7,
       CAST(TRY_CAST(CAST(tm AS STRING) AS TIME) AS STRING) AS c8,
       TRY_CAST(u AS TIMESTAMP(3)) AS c9,
       CAST(CAST(x AS STRING) AS DOUBLE) = x AS c10,
       CAST(CAST(p AS DECIMAL(3, 1)) AS STRING) AS c11,
       CAST(a AS STRING) AS c12,
       CAST(m AS STRING) AS c13,
       CAST(r AS STRING) AS c14,
       CAST(CAST(a AS ARRAY<STRING>) AS STRING) AS c15,
       CAST(CAST(s AS BYTES) AS STRING) AS c16
FROM mixed;
