CREATE TABLE articles (
  id      INTEGER PRIMARY KEY,
  title   VARCHAR(120) NOT NULL,
  slug    VARCHAR(140) NOT NULL UNIQUE,
  author  TEXT NOT NULL,
  url     TEXT,
  summary TEXT,
  body    TEXT NOT NULL
);
