-- Each visit, once it is over.
SELECT visitor, window_start, window_end, COUNT(*) AS bids, SUM(price) AS total,
       MIN(url) AS sample_url, MIN(agent) AS sample_agent
FROM TABLE(SESSION(TABLE bids PARTITION BY visitor, DESCRIPTOR(ts), ${lap}))
GROUP BY visitor, window_start, window_end
