CREATE TABLE faulty (
  id INT,
  n INT,
  s STRING,
  x DOUBLE,
  p BOOLEAN
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/faulty.json',
  'format' = 'json',
  'json.ignore-parse-errors' = 'true'
);

SELECT * FROM faulty;
