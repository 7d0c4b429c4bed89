CREATE TABLE parts (
  id INT,
  s STRING,
  a ARRAY<INT>,
  r ROW<k STRING, v INT>,
  tm TIME,
  lt TIMESTAMP_LTZ(3)
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/parts.csv',
  'format' = 'csv',
  'csv.field-delimiter' = ';',
  'csv.quote-character' = '''',
  'csv.array-element-delimiter' = '|',
  'csv.allow-comments' = 'true',
  'csv.null-literal' = 'NULL'
);

SELECT id, s, CAST(a AS STRING) AS a, r.k, r.v, CAST(tm AS STRING) AS tm, lt FROM parts;
