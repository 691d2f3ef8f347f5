-- The range of each visitor's recent prices.
SELECT visitor, window_end, MIN(price) AS lowest, MAX(price) AS highest,
       MIN(url) AS sample_url, MIN(agent) AS sample_agent
FROM TABLE(HOP(TABLE bids, DESCRIPTOR(ts), ${window}, ${two_windows}))
GROUP BY visitor, window_start, window_end
