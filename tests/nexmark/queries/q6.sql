-- With each sale, the seller's mean price over the 10 auctions that closed last.
WITH offers AS (
  SELECT a.id, a.seller, a.expires, b.price,
    ROW_NUMBER() OVER (PARTITION BY a.id, a.seller ORDER BY b.price DESC) AS place
  FROM auction a JOIN bid b ON b.auction = a.id AND b.ts BETWEEN a.ts AND a.expires)
SELECT seller, AVG(price) OVER (PARTITION BY seller ORDER BY expires, id ROWS 9 PRECEDING) AS mean_price
FROM offers WHERE place = 1;
