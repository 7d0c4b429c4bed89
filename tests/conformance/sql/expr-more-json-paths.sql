CREATE TABLE mixed (
  id INT,
  j STRING
) WITH ('connector' = 'filesystem', 'path' = 'data/mixed.json', 'format' = 'json');

SELECT id,
       JSON_VALUE(j, '$.user.id' RETURNING INTEGER) AS c1,
       JSON_VALUE(j, '$.price') AS c2,
       JSON_VALUE(j, '$.ok' RETURNING BOOLEAN) AS c3,
       JSON_VALUE(j, 'lax $.user.tags[1]' DEFAULT 'none' ON EMPTY) AS c4,
       JSON_VALUE(j, 'strict $[1].id' DEFAULT 'bad' ON ERROR) AS c5,
       JSON_VALUE(j, '$') AS c6,
       JSON_QUERY(j, '$.user') AS c7,
       JSON_QUERY(j, '$.user.tags[*]') AS c8,
       JSON_QUERY(j, 'lax $.price' WITH ARRAY WRAPPER) AS c9,
       JSON_QUERY(j, 'lax $.nothing' EMPTY ARRAY ON EMPTY) AS c10,
       JSON_QUERY(j, '$..id') AS c11,
       JSON_EXISTS(j, '$.user') AS c12,
       JSON_EXISTS(j, 'lax $[1].id') AS c13,
       JSON_EXISTS(j, 'strict $.price' UNKNOWN ON ERROR) AS c14,
       j IS JSON AS c15,
       j IS JSON SCALAR AS c16,
       j IS NOT JSON ARRAY AS c17
FROM mixed;
