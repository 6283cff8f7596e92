/* The tables that SQL may reach through views, routines, triggers and foreign keys. It reads only names, and
 * in doubt takes more. Names are in lower case, and without their schema. */
#pragma once

#include "sql/lexer.h"
#include "store/mentions.h"

/* The ways that a run's schemas offer. Everything lives in the arena. */
typedef struct {
    Arena *arena;
    SqlDialect dialect;
    GHashTable *ways;
} Reacher;

/* Sets of names. */
typedef struct {
    GHashTable *named; /* in the text itself */
    GHashTable
        *hidden; /* in the views, routines and triggers behind it; and the tables that it cascades to */
    GHashTable *written; /* by any of those */
    GHashTable *checked; /* by the foreign keys of the written */
    bool has_star;
    bool is_opaque; /* it may reach anything */
} Reach;

Reacher reacher_new(SqlDialect dialect, const GPtrArray *mentions, Arena *arena);
Reach reach_of(Reacher *reacher, const char *sql, size_t length);

/* The last part of a dotted name. */
const char *reach_fold(Reacher *reacher, const char *name);

/* Reads one, after any IF NOT EXISTS or ONLY. It is "" if something else comes. */
const char *reach_read_name(Reacher *reacher, SqlLexer *lexer);

/* Skips any of the words, and tells whether there were some. */
bool reach_skip(SqlLexer *lexer, const char *words);
