-- What `make demo` shows of the result.
SELECT id, first_name, last_name, email, phone FROM customers LIMIT 5;

SELECT sku, name, price, sale_price, stock FROM products LIMIT 5;

SELECT o.id, a.city, o.status, o.placed_at, o.shipped_at, count(*) AS items
FROM orders AS o
JOIN addresses AS a ON a.id = o.address_id
JOIN order_items AS i ON i.order_id = o.id
GROUP BY o.id, a.city
ORDER BY o.id
LIMIT 5;
