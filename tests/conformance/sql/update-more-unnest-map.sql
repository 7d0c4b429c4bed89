CREATE TABLE events (
  id INT,
  kind STRING,
  at_ms BIGINT,
  who ROW<name STRING, geo ROW<city STRING, lat DOUBLE>>,
  price DECIMAL(6, 2),
  tags ARRAY<STRING>,
  attrs MAP<STRING, STRING>,
  ts AS TO_TIMESTAMP_LTZ(at_ms, 3),
  WATERMARK FOR ts AS ts - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/events.json',
  'format' = 'json'
);

SELECT id, attribute, setting FROM events LEFT JOIN UNNEST(attrs) AS a (attribute, setting) ON TRUE;
