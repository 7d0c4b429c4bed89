CREATE TABLE numbers (
  id INT,
  a INT,
  b INT,
  big BIGINT,
  x DOUBLE,
  d DECIMAL(10, 3),
  e DECIMAL(5, 2)
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/numbers.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

CREATE TABLE customers (
  customer STRING,
  country STRING,
  tier INT
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/customers.csv',
  'format' = 'csv',
  'csv.null-literal' = ''
);

SELECT 'null in list' AS why, id FROM numbers WHERE b NOT IN (SELECT tier FROM customers)
UNION ALL
SELECT 'no null', id FROM numbers WHERE b NOT IN (SELECT tier FROM customers WHERE tier IS NOT NULL)
UNION ALL
SELECT 'empty list', id FROM numbers WHERE b NOT IN (SELECT tier FROM customers WHERE tier > 99);
