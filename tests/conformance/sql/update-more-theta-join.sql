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

SELECT a.customer, COUNT(b.customer) AS lower_tiers
FROM customers AS a LEFT JOIN customers AS b ON b.tier < a.tier
GROUP BY a.customer;
