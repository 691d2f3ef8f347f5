-- The bids that set the record of their 100 seconds. The join keeps every bid under its price.
WITH records AS (
  SELECT window_start AS since, window_end AS till, MAX(price) AS best
  FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), INTERVAL '100' SECOND(3)))
  GROUP BY window_start, window_end)
SELECT r.since, b.auction, b.bidder, b.price, b.note
FROM records r JOIN bids b ON r.best = b.price
WHERE b.ts >= r.since AND b.ts < r.till
