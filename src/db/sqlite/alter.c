/* SQLite cannot alter a constraint, so the table is made again from its edited text. */
#include "db/sqlite/connection.h"
#include "db/sqlite/definition.h"
#include "sql/format.h"

static bool names_columns(const WrittenConstraint *written, const DbTable *table, const DbColumnList *columns)
{
    if (!written->columns->len)
        return columns->count == 1 && (size_t)columns->at[0] == written->item;
    FOR_EACH(const char, name, written->columns)
        if (name_at >= columns->count ||
            g_ascii_strcasecmp(name, table->columns[columns->at[name_at]].name) != 0)
            return false;
    return written->columns->len == columns->count;
}

static bool is_meant(const WrittenConstraint *written, const DbAlteration *alteration, Arena *arena)
{
    const DbKey *key = alteration->key;
    if (written->kind != alteration->kind)
        return false;
    if (alteration->column)
        return written->item == (size_t)alteration->column->index;
    if (alteration->check)
        return g_str_equal(written->text, alteration->check->text);
    if (alteration->reference)
        return names_columns(written, alteration->table, &alteration->reference->columns) &&
               g_ascii_strcasecmp(written->text, alteration->reference->parent_name) == 0;
    if (!key)
        return false;
    DbColumnList columns = db_key_columns(key, arena);
    return names_columns(written, alteration->table, &columns);
}

/* NULL if the constraint is not there. */
static const char *edited_text(const char *sql, const DbAlteration *alteration, Arena *arena)
{
    WrittenTable table = sqlite_list_constraints(sql, arena);
    if (alteration->column && !alteration->column->not_null) {
        const char *end = table.item_ends->pdata[alteration->column->index];
        return arena_printf(arena, "%.*s NOT NULL%s", (int)(end - sql), sql, end);
    }
    const char *end = table.item_ends->pdata[table.item_ends->len - 1], *copied = sql;
    g_autoptr(GString) text = g_string_new(NULL);
    FOR_EACH(const WrittenConstraint, written, table.constraints) {
        /* SQLite merges like keys, and so each of them must go. */
        if (!is_meant(written, alteration, arena) ||
            (copied != sql && (alteration->check || alteration->reference)))
            continue;
        /* A name alone is a valid constraint anywhere, so no comma needs mending. */
        g_string_append(g_string_append_len(text, copied, written->start - copied), " CONSTRAINT dbassay ");
        copied = written->end;
    }
    if (copied == sql)
        return NULL;
    g_string_append_len(text, copied, end - copied);
    if (alteration->new_check)
        g_string_append_printf(text, ", CHECK (%s)", alteration->new_check);
    SqlLexer options = sql_lexer(SQL_SQLITE, end, strlen(end));
    bool is_strict = false;
    for (SqlToken token; (token = sql_lex(&options)).kind != SQL_TOKEN_END;)
        is_strict |= sql_token_is(token, "strict");
    /* WITHOUT ROWID needs the primary key. */
    bool keeps_options = !alteration->key || !alteration->key->primary;
    return arena_printf(arena, "%s%s", text->str, keeps_options ? end : is_strict ? ") STRICT" : ")");
}

static bool append_value(sqlite3_stmt *row, void *out, G_GNUC_UNUSED GError **error)
{
    g_string_append(out, sqlite_text(row, 0));
    return true;
}

bool sqlite_alter(Db *db, const DbAlteration *alteration, GString *out, GError **error)
{
    Sqlite *sqlite = (Sqlite *)db;
    const DbTable *table = alteration->table;
    g_auto(Arena) arena = {0};
    g_autoptr(GString) sql = g_string_new(NULL), columns = g_string_new(NULL), rest = g_string_new(NULL);
    if (alteration->kind == DB_UNIQUE && !alteration->key)
        return true;
    if (alteration->key &&
        !sqlite_each_row(sqlite,
                         "SELECT printf('DROP INDEX \"%w\";', name) FROM main.sqlite_schema"
                         " WHERE type = 'index' AND name = ?1",
                         alteration->key->name, append_value, out, error))
        return false;
    if (out->len)
        return true;
    int64_t has_counters = 0;
    if (!sqlite_each_row(sqlite, "SELECT sql FROM main.sqlite_schema WHERE type = 'table' AND name = ?1",
                         table->name, append_value, sql, error) ||
        !sqlite_each_row(
            sqlite,
            "SELECT sql || char(10) || ';' FROM main.sqlite_schema WHERE type IN ('index', 'trigger')"
            " AND tbl_name = ?1 COLLATE NOCASE AND sql NOT NULL ORDER BY rowid",
            table->name, append_value, rest, error) ||
        !db_query_integer(db, "SELECT 1 FROM main.sqlite_schema WHERE name = 'sqlite_sequence'",
                          &has_counters, error) ||
        (has_counters &&
         !sqlite_each_row(
             sqlite,
             "SELECT printf('DELETE FROM sqlite_sequence WHERE name = %Q; INSERT INTO sqlite_sequence"
             " VALUES (%Q, %d);', name, name, seq) FROM sqlite_sequence WHERE name = ?1",
             table->name, append_value, rest, error)))
        return false;
    const char *text = sql->len ? edited_text(sql->str, alteration, &arena) : NULL;
    if (!text)
        return error_set(error, ERROR_REJECTED, "the definition of %s does not spell it out", table->label);
    /* Row ids that no column holds must stay too. */
    const DbKey *primary = db_table_primary_key(table);
    bool keeps_ids =
        (!primary || !table->columns[primary->parts[0].column].serial) &&
        !db_table_find(table, "_rowid_", NULL) &&
        db_execute(db, arena_printf(&arena, "SELECT _rowid_ FROM %s LIMIT 0", table->sql_name), NULL);
    g_string_append(columns, keeps_ids ? "_rowid_" : "");
    for (size_t i = 0; i < table->column_count; i++)
        if (!table->columns[i].generated_text)
            sql_append_name(g_string_append(columns, columns->len ? ", " : ""), SQL_SQLITE,
                            table->columns[i].name);
    sqlite_switch(sqlite, SQLITE_DBCONFIG_ENABLE_FKEY, false);
    g_string_printf(out,
                    "BEGIN; CREATE TEMP TABLE dbassay_rows AS SELECT %s FROM %s; DROP TABLE %s; %s\n;"
                    "INSERT OR ABORT INTO %s (%s) SELECT * FROM temp.dbassay_rows; DROP TABLE "
                    "temp.dbassay_rows; %s COMMIT;",
                    columns->str, table->sql_name, table->sql_name, text, table->sql_name, columns->str,
                    rest->str);
    return true;
}
