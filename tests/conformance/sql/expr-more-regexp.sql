CREATE TABLE mixed (
  id INT,
  s STRING,
  t STRING,
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       REGEXP(s, '^\s*[A-Z]') AS c1,
       REGEXP(s, '(?i)THE') AS c2,
       REGEXP_EXTRACT(u, '(&|\?)id=([^&]*)', 2) AS c3,
       REGEXP_EXTRACT(s, '\d+') AS c4,
       CAST(REGEXP_EXTRACT_ALL(s, '([a-z])(\d+)', 2) AS STRING) AS c5,
       REGEXP_COUNT(s, '[a-z]+') AS c6,
       REGEXP_INSTR(s, '\d{2}') AS c7,
       REGEXP_SUBSTR(s, '\p{L}+') AS c8,
       REGEXP_REPLACE(s, '^\s+|\s+$', '') AS c9,
       REGEXP_REPLACE(u, '\b', '|') AS c10,
       s SIMILAR TO '([a-z][0-9]+-?)+' AS c11,
       s NOT SIMILAR TO '%(fox|50)%' AS c12,
       s LIKE '%' || t || '%' AS c13,
       s LIKE 'a_b_c' AS c14,
       u LIKE '%#%2%' ESCAPE '#' AS c15,
       s LIKE 'a%b%c' AS c16
FROM mixed;
