-- The same rows as pg-series.sql.
BEGIN;
INSERT INTO customers SELECT seq, CONCAT('Customer ', seq), CONCAT('customer.', seq, '@example.com'),
  '2020-01-01' + INTERVAL (seq * 2654435761 % 157680000) SECOND FROM seq_1_to_100000;
INSERT INTO products SELECT seq, CONCAT('Product number ', seq), (100 + seq * 2654435761 % 99900) / 100 FROM seq_1_to_20000;
INSERT INTO orders SELECT seq, 1 + seq * 2654435761 % 100000, ELT(1 + seq % 4, 'new', 'paid', 'shipped', 'cancelled'),
  '2020-01-01' + INTERVAL (seq * 2654435761 % 157680000) SECOND FROM seq_1_to_220000;
INSERT INTO order_items SELECT 1 + seq DIV 3, 1 + seq * 2654435761 % 20000, 1 + seq % 9, (100 + seq * 2654435761 % 99900) / 100
  FROM seq_0_to_659999;
COMMIT;
