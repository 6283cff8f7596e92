CREATE TABLE bookings (
  id           INTEGER PRIMARY KEY,
  code         TEXT NOT NULL CHECK (code GLOB '[A-Z][A-Z]-[0-9][0-9][0-9][0-9]'),
  status       TEXT NOT NULL CHECK (status IN ('held', 'paid', 'cancelled')),
  adults       INTEGER NOT NULL CHECK (adults BETWEEN 1 AND 6),
  children     INTEGER NOT NULL CHECK (children >= 0),
  arrives_on   DATE NOT NULL,
  leaves_on    DATE NOT NULL CHECK (leaves_on > arrives_on),
  price        NUMERIC(8,2) NOT NULL CHECK (price > 0),
  discount     NUMERIC(8,2) NOT NULL CHECK (discount >= 0 AND discount <= price),
  paid_at      TIMESTAMP,
  cancelled_at TIMESTAMP,
  CHECK (adults + children <= 8),
  CHECK ((status = 'paid') = (paid_at IS NOT NULL)),
  CHECK (status <> 'cancelled' OR cancelled_at IS NOT NULL)
);
