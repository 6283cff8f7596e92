#include "db/expect.h"

#include "base/runtime.h"
#include "db/mysql/connection.h"
#include "db/postgres/postgres.h"
#include "sql/format.h"

static const struct {
    const char *postgres, *mysql;
} refusals[] = {
    [DB_NOT_NULL] = {"23502", "1048"},
    [DB_CHECK] = {"23514", "3819, 4025"},
    [DB_UNIQUE] = {"23505", "1062"},
    [DB_EXCLUSION] = {"23P01", "NULL"},
    [DB_FOREIGN_KEY] = {"23503", "1216, 1452"},
};

void db_expect_head(GString *out, SqlDialect dialect)
{
    if (dialect == SQL_SQLITE) {
        g_string_append(out,
                        ".bail on\nPRAGMA foreign_keys = OFF; -- foreign_key_check tests them\nBEGIN;\n");
    } else if (dialect == SQL_POSTGRES) {
        g_string_append(out, "\\set ON_ERROR_STOP on\n\\set QUIET on\nBEGIN;\n");
        FROM_MODULE("postgres", pg_append_settings)(out, true, NULL);
    } else {
        g_string_append(out, MYDB_SCRIPT_HEAD "SET autocommit = 0;\n");
    }
}

void db_expect_tail(GString *out)
{
    g_string_append(out, "\nROLLBACK;\n");
}

const char *db_expect_helpers(SqlDialect dialect)
{
    if (dialect != SQL_POSTGRES)
        return "";
    return "SET CONSTRAINTS ALL IMMEDIATE;\n"
           "CREATE PROCEDURE pg_temp.expect_refusal(state text, complaint text, statement text)\n"
           "LANGUAGE plpgsql AS $$\n"
           "BEGIN\n"
           "  BEGIN\n"
           "    EXECUTE statement;\n"
           "  EXCEPTION WHEN integrity_constraint_violation THEN\n"
           "    IF SQLSTATE = state THEN RETURN; END IF;\n"
           "    RAISE;\n"
           "  END;\n"
           "  RAISE EXCEPTION '%', complaint;\n"
           "END $$;\n";
}

/* PostgreSQL checks foreign keys when a statement ends, so a cycle's inserts can be parts of one. */
static void append_joined(GString *out, const char *statements)
{
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, statements, strlen(statements));
    const char *start = statements;
    int count = 0;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        if (!sql_token_is(token, ";") || g_str_equal(token.start, ";\n"))
            continue;
        g_string_append_printf(out, "%s dbassay_%d AS (%.*s)", count ? "," : "WITH", count,
                               (int)(token.start - start), start);
        start = token.start + 1;
        count++;
    }
    g_string_append(out, start);
}

void db_expect_setup(GString *out, SqlDialect dialect, const char *statements, bool at_once)
{
    if (!*statements)
        return;
    if (dialect == SQL_SQLITE)
        g_string_append(out, statements);
    else if (dialect != SQL_POSTGRES)
        g_string_append_printf(out, "SET foreign_key_checks = 0;\n%sSET foreign_key_checks = 1;\n",
                               statements);
    else if (at_once)
        append_joined(out, statements);
    else
        g_string_append_printf(out, "SET CONSTRAINTS ALL DEFERRED;\n%sSET CONSTRAINTS ALL IMMEDIATE;\n",
                               statements);
}

static void append_text(GString *out, SqlDialect dialect, const char *text)
{
    SqlValue value = sql_text(text);
    sql_append_literal(out, dialect, &value);
}

static void expect_in_postgres(GString *out, DbConstraintKind kind, const char *insert, const char *complaint)
{
    g_autoptr(GString) tag = g_string_new("$row$");
    while (strstr(insert, tag->str))
        g_string_insert_c(tag, 1, '_');
    g_string_append_printf(out, "CALL pg_temp.expect_refusal('%s', ", refusals[kind].postgres);
    append_text(out, SQL_POSTGRES, complaint);
    g_string_append_printf(out, ", %s\n%s%s);\n", tag->str, insert, tag->str);
}

/* Plain SQL can neither catch nor raise an error here. So IGNORE turns the refusal into something to read,
 * and the complaint is given where it is no valid argument, which makes the engine quote it in an error. */
static void expect_in_sqlite(GString *out, const DbTable *table, DbConstraintKind kind, const char *into,
                             const char *complaint)
{
    g_string_append_printf(out, "INSERT OR %s %sSELECT json_extract('0', ",
                           kind == DB_FOREIGN_KEY ? "ABORT" : "IGNORE", into);
    append_text(out, SQL_SQLITE, complaint);
    if (kind != DB_FOREIGN_KEY) {
        g_string_append(out, ") WHERE changes() > 0;\n");
        return;
    }
    g_string_append(out, ") WHERE NOT EXISTS\n  (SELECT 1 FROM pragma_foreign_key_check(");
    append_text(out, SQL_SQLITE, table->name);
    g_string_append(out, ") WHERE rowid IS NULL OR rowid = last_insert_rowid());\n");
}

static void expect_in_mysql(GString *out, DbConstraintKind kind, const char *into, const char *complaint)
{
    g_string_append_printf(out,
                           "SET @refusal = 0;\nINSERT IGNORE %s"
                           "GET DIAGNOSTICS CONDITION 1 @refusal = MYSQL_ERRNO;\n"
                           "SET sql_warnings = IF(@refusal IN (%s), 'OFF', ",
                           into, refusals[kind].mysql);
    append_text(out, SQL_MYSQL, complaint);
    g_string_append(out, ");\n");
}

/* Its IGNORE does not cover a CHECK on a single row, but it has handlers outside of procedures. */
static void expect_in_mariadb(GString *out, DbConstraintKind kind, const char *insert, const char *complaint)
{
    g_autofree char *block = g_strdup_printf("BEGIN NOT ATOMIC DECLARE EXIT HANDLER FOR %s BEGIN END; %s "
                                             "SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = @complaint; END",
                                             refusals[kind].mysql, insert);
    g_string_append(out, "SET @complaint = LEFT(");
    append_text(out, SQL_MARIADB, complaint);
    g_string_append(out, ", 500);\nEXECUTE IMMEDIATE ");
    append_text(out, SQL_MARIADB, block);
    g_string_append(out, ";\n");
}

void db_expect_refusal(GString *out, SqlDialect dialect, const DbTable *table, DbConstraintKind kind,
                       const char *insert, const char *complaint)
{
    if (dialect == SQL_POSTGRES) {
        expect_in_postgres(out, kind, insert, complaint);
        return;
    }
    const char *into = strstr(insert, "INTO ");
    g_string_append(out, "SAVEPOINT dbassay_row;\n");
    if (dialect == SQL_SQLITE)
        expect_in_sqlite(out, table, kind, into, complaint);
    else if (dialect == SQL_MARIADB)
        expect_in_mariadb(out, kind, insert, complaint);
    else
        expect_in_mysql(out, kind, into, complaint);
    g_string_append(out, "ROLLBACK TO dbassay_row; RELEASE SAVEPOINT dbassay_row;\n");
}
