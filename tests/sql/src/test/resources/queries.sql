-- The queries of SqlTest. Each begins with a line that names it, and may set options for itself.
-- A result must not depend on how two inputs interleave, so every ranking breaks its ties.

-- name: distinct aggregate
SELECT buyer, COUNT(DISTINCT item), SUM(DISTINCT amount), COUNT(*) FROM orders GROUP BY buyer

-- name: retracting aggregate
SELECT MOD(spent, 40), COUNT(DISTINCT spent), MIN(buyer), MAX(spent)
FROM spending GROUP BY MOD(spent, 40)

-- name: mini-batch aggregate
-- set: table.exec.mini-batch.enabled=true
-- set: table.exec.mini-batch.allow-latency=1 s
-- set: table.exec.mini-batch.size=50
SELECT MOD(spent, 40), COUNT(DISTINCT spent), MIN(buyer), MAX(spent)
FROM spending GROUP BY MOD(spent, 40)

-- name: regular join
SELECT o.id, p.id, o.amount, p.amount
FROM orders o FULL JOIN payments p ON o.buyer = p.buyer AND MOD(o.item, 8) = MOD(p.item, 8)

-- name: join with an updating table
SELECT p.id, s.spent FROM payments p LEFT JOIN spending s ON p.buyer = s.buyer

-- name: anti join
SELECT o.id FROM orders o
WHERE NOT EXISTS (SELECT 1 FROM payments p WHERE p.buyer = o.buyer AND p.amount > o.amount)

-- name: interval join
SELECT o.id, p.id FROM orders o LEFT JOIN payments p
ON o.buyer = p.buyer AND p.ts BETWEEN o.ts - INTERVAL '10' SECOND AND o.ts + INTERVAL '40' SECOND

-- name: temporal join
SELECT o.id, p.amount FROM orders o
LEFT JOIN latest_prices FOR SYSTEM_TIME AS OF o.ts AS p ON o.item = p.item

-- name: multi-way join
-- set: table.optimizer.multi-join.enabled=true
SELECT o.id, p.id, s.spent
FROM (SELECT id, buyer FROM orders WHERE amount < 30) o
LEFT JOIN (SELECT id, buyer FROM payments WHERE amount < 30) p ON o.buyer = p.buyer
LEFT JOIN spending s ON o.buyer = s.buyer

-- name: append-only top-n
SELECT buyer, id, place FROM (
  SELECT buyer, id, ROW_NUMBER() OVER (PARTITION BY buyer ORDER BY amount DESC, id) AS place
  FROM orders)
WHERE place <= 3

-- name: retracting top-n
SELECT tier, buyer, spent, place FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY tier ORDER BY spent, buyer) AS place
  FROM (SELECT buyer, spent, MOD(spent, 30) AS tier FROM spending))
WHERE place <= 3

-- name: first row by processing time
SELECT item, id FROM (
  SELECT item, id, ROW_NUMBER() OVER (PARTITION BY item ORDER BY arrival) AS place FROM orders)
WHERE place = 1

-- name: last row by processing time
SELECT item, id FROM (
  SELECT item, id, ROW_NUMBER() OVER (PARTITION BY item ORDER BY arrival DESC) AS place FROM orders)
WHERE place = 1

-- name: last row by event time
SELECT item, amount FROM latest_prices

-- name: tumble window
SELECT buyer, window_start, COUNT(DISTINCT item), SUM(amount)
FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '90' SECOND))
GROUP BY buyer, window_start, window_end

-- name: hop window
SELECT buyer, window_start, MAX(item), SUM(amount)
FROM TABLE(HOP(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '90' SECOND))
GROUP BY buyer, window_start, window_end

-- name: cumulate window
SELECT buyer, window_end, COUNT(DISTINCT item), SUM(amount)
FROM TABLE(CUMULATE(TABLE orders, DESCRIPTOR(ts), INTERVAL '30' SECOND, INTERVAL '2' MINUTE))
GROUP BY buyer, window_start, window_end

-- name: session window
SELECT buyer, window_start, window_end, COUNT(*), SUM(amount)
FROM TABLE(SESSION(TABLE orders PARTITION BY buyer, DESCRIPTOR(ts), INTERVAL '30' SECOND))
GROUP BY buyer, window_start, window_end

-- name: window join
SELECT o.id, p.id
FROM (SELECT * FROM TABLE(TUMBLE(TABLE orders, DESCRIPTOR(ts), INTERVAL '60' SECOND))) o
JOIN (SELECT * FROM TABLE(TUMBLE(TABLE payments, DESCRIPTOR(ts), INTERVAL '60' SECOND))) p
ON o.buyer = p.buyer AND o.window_start = p.window_start AND o.window_end = p.window_end

-- name: over rows
SELECT id, SUM(amount) OVER w, MIN(item) OVER w FROM orders
WINDOW w AS (PARTITION BY buyer ORDER BY ts ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)

-- name: over a range of time
SELECT id, COUNT(DISTINCT item) OVER w, MAX(amount) OVER w FROM orders
WINDOW w AS (PARTITION BY buyer ORDER BY ts
             RANGE BETWEEN INTERVAL '60' SECOND PRECEDING AND CURRENT ROW)

-- name: over all earlier rows
SELECT id, SUM(amount) OVER (PARTITION BY buyer ORDER BY ts) FROM orders

-- name: match_recognize
SELECT * FROM orders MATCH_RECOGNIZE (
  PARTITION BY buyer ORDER BY ts
  MEASURES cheap.id AS first_id, SUM(middling.amount) AS between_them, dear.id AS last_id
  AFTER MATCH SKIP PAST LAST ROW
  PATTERN (cheap middling* dear) WITHIN INTERVAL '2' MINUTE
  DEFINE cheap AS cheap.amount < 30,
         middling AS middling.amount < 70,
         dear AS dear.amount >= 70)
