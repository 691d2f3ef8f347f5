-- Each auction with the bid that leads it. Of equal bids, the earlier leads.
-- Without the cast, the planner of Flink 2.3 sees a time attribute in the order, takes the rank for
-- insert-only, and drops its retractions.
WITH offers AS (
  SELECT a.id, a.seller, a.category, a.reserve, a.title, a.description, a.closes,
    b.bidder, b.price, b.note, CAST(b.ts AS TIMESTAMP(6)) AS offered
  FROM bids b JOIN auctions a ON b.auction = a.id
  WHERE b.ts >= a.ts AND b.ts <= a.closes)
SELECT id, seller, category, reserve, title, description, closes, bidder, price, note, offered
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY price DESC, offered) AS place FROM offers)
WHERE place = 1
