CREATE TABLE mixed (
  id INT,
  i INT,
  x DOUBLE,
  f FLOAT,
  d DECIMAL(12, 4),
  s STRING,
  t STRING,
  p BOOLEAN,
  ts TIMESTAMP(3),
  lt TIMESTAMP_LTZ(3),
  sa ARRAY<STRING>,
  m MAP<STRING, INT>,
  r ROW<n STRING, q ARRAY<INT>>,
  j STRING,
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       JSON_OBJECT('s' VALUE s, 'i' VALUE i, 'p' VALUE p) AS c1,
       JSON_OBJECT(KEY 'd' VALUE d, KEY 'x' VALUE x ABSENT ON NULL) AS c2,
       JSON_OBJECT('in' VALUE JSON_ARRAY(i, t), 'r' VALUE r) AS c3,
       JSON_ARRAY(i, f, sa NULL ON NULL) AS c4,
       JSON_ARRAY() AS c5,
       JSON_STRING(m) AS c6,
       JSON_STRING(ts) AS c7,
       JSON_STRING(lt) AS c8,
       JSON_QUOTE(u) AS c9,
       JSON_UNQUOTE(j) AS c10
FROM mixed;
