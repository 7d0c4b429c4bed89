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

CREATE TABLE payments (
  pay_id INT,
  order_id INT,
  channel STRING,
  paid DECIMAL(10, 2),
  pay_time TIMESTAMP(3),
  WATERMARK FOR pay_time AS pay_time - INTERVAL '5' SECOND
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/payments.csv',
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

SELECT o.order_id, p.pay_id, d.sku
FROM orders AS o, payments AS p, order_details AS d
WHERE o.order_id = p.order_id AND o.order_id = d.order_id
  AND p.pay_time BETWEEN o.order_time AND o.order_time + INTERVAL '15' SECOND
  AND d.detail_time + INTERVAL '3' SECOND >= o.order_time AND o.order_time >= d.detail_time - INTERVAL '4' SECOND;
