CREATE TABLE members (
    id    integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name  text NOT NULL,
    email text NOT NULL UNIQUE,
    fines numeric(6, 2) NOT NULL DEFAULT 0 CHECK (fines >= 0)
);
CREATE TABLE books (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    title    text NOT NULL,
    on_shelf integer NOT NULL CHECK (on_shelf >= 0)
);
CREATE TABLE loans (
    member_id  integer NOT NULL REFERENCES members,
    book_id    integer NOT NULL REFERENCES books,
    due_on     date NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (member_id, book_id)
);
