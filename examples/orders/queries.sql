-- name: urgent
SELECT code FROM orders WHERE total > :limit AND shipped_on IS NULL;

-- name: regulars
SELECT c.email, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.email HAVING count(*) > 1;
