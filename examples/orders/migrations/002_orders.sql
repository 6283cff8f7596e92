CREATE TABLE orders (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    code        VARCHAR(9) NOT NULL,
    currency    CHAR(3) NOT NULL,
    total       INTEGER NOT NULL CHECK (total >= 0),
    shipped_on  DATE
);
