CREATE TABLE mixed (
  id INT,
  i INT,
  y TINYINT,
  dt DATE,
  ts TIMESTAMP(3)
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       EXTRACT(EPOCH FROM ts) AS c1,
       EXTRACT(ISOYEAR FROM ts) AS c2,
       EXTRACT(ISODOW FROM dt) AS c3,
       EXTRACT(DOY FROM dt) AS c4,
       EXTRACT(WEEK FROM ts) AS c5,
       EXTRACT(CENTURY FROM dt) AS c6,
       FLOOR(ts TO WEEK) AS c7,
       FLOOR(dt TO QUARTER) AS c8,
       CEIL(dt TO YEAR) AS c9,
       CEIL(ts TO MINUTE) AS c10,
       CEIL(ts TO SECOND) AS c11,
       dt + INTERVAL '6' MONTH AS c12,
       dt - INTERVAL '1' YEAR AS c13,
       ts + y * INTERVAL '1' HOUR AS c14,
       TIMESTAMPADD(WEEK, y, dt) AS c15,
       TIMESTAMPADD(QUARTER, -1, ts) AS c16,
       TIMESTAMPADD(SECOND, i, dt) AS c17,
       TIMESTAMPDIFF(YEAR, dt, DATE '2024-02-28') AS c18,
       TIMESTAMPDIFF(MONTH, dt, ts) AS c19,
       TIMESTAMPDIFF(DAY, ts, dt) AS c20,
       TIMESTAMPDIFF(WEEK, dt, ts) AS c21,
       TIMESTAMPDIFF(SECOND, ts, TIMESTAMP '2023-01-01 00:00:00.4') AS c22,
       (ts, INTERVAL '400' DAY(3)) OVERLAPS (TIMESTAMP '2022-01-01 00:00:00', TIMESTAMP '2023-01-01 00:00:00') AS c23
FROM mixed;
