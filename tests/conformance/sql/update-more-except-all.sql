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

CREATE TABLE order_details (
  detail_id INT,
  order_id INT,
  sku STRING,
  units INT,
  detail_time TIMESTAMP(3),
  WATERMARK FOR detail_time AS detail_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/order-details.csv',
  'format' = 'csv'
);

SELECT qty FROM orders EXCEPT ALL (SELECT units FROM order_details INTERSECT ALL SELECT tier FROM customers);
