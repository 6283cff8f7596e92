/* A session's settings, and statements and queries within it. */
#include "db/postgres/postgres.h"
#include "db/postgres/types.h"
#include "sql/lexer.h"

static const char *const settings[] = {
    "client_encoding = 'UTF8'",
    "standard_conforming_strings = on",
    "client_min_messages = warning",
    "TimeZone = 'UTC'",
    "DateStyle = 'ISO, YMD'",
    "IntervalStyle = postgres",
    "lc_monetary = 'C'",
    "extra_float_digits = 3",
    "bytea_output = hex",
    "xmloption = content",
    "quote_all_identifiers = off",
    "statement_timeout = 0",
    "idle_in_transaction_session_timeout = 0",
    "jit = off",
};

/* Returns a call that sets the search path. The caller frees it. */
static char *append_plain_settings(GString *out, bool local, const char *first_schema)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(out, "SET %s%s;\n", local ? "LOCAL " : "", settings[i]);
    /* Triggers often rely on a search path that only the application sets, so every schema comes last. */
    g_autofree char *first = pg_literal(first_schema);
    return g_strdup_printf(
        "pg_catalog.set_config('search_path', pg_catalog.concat_ws(', ', quote_ident(%s),\n"
        "  nullif(current_setting('search_path'), ''),\n"
        "  (SELECT string_agg(quote_ident(nspname), ', ' ORDER BY nspname <> 'public', nspname)\n"
        "   FROM pg_catalog.pg_namespace n WHERE " PG_IS_USER_SCHEMA ")), %s)",
        first, local ? "true" : "false");
}

void pg_append_settings(GString *out, bool local, const char *first_schema)
{
    g_autofree char *call = append_plain_settings(out, local, first_schema);
    g_autofree char *body = g_strdup_printf("BEGIN PERFORM %s; END", call);
    g_autofree char *block = first_schema ? pg_literal(body) : g_strdup_printf("$dbassay$%s$dbassay$", body);
    g_string_append_printf(out, "DO %s;\n", block);
}

bool pg_reset_session(PgDb *db, GError **error)
{
    return pg_runf(db->link, error, "RESET ALL; %s", db->defaults->str);
}

bool pg_configure_session(PgDb *db, GError **error)
{
    g_autoptr(GString) sql = g_string_new(db->read_only ? "SET default_transaction_read_only = on;" : "");
    /* Loading PL/pgSQL would be much of a short session's work. */
    g_autofree char *call = append_plain_settings(sql, false, db->first_schema);
    g_string_append_printf(sql, "SELECT %s", call);
    return pg_run(db->link, sql->str, error);
}

static bool controls_transaction(const char *sql)
{
    static const char *const verbs[] = {"savepoint", "release", "rollback", "commit", "end", "abort"};
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, sql, strlen(sql));
    bool first = true;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END; first = sql_token_is(token, ";"))
        for (size_t i = 0; first && i < G_N_ELEMENTS(verbs); i++)
            if (sql_token_is(token, verbs[i]))
                return true;
    return false;
}

/* Within a transaction a statement runs under a savepoint, and *guarded says so. */
static bool start_statement(PGconn *link, const char *sql, bool *guarded, GError **error)
{
    *guarded = PQtransactionStatus(link) == PQTRANS_INTRANS && !controls_transaction(sql);
    return !*guarded || pg_run(link, "SAVEPOINT dbassay_statement", error);
}

static bool end_statement(PGconn *link, bool guarded, bool done, GError **error)
{
    if (guarded && !done)
        pg_run(link, "ROLLBACK TO dbassay_statement; RELEASE dbassay_statement", NULL);
    return done && (!guarded || pg_run(link, "RELEASE dbassay_statement", error));
}

bool pg_execute(Db *db, const char *sql, GError **error)
{
    PGconn *link = ((PgDb *)db)->link;
    bool guarded;
    return start_statement(link, sql, &guarded, error) &&
           end_statement(link, guarded, pg_run(link, sql, error), error);
}

typedef struct {
    DbCursor base;
    PGconn *link;
    PGresult *result;
    bool guarded;
    GError *error;
    Arena arena;
} Cursor;

static bool fetch_row(Cursor *cursor)
{
    for (PQclear(cursor->result); (cursor->result = PQgetResult(cursor->link)); PQclear(cursor->result)) {
        if (PQresultStatus(cursor->result) == PGRES_SINGLE_TUPLE)
            return true;
        if (PQresultStatus(cursor->result) == PGRES_COPY_IN)
            PQputCopyEnd(cursor->link, "there is no data to copy");
        for (char *line;
             PQresultStatus(cursor->result) == PGRES_COPY_OUT && PQgetCopyData(cursor->link, &line, 0) > 0;)
            PQfreemem(line);
        if (!cursor->error)
            pg_check(cursor->link, cursor->result, &cursor->error);
    }
    return false;
}

static bool next_row(DbCursor *base)
{
    Cursor *cursor = (Cursor *)base;
    if (!fetch_row(cursor))
        return false;
    const PGresult *result = cursor->result;
    int count = PQnfields(result);
    arena_reset(&cursor->arena);
    SqlValue *row = arena_new(&cursor->arena, SqlValue, count);
    for (int i = 0; i < count; i++)
        if (!PQgetisnull(result, 0, i))
            row[i] = pg_parse_value(PQftype(result, i), PQgetvalue(result, 0, i),
                                    (size_t)PQgetlength(result, 0, i), &cursor->arena);
    base->row = row;
    base->count = (size_t)count;
    return true;
}

static const char *column_name(DbCursor *cursor, size_t column)
{
    return PQfname(((Cursor *)cursor)->result, (int)column);
}

static bool close_cursor(DbCursor *base, GError **error)
{
    g_autofree Cursor *cursor = (Cursor *)base;
    while (fetch_row(cursor))
        continue;
    arena_clear(&cursor->arena);
    return end_statement(cursor->link, cursor->guarded, error_pass(error, cursor->error), error);
}

DbCursor *pg_open_cursor(Db *db, const char *sql, GError **error)
{
    PGconn *link = ((PgDb *)db)->link;
    bool guarded;
    if (!start_statement(link, sql, &guarded, error))
        return NULL;
    if (!PQsendQuery(link, sql)) {
        pg_check(link, NULL, error);
        return NULL;
    }
    PQsetSingleRowMode(link);
    Cursor *cursor = g_new(Cursor, 1);
    *cursor =
        (Cursor){{.next = next_row, .close = close_cursor, .name = column_name}, link, .guarded = guarded};
    return &cursor->base;
}
