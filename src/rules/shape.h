/* What all texts of one statement have in common, found by the lexer alone. */
#pragma once

#include "sql/lexer.h"

typedef enum {
    SHAPE_QUERY,
    SHAPE_WRITE,
    SHAPE_TRANSACTION,
    SHAPE_DDL,
    SHAPE_CATALOG, /* reads or writes the catalog, or a migration tool's table */
    SHAPE_OTHER,   /* also a SELECT without any FROM, and a text of several statements */
} ShapeClass;

enum { SHAPE_KEY_SIZE = 17 };

typedef struct {
    char key[SHAPE_KEY_SIZE]; /* 16 hex digits, the same in every run, whatever the letter case and spacing */
    ShapeClass kind;
    bool read_only;   /* a SELECT that stores nothing; it may still lock rows */
    bool is_volatile; /* running it twice may give another result, or do more: random(), nextval(), @n := */
} Shape;

/* Never fails. `normal`, unless NULL, is set to the text on one line, without comments, with ? for each
 * literal and parameter, and with the like elements of an IN list, an ARRAY or VALUES as one. */
Shape shape_of(SqlDialect dialect, const char *text, size_t length, GString *normal);

static inline bool shape_is_scored(const Shape *shape)
{
    return shape->kind == SHAPE_QUERY || shape->kind == SHAPE_WRITE;
}

const char *shape_class_name(ShapeClass kind); /* query, write, transaction, ddl, catalog, other */
