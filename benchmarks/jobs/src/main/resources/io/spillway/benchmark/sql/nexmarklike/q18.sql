-- Where each bidder stands in each auction: their latest bid.
SELECT bidder, auction, price, channel, url, note
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction, bidder ORDER BY ts DESC) AS age FROM bids)
WHERE age = 1
