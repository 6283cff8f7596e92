/* Makes a statement that was written for one server and database fit another. */
#pragma once

#include "db/mysql/connection.h"
#include "sql/lexer.h"

typedef struct {
    SqlDialect dialect; /* of the server that is to run it */
    unsigned long version;
    GPtrArray *collations; /* the names that it knows */
    GPtrArray *databases;  /* names that mean "this database" */
} MyRewrite;

/* Its lists live in `arena`. */
bool mydb_rewrite_init(MyRewrite *rewrite, MyDb *server, Arena *arena, GError **error);

typedef struct {
    const char *text; /* its versioned comments are opened or dropped, as the server would */
    SqlToken *tokens;
    size_t count;
} MyStatement;

MyStatement mydb_statement(const MyRewrite *rewrite, const char *text, size_t length, Arena *arena);

/* An end token for any index outside the statement, so also for 0 - 1. */
static inline SqlToken mydb_token(const MyStatement *statement, size_t index)
{
    return index < statement->count ? statement->tokens[index] : (SqlToken){SQL_TOKEN_END, "", 0};
}

/* Whether the token at `index` is one of the space-separated `choices`. */
static inline bool mydb_token_in(const MyStatement *statement, size_t index, const char *choices)
{
    return sql_token_in(mydb_token(statement, index), choices);
}

/* The name that the token at `index` may be, or NULL. */
char *mydb_token_name(const MyStatement *statement, size_t index, Arena *arena);

/* The text from the token at `from` on, without DEFINER clauses and the database's name, and with the nearest
 * collation in place of one that the server lacks. */
char *mydb_rewrite(const MyRewrite *rewrite, const MyStatement *statement, size_t from, Arena *arena);

static inline bool mydb_list_has(GPtrArray *names, const char *name)
{
    return name && g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL);
}
