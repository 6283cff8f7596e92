/* NOT NULL, and MariaDB's CHECK of a column, change only by restating the column. */
#include "db/mysql/connection.h"

/* Where `word` stands outside any parentheses, before `next`; or NULL. */
static const char *find_phrase(SqlDialect dialect, const char *text, const char *word, const char *next)
{
    SqlLexer lexer = sql_lexer(dialect, text, strlen(text));
    int depth = 0;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        if (!depth && sql_token_is(token, word) && sql_token_is(sql_peek(&lexer), next))
            return token.start;
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
    }
    return NULL;
}

/* Its line of SHOW CREATE TABLE, or an empty text if there is no such column. */
static char *column_definition(MyDb *db, const DbTable *table, const char *name, Arena *arena, GError **error)
{
    g_autoptr(MYSQL_RES) result = mydb_select(db, error, "SHOW CREATE TABLE %s", table->sql_name);
    if (!result)
        return NULL;
    const char *line =
        strstr(mysql_fetch_row(result)[1], arena_printf(arena, "\n  %s ", mydb_name(arena, name)));
    size_t length = line ? strcspn(++line, "\n") : 0;
    return arena_strndup(arena, line ? line : "", length - (length && line[length - 1] == ','));
}

static const char *with_null_switched(SqlDialect dialect, const char *line, Arena *arena)
{
    const char *at = find_phrase(dialect, line, "not", "null");
    if (at)
        return arena_printf(arena, "%.*s%s", (int)(at - line), line, at + strlen("NOT "));
    if ((at = find_phrase(dialect, line, "default", "null")))
        return arena_printf(arena, "%.*sNOT NULL%s", (int)(at - line), line, at + strlen("DEFAULT NULL"));
    at = find_phrase(dialect, line, "check", "(");
    return arena_printf(arena, "%.*s NOT NULL %s", (int)(at ? (size_t)(at - line) : strlen(line)), line,
                        at ? at : "");
}

static void drop_key(GString *out, SqlDialect dialect, const DbTable *table, const DbKey *key, Arena *arena)
{
    g_string_append_printf(out, "DROP INDEX %s", mydb_name(arena, key->name));
    /* A foreign key, or AUTO_INCREMENT, needs some index. */
    DbColumnList columns = db_plain_key(table, key, arena);
    if (!columns.count)
        return;
    db_append_columns(g_string_append(out, ", ADD INDEX dbassay_plain ("), dialect, table, &columns);
    g_string_append_c(out, ')');
}

bool mydb_alter(Db *base, const DbAlteration *alteration, GString *out, GError **error)
{
    const DbTable *table = alteration->table;
    const DbCheck *check = alteration->check;
    if (alteration->kind == DB_UNIQUE && !alteration->key)
        return true;
    g_auto(Arena) arena = {0};
    const char *column = alteration->column ? alteration->column->name : check ? check->name : NULL;
    const char *line = column ? column_definition((MyDb *)base, table, column, &arena, error) : "";
    if (!line)
        return false;
    const char *own_check = find_phrase(base->dialect, line, "check", "(");
    g_string_printf(out, "ALTER TABLE %s ", table->sql_name);
    if (alteration->column)
        g_string_append_printf(out, "MODIFY %s", with_null_switched(base->dialect, line, &arena));
    else if (check && own_check)
        g_string_append_printf(out, "MODIFY %.*s", (int)(own_check - line), line);
    else if (check)
        g_string_append_printf(out, "DROP CONSTRAINT %s", mydb_name(&arena, check->name));
    else if (alteration->key)
        drop_key(out, base->dialect, table, alteration->key, &arena);
    else
        g_string_append_printf(out, "DROP FOREIGN KEY %s", mydb_name(&arena, alteration->reference->name));
    if (alteration->new_check)
        g_string_append_printf(out, ", ADD CONSTRAINT dbassay_mutant CHECK (%s)", alteration->new_check);
    g_string_append_c(out, ';');
    return true;
}
