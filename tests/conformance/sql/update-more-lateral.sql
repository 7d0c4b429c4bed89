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

SELECT c.customer, big.order_id
FROM customers AS c, LATERAL (SELECT order_id FROM orders AS o WHERE o.customer = c.customer AND o.qty > 3) AS big;
