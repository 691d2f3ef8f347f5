-- What each visitor has bid in each period.
SELECT visitor, window_end, COUNT(*) AS bids, SUM(price) AS total,
       MIN(url) AS sample_url, MIN(agent) AS sample_agent
FROM TABLE(TUMBLE(TABLE bids, DESCRIPTOR(ts), ${window}))
GROUP BY visitor, window_start, window_end
