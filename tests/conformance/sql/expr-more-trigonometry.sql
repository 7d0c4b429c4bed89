CREATE TABLE mixed (
  id INT,
  i INT,
  y TINYINT,
  x DOUBLE,
  f FLOAT,
  d DECIMAL(12, 4)
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       TAN(f) AS c1,
       ATAN(x) AS c2,
       ATAN2(x, 2e0) AS c3,
       ASIN(y / 20.0) AS c4,
       ACOS(y / 20.0) AS c5,
       SINH(y) AS c6,
       COSH(y) AS c7,
       TANH(d) AS c8,
       DEGREES(f) AS c9,
       RADIANS(i) AS c10,
       LOG(3, ABS(i) + 1) AS c11,
       POWER(2, y) AS c12,
       POWER(ABS(d), 0.5) AS c13,
       E() * y AS c14,
       CAST(SQRT(i) AS STRING) AS c15,
       CAST(LN(y) AS STRING) AS c16,
       RAND(7) AS c17,
       RAND_INTEGER(7, 10) AS c18
FROM mixed;
