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

SELECT o.window_start, p.channel, COUNT(*) AS n, SUM(o.amount - p.paid) AS open_amount
FROM (SELECT * FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(order_time), INTERVAL '1' MINUTE))) AS o
JOIN (SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(pay_time), INTERVAL '1' MINUTE))) AS p
  ON o.window_start = p.window_start AND o.window_end = p.window_end AND o.order_id = p.order_id
GROUP BY o.window_start, o.window_end, p.channel;
