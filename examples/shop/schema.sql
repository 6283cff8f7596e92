-- A small web shop. It loads unchanged in SQLite and PostgreSQL.

CREATE TABLE customers (
    id         INTEGER PRIMARY KEY,
    first_name VARCHAR(40) NOT NULL,
    last_name  VARCHAR(40) NOT NULL,
    email      VARCHAR(120) NOT NULL UNIQUE CHECK (email LIKE '%_@_%'),
    phone      VARCHAR(20),
    created_at TIMESTAMP NOT NULL,
    updated_at TIMESTAMP NOT NULL,
    deleted_at TIMESTAMP
);

CREATE TABLE addresses (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    street      VARCHAR(80) NOT NULL,
    city        VARCHAR(60) NOT NULL,
    postal_code VARCHAR(10) NOT NULL,
    country     CHAR(2) NOT NULL,
    UNIQUE (customer_id, id)
);

CREATE TABLE categories (
    id        INTEGER PRIMARY KEY,
    parent_id INTEGER REFERENCES categories (id),
    name      VARCHAR(40) NOT NULL UNIQUE
);

CREATE TABLE products (
    id          INTEGER PRIMARY KEY,
    category_id INTEGER NOT NULL REFERENCES categories (id),
    sku         VARCHAR(12) NOT NULL UNIQUE,
    name        VARCHAR(80) NOT NULL,
    description TEXT,
    price       NUMERIC(8, 2) NOT NULL CHECK (price > 0),
    sale_price  NUMERIC(8, 2) CHECK (sale_price > 0),
    stock       INTEGER NOT NULL DEFAULT 0 CHECK (stock >= 0),
    CHECK (sale_price < price)
);

CREATE TABLE orders (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    address_id  INTEGER NOT NULL,
    status      VARCHAR(10) NOT NULL CHECK (status IN ('pending', 'paid', 'shipped', 'cancelled')),
    placed_at   TIMESTAMP NOT NULL,
    shipped_at  TIMESTAMP,
    -- An order goes to one of its own customer's addresses.
    FOREIGN KEY (customer_id, address_id) REFERENCES addresses (customer_id, id),
    CHECK ((status = 'shipped') = (shipped_at IS NOT NULL)),
    CHECK (shipped_at > placed_at)
);

CREATE TABLE order_items (
    order_id   INTEGER NOT NULL REFERENCES orders (id) ON DELETE CASCADE,
    product_id INTEGER NOT NULL REFERENCES products (id),
    quantity   INTEGER NOT NULL CHECK (quantity BETWEEN 1 AND 20),
    unit_price NUMERIC(8, 2) NOT NULL CHECK (unit_price > 0),
    PRIMARY KEY (order_id, product_id)
);

CREATE TABLE reviews (
    id          INTEGER PRIMARY KEY,
    product_id  INTEGER NOT NULL REFERENCES products (id),
    customer_id INTEGER NOT NULL REFERENCES customers (id),
    rating      INTEGER NOT NULL CHECK (rating BETWEEN 1 AND 5),
    body        TEXT,
    created_at  TIMESTAMP NOT NULL,
    UNIQUE (product_id, customer_id)
);
