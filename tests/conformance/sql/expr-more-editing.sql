CREATE TABLE mixed (
  id INT,
  i INT,
  y TINYINT,
  s STRING,
  t STRING,
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       TRIM(LEADING FROM s) AS c1,
       TRIM('a' FROM s) AS c2,
       BTRIM(s, ' a3') AS c3,
       LTRIM(s, 'a1') AS c4,
       RTRIM(s, '0 ') AS c5,
       TRANSLATE(s, 'abñ', 'AB') AS c6,
       REPLACE(s, t, '<>') AS c7,
       OVERLAY(u PLACING '**' FROM 2 FOR 3) AS c8,
       REPEAT(t, y) AS c9,
       LPAD(CAST(i AS STRING), 6, '0') AS c10,
       RPAD(u, y, 'ab') AS c11,
       REVERSE(u) AS c12,
       UPPER(s) AS c13,
       INITCAP(u) AS c14,
       CONCAT_WS(t, s, NULLIF(t, '-'), u) AS c15,
       CAST(u AS VARCHAR(4)) AS c16,
       CAST(id AS CHAR(3)) || '|' AS c17,
       ELT(id, s, t, u) AS c18
FROM mixed;
