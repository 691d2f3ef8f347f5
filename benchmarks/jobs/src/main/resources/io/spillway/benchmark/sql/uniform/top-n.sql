-- The three best bids of each auction.
SELECT auction, bidder, price, channel, url, agent
FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC, bidder) AS place
  FROM bids)
WHERE place <= 3
