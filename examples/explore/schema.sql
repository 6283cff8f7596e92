-- For SQLite and PostgreSQL.
CREATE TABLE member (
    id INTEGER PRIMARY KEY,
    card TEXT NOT NULL UNIQUE,
    town TEXT NOT NULL,
    tier INTEGER NOT NULL CHECK (tier BETWEEN 0 AND 3),
    pin TEXT,
    balance INTEGER NOT NULL CHECK (balance >= 0),
    daily_limit INTEGER NOT NULL
);
CREATE TABLE book (
    isbn TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    shelf INTEGER NOT NULL,
    copies INTEGER NOT NULL,
    price DOUBLE PRECISION NOT NULL
);
CREATE TABLE loan (
    id INTEGER PRIMARY KEY,
    member INTEGER NOT NULL REFERENCES member (id),
    isbn TEXT NOT NULL REFERENCES book (isbn),
    state TEXT NOT NULL,
    days INTEGER NOT NULL,
    fine DOUBLE PRECISION NOT NULL
);
CREATE TABLE hold (
    member INTEGER NOT NULL REFERENCES member (id),
    isbn TEXT NOT NULL REFERENCES book (isbn),
    PRIMARY KEY (member, isbn)
);
