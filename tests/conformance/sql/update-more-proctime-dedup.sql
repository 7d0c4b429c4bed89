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

SELECT customer, order_id FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY customer ORDER BY seen DESC) AS rn
  FROM (SELECT *, PROCTIME() AS seen FROM orders)
)
WHERE rn = 1;
