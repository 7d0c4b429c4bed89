CREATE TABLE mixed (
  id INT,
  s STRING,
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       PARSE_URL(u, 'HOST') AS c1,
       PARSE_URL(u, 'PATH') AS c2,
       PARSE_URL(u, 'QUERY') AS c3,
       PARSE_URL(u, 'QUERY', 'id') AS c4,
       PARSE_URL(u, 'QUERY', 'x') AS c5,
       PARSE_URL(u, 'REF') AS c6,
       PARSE_URL(u, 'PROTOCOL') AS c7,
       PARSE_URL(u, 'FILE') AS c8,
       PARSE_URL(u, 'AUTHORITY') AS c9,
       PARSE_URL(u, 'USERINFO') AS c10,
       URL_ENCODE(s) AS c11,
       URL_DECODE(u) AS c12,
       STR_TO_MAP(PARSE_URL(u, 'QUERY'), '&', '=')['id'] AS c13,
       CARDINALITY(STR_TO_MAP(s)) AS c14
FROM mixed;
