CREATE TABLE mixed (
  id INT,
  i INT,
  y TINYINT,
  b BIGINT,
  x DOUBLE,
  f FLOAT,
  s STRING,
  t STRING,
  u STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       SHA1(s) AS c1,
       SHA224(s) AS c2,
       SHA384(t) AS c3,
       SHA512(t) AS c4,
       SHA2(s, 256) AS c5,
       HEX(i) AS c6,
       HEX(s) AS c7,
       BIN(y) AS c8,
       CAST(UNHEX(HEX(s)) AS STRING) AS c9,
       FROM_BASE64(TO_BASE64(s)) AS c10,
       DECODE(ENCODE(s, 'UTF-16'), 'UTF-16') AS c11,
       DECODE(ENCODE(s, 'US-ASCII'), 'US-ASCII') AS c12,
       CHR(i + 55) AS c13,
       ASCII(u) AS c14,
       HASH_CODE(s) AS c15,
       HASH_CODE(b) AS c16,
       PRINTF('%s: %05d %.1f %8.3f%%', t, i, x, f) AS c17
FROM mixed;
