-- Each bidder's standing bid in each auction.
SELECT auction, bidder, price, channel, url, agent
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY auction, bidder ORDER BY ts DESC) AS age
  FROM bids)
WHERE age = 1
