CREATE TABLE mixed (
  id INT,
  i INT,
  d DECIMAL(12, 4),
  t STRING,
  a ARRAY<INT>,
  sa ARRAY<STRING>,
  r ROW<n STRING, q ARRAY<INT>>
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       a[id] AS c1,
       ARRAY_CONTAINS(a, 5) AS c2,
       ARRAY_POSITION(sa, 'a') AS c3,
       CAST(ARRAY_DISTINCT(a) AS STRING) AS c4,
       CAST(ARRAY_SORT(sa, FALSE) AS STRING) AS c5,
       CAST(ARRAY_REVERSE(a) AS STRING) AS c6,
       CAST(ARRAY_SLICE(a, 2, -1) AS STRING) AS c7,
       CAST(ARRAY_REMOVE(a, i) AS STRING) AS c8,
       CAST(ARRAY_UNION(a, r.q) AS STRING) AS c9,
       CAST(ARRAY_CONCAT(a, r.q) AS STRING) AS c10,
       CAST(ARRAY_EXCEPT(a, r.q) AS STRING) AS c11,
       CAST(ARRAY_INTERSECT(a, ARRAY[5, 7, 8]) AS STRING) AS c12,
       CAST(ARRAY_APPEND(sa, t) AS STRING) AS c13,
       CAST(ARRAY_PREPEND(a, id) AS STRING) AS c14,
       ARRAY_MIN(a) AS c15,
       ARRAY_MAX(sa) AS c16,
       ARRAY_JOIN(sa, '+') AS c17,
       ARRAY_JOIN(sa, '+', '?') AS c18,
       CAST(ARRAY[i, d] AS STRING) AS c19,
       a = ARRAY[7, i] AS c20,
       CARDINALITY(r.q) AS c21
FROM mixed;
