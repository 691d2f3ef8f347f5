-- The bids before and after each revision of a listing.
SELECT a.id, a.reserve, a.title, a.description, b.bidder, b.price, b.url, b.agent
FROM auctions a
JOIN bids b ON b.auction = a.id AND b.ts BETWEEN a.ts - ${lap} AND a.ts + ${lap}
