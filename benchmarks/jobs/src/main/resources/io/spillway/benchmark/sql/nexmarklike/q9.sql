-- Each auction with the bid that leads it. Of equal bids, the earlier leads. The order is one number,
-- because Flink 2.3 plans a Top-1 with two sort keys as insert-only, and drops its retractions.
WITH offers AS (
  SELECT a.id, a.seller, a.category, a.reserve, a.title, a.description, a.closes,
    b.bidder, b.price, b.note, b.ts AS offered, b.price * 1000000000 - b.serial AS merit
  FROM bids b JOIN auctions a ON b.auction = a.id
  WHERE b.ts >= a.ts AND b.ts <= a.closes)
SELECT id, seller, category, reserve, title, description, closes, bidder, price, note, offered
FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY merit DESC) AS place FROM offers)
WHERE place = 1
