SET 'table.local-time-zone' = 'America/New_York';

CREATE TABLE mixed (
  id INT,
  dt DATE,
  ts TIMESTAMP(3),
  lt TIMESTAMP_LTZ(3)
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       lt AS c1,
       CAST(lt AS STRING) AS c2,
       CAST(lt AS DATE) AS c3,
       CAST(CAST(lt AS TIME) AS STRING) AS c4,
       HOUR(lt) AS c5,
       EXTRACT(DAY FROM lt) AS c6,
       FLOOR((lt + INTERVAL '2' DAY) TO DAY) AS c7,
       FLOOR(lt TO HOUR) AS c8,
       CEIL(lt TO MINUTE) AS c9,
       lt + INTERVAL '1' HOUR AS c10,
       lt - INTERVAL '1' DAY AS c11,
       lt + INTERVAL '6' MONTH AS c12,
       CAST(ts + INTERVAL '30' MINUTE AS TIMESTAMP_LTZ(3)) AS c13,
       CAST(dt AS TIMESTAMP_LTZ(3)) AS c14,
       lt > ts AS c15,
       TIMESTAMPDIFF(HOUR, lt, TO_TIMESTAMP_LTZ(1700000000, 0)) AS c16,
       DATE_FORMAT(lt, 'yyyy-MM-dd HH:mm') AS c17,
       CONVERT_TZ(CAST(ts AS STRING), 'Europe/London', 'GMT+05:30') AS c18,
       TO_TIMESTAMP_LTZ(CAST(ts AS STRING), 'yyyy-MM-dd HH:mm:ss.SSS', 'Asia/Tokyo') AS c19,
       TO_TIMESTAMP_LTZ(DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm:ss')) AS c20
FROM mixed;
