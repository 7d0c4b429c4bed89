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

CREATE TABLE rates (
  currency STRING,
  rate DECIMAL(8, 4),
  rate_time TIMESTAMP(3),
  WATERMARK FOR rate_time AS rate_time - INTERVAL '1' SECOND,
  PRIMARY KEY (currency) NOT ENFORCED
) WITH (
  'connector' = 'filesystem',
  'path' = 'data/rates.csv',
  'format' = 'csv'
);

SELECT o.order_id, r.rate, r.rate_time
FROM orders AS o LEFT JOIN rates FOR SYSTEM_TIME AS OF o.order_time AS r
  ON r.currency = o.currency AND o.amount * r.rate > 100;
