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

SELECT order_id, SUM(qty) OVER (PARTITION BY currency ORDER BY order_id) AS so_far FROM orders;
