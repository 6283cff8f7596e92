CREATE TABLE customer (
    id     TEXT PRIMARY KEY,
    area   INTEGER NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('active', 'suspended'))
);
CREATE TABLE feature (
    name  TEXT PRIMARY KEY,
    price INTEGER NOT NULL CHECK (price > 0)
);
CREATE TABLE availability (
    feature TEXT NOT NULL REFERENCES feature (name),
    area    INTEGER NOT NULL,
    PRIMARY KEY (feature, area)
);
CREATE TABLE incompatible (
    feature TEXT NOT NULL REFERENCES feature (name),
    other   TEXT NOT NULL REFERENCES feature (name),
    PRIMARY KEY (feature, other)
);
CREATE TABLE subscription (
    customer TEXT NOT NULL REFERENCES customer (id),
    feature  TEXT NOT NULL REFERENCES feature (name),
    PRIMARY KEY (customer, feature)
);
CREATE TABLE billing (
    customer TEXT PRIMARY KEY REFERENCES customer (id),
    plan     TEXT NOT NULL,
    monthly  INTEGER NOT NULL
);
