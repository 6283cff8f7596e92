SELECT area, status FROM customer WHERE id = :customer;
SELECT 1 FROM availability WHERE feature = :feature AND area = :area;
SELECT s.feature FROM subscription s JOIN incompatible i ON i.other = s.feature
 WHERE s.customer = :customer AND i.feature = :feature;
INSERT INTO subscription (customer, feature) VALUES (:customer, :feature);
