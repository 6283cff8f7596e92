/* Tables of functions and operators. The first row whose name, dialect and parameters fit is taken. */
#pragma once

#include "sql/eval/node.h"

typedef struct {
    const Node *node;
    const SqlValue *args;
    size_t count;
    int variant;
    Arena *scratch;
    int64_t now;
    SqlValue *result; /* starts as NULL */
} Call;

enum {
    LITE = 1 << SQL_SQLITE,
    PG = 1 << SQL_POSTGRES,
    MY = 1 << SQL_MARIADB | 1 << SQL_MYSQL,
    EVERY = LITE | PG | MY,
    TAKES_NULL = 1 << 4, /* otherwise a NULL argument gives NULL without a call */
    READS_CLOCK = 1 << 5,
    ROUNDS = 1 << 6,
};

/* A signature is a letter for each parameter, a colon, and a letter for the result. Parameters after | may be
 * left out, and one before * repeats. Arguments are converted to their parameters' types.
 *   t text        p text as printed   b bytes   j any JSON   J jsonb   T text[]   B boolean   x anything
 *   i integer     n numeric           f float8  F float8, but not from PostgreSQL's numeric
 *   N numbers, made alike             I integers, made alike           M anything, made alike
 *   d date        s any timestamp     S timestamp only   z timestamptz   c time   v interval
 *   a array       r range             A like that array or range         e like its elements
 *   u a unit of time
 *
 * For results there are also 0 and 1, the type of that argument; U, MySQL's unsigned; and R, a range of the
 * TypeId in `variant`. */
typedef struct {
    const char *names; /* with spaces between them */
    uint64_t flags;
    const char *signature;
    SqlEvalStatus (*apply)(const Call *call);
    int variant;
} Function;

/* Each ends with a row of zeros. */
extern const Function eval_arithmetic_functions[], eval_number_functions[], eval_text_functions[],
    eval_time_functions[], eval_sqlite_time_functions[], eval_array_functions[], eval_range_functions[],
    eval_json_functions[], eval_logic_functions[], eval_digest_functions[];

/* The number of a unit of time, or -1. */
int eval_time_unit(const SqlValue *name);

static inline SqlEvalStatus give(const Call *call, SqlValue value)
{
    *call->result = value;
    return SQL_EVAL_OK;
}

static inline SqlEvalStatus give_boolean(const Call *call, bool truth)
{
    return give(call, eval_boolean(call->node, truth));
}

static inline SqlEvalStatus give_text(const Call *call, const char *start, const char *end)
{
    return give(call, sql_bytes(SQL_TEXT, start, (size_t)(end - start)));
}

/* Text that was written into room from arena_reserve. */
static inline SqlEvalStatus give_written(const Call *call, const char *start, char *end)
{
    arena_commit(call->scratch, end);
    return give_text(call, start, end);
}

static inline SqlEvalStatus give_first(const Call *call)
{
    return give(call, call->args[0]);
}
