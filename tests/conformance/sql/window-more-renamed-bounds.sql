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

CREATE VIEW slots (opens, closes, who, spent) AS
SELECT window_start, window_end, UPPER(customer), amount * qty
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(order_time), INTERVAL '40' SECOND));

SELECT opens, who, SUM(spent) AS spent FROM slots WHERE spent > 100 GROUP BY opens, closes, who;
