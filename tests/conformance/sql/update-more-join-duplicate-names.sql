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

SELECT * FROM customers AS a JOIN customers AS b ON a.country = b.country AND a.customer < b.customer;
