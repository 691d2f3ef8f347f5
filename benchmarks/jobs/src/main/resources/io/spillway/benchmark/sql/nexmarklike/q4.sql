-- What an auction of each category fetches on average.
WITH takings AS (
  SELECT a.category, a.id, MAX(b.price) AS best
  FROM bids b JOIN auctions a ON b.auction = a.id
  WHERE b.ts >= a.ts AND b.ts <= a.closes
  GROUP BY a.category, a.id)
SELECT category, AVG(best) AS mean_best FROM takings GROUP BY category
