/* The SQL that a run issued: one statement for each shape. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *table, *column; /* the table's label. A NULL column stands for rows alone, as in count(*) */
    bool writes;
} StoreColumnUse;

/* A requirement of kind "sql". */
typedef struct {
    uint32_t requirement;
    const char *kind;
    int weight;
} StoreRule;

/* Lists may be NULL when adding, and are not when reading. */
typedef struct {
    uint32_t id;
    const char *key, *kind; /* the shape's, as rules/shape.h names them */
    const char *normal;     /* on one line, with ? for values */
    const char *text;       /* of a query or a write, the first that was seen; else the normal one */
    GPtrArray *parameters;  /* SqlValue, of that execution, by number; long ones are cut */
    const char *file;       /* where its text is in the sources, or NULL */
    int line;
    bool scored;          /* a query or a write that was parsed, and is not ignored */
    const char *unparsed; /* the parser's message, or NULL */
    GPtrArray *tests;     /* ids, as GUINT_TO_POINTER, ascending */
    GPtrArray *columns;   /* StoreColumnUse */
    GPtrArray *rules;     /* StoreRule */
    int unmeasured;       /* its rules that are left out, as the engine could not be asked */
} StoreStatement;

/* For a key that is there already, it adds the tests, columns and rules. Returns the id. */
uint32_t store_add_statement(Store *store, const StoreStatement *statement);

/* StoreStatement, by id; empty if none were recorded. */
GPtrArray *store_statements(Store *store, Arena *arena);
