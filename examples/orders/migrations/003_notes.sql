-- As Rails would make it: with a polymorphic key, and no foreign key.
CREATE TABLE notes (
    id           INTEGER PRIMARY KEY,
    author_id    INTEGER NOT NULL,
    subject_type VARCHAR(20) NOT NULL,
    subject_id   INTEGER NOT NULL,
    body         TEXT NOT NULL
);
