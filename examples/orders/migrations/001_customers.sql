CREATE TABLE countries (
    code CHAR(2) PRIMARY KEY,
    name VARCHAR(60) NOT NULL
);
INSERT INTO countries VALUES ('DE', 'Germany'), ('IN', 'India'), ('US', 'United States');

CREATE TABLE customers (
    id      INTEGER PRIMARY KEY,
    email   VARCHAR(120) NOT NULL UNIQUE,
    role    VARCHAR(10) NOT NULL,
    age     INTEGER CHECK (age BETWEEN 13 AND 120),
    city    VARCHAR(60),
    country CHAR(2) NOT NULL REFERENCES countries (code)
);
