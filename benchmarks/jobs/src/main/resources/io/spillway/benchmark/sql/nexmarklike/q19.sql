-- Each auction's leaderboard of ten bids, with their places.
SELECT auction, place, bidder, price, channel, url, note
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY auction ORDER BY price DESC) AS place FROM bids)
WHERE place <= 10
