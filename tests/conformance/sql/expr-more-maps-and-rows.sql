CREATE TABLE mixed (
  id INT,
  i INT,
  d DECIMAL(12, 4),
  s STRING,
  t STRING,
  dt DATE,
  ts TIMESTAMP(3),
  m MAP<STRING, INT>,
  r ROW<n STRING, q ARRAY<INT>>
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       m['x'] AS c1,
       m[t] IS NULL AS c2,
       CARDINALITY(m) AS c3,
       CAST(ARRAY_SORT(MAP_KEYS(m)) AS STRING) AS c4,
       ARRAY_MAX(MAP_VALUES(m)) AS c5,
       CARDINALITY(MAP_UNION(m, MAP['x', id])) AS c6,
       CAST(MAP_FROM_ARRAYS(ARRAY[1, 2], ARRAY[s, t]) AS STRING) AS c7,
       MAP[1, 'one', 2, 'three'][MOD(id, 2) + 1] AS c8,
       MAP_ENTRIES(MAP['k', i])[1].`value` AS c9,
       CAST(ROW(i, s, ROW(d, ts)) AS STRING) AS c10,
       r.n AS c11,
       r.q[1] AS c12,
       r IS NULL AS c13,
       CAST(CAST(ROW(i, dt) AS ROW<k BIGINT, v STRING>) AS STRING) AS c14,
       ELEMENT(ARRAY[t]) AS c15
FROM mixed;
