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

WITH counts AS (
  SELECT window_start, window_end, currency, COUNT(*) AS n
  FROM TABLE(HOP(TABLE orders, DESCRIPTOR(order_time), INTERVAL '20' SECOND, INTERVAL '1' MINUTE))
  GROUP BY window_start, window_end, currency
)
SELECT c.window_end, c.currency, c.n
FROM counts AS c
JOIN (SELECT window_start, window_end, MAX(n) AS most FROM counts GROUP BY window_start, window_end) AS m
  ON c.window_start = m.window_start AND c.window_end = m.window_end AND c.n >= m.most;
