-- A running profile of each bidder.
SELECT bidder, COUNT(*) AS bids, SUM(price) AS total, MAX(price) AS highest,
       LAST_VALUE(url) AS last_url, LAST_VALUE(agent) AS last_agent
FROM bids
GROUP BY bidder
