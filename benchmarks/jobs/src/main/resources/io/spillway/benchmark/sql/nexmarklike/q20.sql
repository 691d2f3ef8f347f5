-- The bids of one category, each with its listing. The join keeps the bids of the others too.
SELECT a.id, a.seller, a.reserve, a.title, a.description, a.closes,
  b.bidder, b.price, b.channel, b.url, b.note
FROM (SELECT * FROM auctions WHERE category = 0) a
JOIN bids b ON a.id = b.auction
