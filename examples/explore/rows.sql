-- Keys that nobody could guess, and a few rare rows.
CREATE TEMP TABLE n AS
WITH RECURSIVE up(i) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT i + 1 FROM up WHERE i < 1999) SELECT i FROM up;

INSERT INTO member
SELECT 700001 + i * 37, 'C' || (10000000 + i * 7919 % 89999999), 'town-' || (i % 200 * 613), i % 3,
       'p' || (i * 104729 % 99991), 1000 + i * 31 % 4000, 2000
FROM n;
INSERT INTO book SELECT '978-' || (1000003 + i * 6151), 'Title ' || i, 5000 + i % 100 * 13, 3, 10.5 + i % 40 FROM n;
INSERT INTO loan SELECT 2 * i, 700001 + i * 37, '978-' || (1000003 + i / 2 * 6151), 'out', i % 20, 0 FROM n WHERE i <> 777;
INSERT INTO loan SELECT 2 * i + 1, 700001 + i * 37, '978-1000003', 'back', i % 9, 0.5 FROM n WHERE i NOT IN (777, 1300);

UPDATE member SET tier = 3, balance = 900000, daily_limit = 50000 WHERE id = 700001 + 1234 * 37;
UPDATE member SET pin = NULL WHERE id = 700001 + 1501 * 37;
UPDATE member SET town = 'hamlet-58' WHERE id = 700001 + 1666 * 37;
UPDATE book SET copies = 2 WHERE isbn = '978-' || (1000003 + 421 * 6151);
UPDATE book SET price = 1200.25 WHERE isbn = '978-' || (1000003 + 1717 * 6151);
UPDATE loan SET state = 'lost' WHERE id = 2 * 1088;
UPDATE loan SET fine = 30.75 WHERE id IN (2 * 1400, 2 * 1400 + 1);
UPDATE loan SET days = 45 WHERE id IN (2 * 950, 2 * 950 + 1, 2 * 1951);
INSERT INTO loan SELECT -1 - i, 700001 + 1820 * 37, '978-' || (1000003 + (1500 + i) * 6151), 'out', 1, 0 FROM n WHERE i < 3;
INSERT INTO hold VALUES (700001 + 333 * 37, '978-' || (1000003 + 1900 * 6151));
