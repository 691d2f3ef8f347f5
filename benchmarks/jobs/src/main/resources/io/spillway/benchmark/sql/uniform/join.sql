-- The catalogue: the latest version of each listing, with the latest profile of its seller.
SELECT a.id, a.category, a.reserve, a.title, a.description, p.name, p.address, p.about
FROM (
  SELECT id, seller, category, reserve, title, description
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS age FROM auctions)
  WHERE age = 1) a
JOIN (
  SELECT id, name, address, about
  FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts DESC) AS age FROM persons)
  WHERE age = 1) p
ON a.seller = p.id
