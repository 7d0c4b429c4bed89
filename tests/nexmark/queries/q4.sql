-- Each category's mean winning price.
WITH sales AS (
  SELECT a.category, MAX(b.price) AS price
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires
  GROUP BY a.id, a.category)
SELECT category, AVG(price) AS mean_price FROM sales GROUP BY category;
