-- Each channel's daily reach, overall and in three bands of price.
SELECT channel, bid_day, MAX(bid_minute) AS latest_minute,
  COUNT(*) AS all_bids,
  COUNT(*) FILTER (WHERE price < 10000) AS small_bids,
  COUNT(*) FILTER (WHERE price >= 10000 AND price < 1000000) AS medium_bids,
  COUNT(*) FILTER (WHERE price >= 1000000) AS large_bids,
  COUNT(DISTINCT bidder) AS all_bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price < 10000) AS small_bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price >= 10000 AND price < 1000000) AS medium_bidders,
  COUNT(DISTINCT bidder) FILTER (WHERE price >= 1000000) AS large_bidders,
  COUNT(DISTINCT auction) AS all_auctions,
  COUNT(DISTINCT auction) FILTER (WHERE price < 10000) AS small_auctions,
  COUNT(DISTINCT auction) FILTER (WHERE price >= 10000 AND price < 1000000) AS medium_auctions,
  COUNT(DISTINCT auction) FILTER (WHERE price >= 1000000) AS large_auctions
FROM (SELECT *, DATE_FORMAT(ts, 'yyyyMMdd') AS bid_day, DATE_FORMAT(ts, 'HHmm') AS bid_minute FROM bids)
GROUP BY channel, bid_day
