SELECT rating, avg(length) FROM film WHERE release_year = 2006 GROUP BY rating HAVING avg(length) > 115;
SELECT s.store_id, sum(p.amount) FROM store s JOIN staff f ON f.store_id = s.store_id JOIN payment p ON p.staff_id = f.staff_id GROUP BY s.store_id;
SELECT first_name FROM customer c WHERE active = 1 AND NOT EXISTS (SELECT 1 FROM rental r WHERE r.customer_id = c.customer_id AND r.return_date IS NULL);
SELECT title FROM film WHERE find_in_set('Trailers', special_features) > 0 AND original_language_id <> language_id;
