CREATE TABLE mixed (
  id INT,
  y TINYINT,
  s STRING,
  t STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       POSITION(t IN s) AS c1,
       LOCATE(t, s, 4) AS c2,
       INSTR(s, t) AS c3,
       INSTR(s, '-', 1, 2) AS c4,
       STARTSWITH(s, 'a') AS c5,
       ENDSWITH(s, t) AS c6,
       SUBSTRING(s, y) AS c7,
       SUBSTRING(s, y, 2) AS c8,
       LEFT(s, y) AS c9,
       RIGHT(s, y) AS c10,
       SPLIT_INDEX(s, '-', y - 9) AS c11,
       CAST(SPLIT(s, '-') AS STRING) AS c12,
       CHARACTER_LENGTH(s) AS c13,
       IS_DECIMAL(s) AS c14,
       IS_DIGIT(t) AS c15,
       IS_ALPHA(t) AS c16
FROM mixed;
