CREATE TABLE stock (sku STRING, shelf STRING, units INT)
WITH ('connector' = 'filesystem', 'path' = 'data/stock-changes.json', 'format' = 'debezium-json');

SELECT shelf, SUM(units) AS units, MIN(sku) AS first_sku FROM stock GROUP BY shelf;
