-- How many people each auction has reached, and by how many links.
SELECT auction, COUNT(*) AS bids, COUNT(DISTINCT bidder) AS bidders, COUNT(DISTINCT url) AS links
FROM bids
GROUP BY auction
