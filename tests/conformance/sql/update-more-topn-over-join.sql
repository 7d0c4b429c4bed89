CREATE TABLE orders (
  order_id INT,
  customer STRING,
  currency STRING,
  amount DECIMAL(10, 2),
  qty INT,
  order_time TIMESTAMP(3),
  WATERMARK FOR order_time AS order_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/orders.csv',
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

SELECT country, order_id, rn FROM (
  SELECT c.country, o.order_id, ROW_NUMBER() OVER (PARTITION BY c.country ORDER BY o.amount, o.order_id) AS rn
  FROM orders AS o LEFT JOIN customers AS c ON o.customer = c.customer
)
WHERE 3 > rn;
