/* Each dialect's infix and postfix operators. */
#pragma once

#include "sql/parse/parser.h"

typedef struct {
    const char *spellings; /* as for sql_token_in */
    Level levels[3];       /* in SQLite, PostgreSQL and MySQL; LEVEL_NONE where it is no such operator */
    SqlExprKind kind;
    SqlOp op;
    SqlMatch match;
    bool negated;
} Operator;

/* What `token` means after an operand, or NULL. */
const Operator *operator_find(SqlDialect dialect, SqlToken token);

Level operator_level(SqlDialect dialect, const Operator *meaning);
