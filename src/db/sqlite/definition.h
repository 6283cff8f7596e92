/* What the pragmas leave out, read from the CREATE statements that SQLite stores. SQLite has accepted that
 * text, so this only finds the parts and checks nothing. Results live in the arena. */
#pragma once

#include "db/expect.h"

typedef struct {
    const char *collation, *generated; /* or NULL */
} ColumnDefinition;

typedef struct {
    const char *name; /* or NULL */
    bool deferrable;
} ReferenceDefinition;

typedef struct {
    ColumnDefinition *columns;
    GPtrArray *checks;      /* DbCheck */
    GPtrArray *references;  /* ReferenceDefinition, as written */
    bool conflict_ignores;  /* it has ON CONFLICT IGNORE */
    bool conflict_destroys; /* it has ON CONFLICT REPLACE or ROLLBACK */
} TableDefinition;

TableDefinition sqlite_read_table(const char *sql, size_t column_count, Arena *arena);

/* A constraint within a table's text, without its name. */
typedef struct {
    DbConstraintKind kind;
    const char *start, *end;
    size_t item;        /* the number of the column, or table constraint, that it is part of */
    GPtrArray *columns; /* the names that it lists, if it is the table's */
    const char *text;   /* a CHECK's, or a foreign key's parent */
} WrittenConstraint;

typedef struct {
    GPtrArray *constraints;
    GPtrArray *item_ends; /* where the comma or parenthesis after each item is */
} WrittenTable;

WrittenTable sqlite_list_constraints(const char *sql, Arena *arena);

typedef struct {
    GPtrArray *parts;  /* the text of each, without COLLATE, ASC and DESC */
    const char *where; /* or NULL */
} IndexDefinition;

IndexDefinition sqlite_read_index(const char *sql, Arena *arena);

/* All but the name. The body runs from BEGIN to END. */
DbTrigger sqlite_read_trigger(const char *sql, Arena *arena);

/* The SELECT. */
const char *sqlite_read_view(const char *sql, Arena *arena);

/* A default as an expression, or NULL if it is NULL. Here SQLite takes a name for a string. */
const char *sqlite_read_default(const char *text, Arena *arena);

/* The statement that makes a temporary twin of a trigger. Where the original rolls back the whole
 * transaction, the twin only aborts the statement; `*softened` is then set. */
const char *sqlite_soften_trigger(const char *sql, bool *softened, Arena *arena);
