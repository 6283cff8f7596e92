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

void pg_append_settings(GString *out, bool local, const char *first_schema)
{
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(out, "SET %s%s;\n", local ? "LOCAL " : "", settings[i]);
    /* Triggers often rely on a search path that only the application sets, so every schema comes last. */
    g_autofree char *first = pg_literal(first_schema);
    g_autofree char *body = g_strdup_printf(
        "BEGIN PERFORM pg_catalog.set_config('search_path', pg_catalog.concat_ws(', ', quote_ident(%s),\n"
        "  nullif(current_setting('search_path'), ''),\n"
        "  (SELECT string_agg(quote_ident(nspname), ', ' ORDER BY nspname <> 'public', nspname)\n"
        "   FROM pg_catalog.pg_namespace n WHERE " PG_IS_USER_SCHEMA ")), %s); END",
        first, local ? "true" : "false");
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
    pg_append_settings(sql, false, db->first_schema);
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

typedef struct {
    DbRowCallback callback;
    void *data;
    Arena arena;
} RowReader;

static void deliver_row(RowReader *reader, const PGresult *result)
{
    int count = PQnfields(result);
    arena_reset(&reader->arena);
    SqlValue *row = arena_new(&reader->arena, SqlValue, count);
    for (int i = 0; i < count; i++)
        if (!PQgetisnull(result, 0, i))
            row[i] = pg_parse_value(PQftype(result, i), PQgetvalue(result, 0, i),
                                    (size_t)PQgetlength(result, 0, i), &reader->arena);
    reader->callback(row, (size_t)count, reader->data);
}

static bool stream(PGconn *link, const char *sql, RowReader *reader, GError **error)
{
    if (!reader->callback)
        return pg_run(link, sql, error);
    if (!PQsendQuery(link, sql))
        return pg_check(link, NULL, error);
    PQsetSingleRowMode(link);
    bool done = true;
    for (PGresult *result; (result = PQgetResult(link)); PQclear(result)) {
        done = done && pg_check(link, result, error);
        if (PQresultStatus(result) == PGRES_SINGLE_TUPLE)
            deliver_row(reader, result);
    }
    return done;
}

bool pg_query(Db *db, const char *sql, DbRowCallback callback, void *data, GError **error)
{
    PGconn *link = ((PgDb *)db)->link;
    bool guarded = PQtransactionStatus(link) == PQTRANS_INTRANS && !controls_transaction(sql);
    if (guarded && !pg_run(link, "SAVEPOINT dbassay_statement", error))
        return false;
    RowReader reader = {callback, data, {0}};
    bool done = stream(link, sql, &reader, error);
    arena_clear(&reader.arena);
    if (guarded && !done)
        pg_run(link, "ROLLBACK TO dbassay_statement; RELEASE dbassay_statement", NULL);
    return done && (!guarded || pg_run(link, "RELEASE dbassay_statement", error));
}

bool pg_execute(Db *db, const char *sql, GError **error)
{
    return pg_query(db, sql, NULL, NULL, error);
}
