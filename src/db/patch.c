/* Unique keys stay in force, so a table's inserts wait in a file until its deletes are out, and a row whose
 * unique values change is deleted and inserted. Two rows can then swap such values. */
#include "db/patch.h"

#include "base/runtime.h"
#include "db/diff.h"
#include "db/mysql/connection.h"
#include "db/postgres/framing.h"
#include "db/postgres/postgres.h"
#include "db/sorter.h"
#include "db/sqlite/connection.h"
#include "db/statements.h"
#include "sql/format.h"
#include "sql/lexer.h"

#include <errno.h>

struct DbPatch {
    Arena arena;
    const DbSchema *schema;
    FILE *out, *inserts;
    GString *sql;
    bool switched; /* triggers are off */
    int failure;   /* errno */
    DbTarget insert, update;
    bool *pinned; /* by column: no UPDATE may change it */
};

static void flush_to(DbPatch *patch, FILE *file)
{
    if (!file || fwrite(patch->sql->str, 1, patch->sql->len, file) != patch->sql->len)
        patch->failure = patch->failure ? patch->failure : errno;
    g_string_truncate(patch->sql, 0);
}

static bool is_linked(const DbSchema *schema, const DbTable *table)
{
    FOR_EACH(const DbTable, child, schema->tables)
        FOR_EACH(const DbForeignKey, key, child->foreign_keys)
            if (child == table || key->parent == table)
                return true;
    return false;
}

static void append_start(DbPatch *patch, const DbTable *table)
{
    SqlDialect dialect = patch->schema->dialect;
    bool first = !patch->insert.table;
    if (first && dialect == SQL_POSTGRES)
        FROM_MODULE("postgres", pg_append_settings)(g_string_append(patch->sql, "BEGIN;\n"), true, NULL);
    else if (first)
        g_string_append(patch->sql, dialect == SQL_SQLITE ? "PRAGMA foreign_keys = OFF;\nBEGIN;\n"
                                                          : MYDB_SCRIPT_HEAD
                                        "SET foreign_key_checks = 0;\nSTART TRANSACTION;\n");
    if (patch->switched || sql_is_mysql_family(dialect))
        return;
    patch->switched = table->triggers->len || (dialect == SQL_POSTGRES && is_linked(patch->schema, table));
    if (patch->switched)
        g_string_append(patch->sql, dialect == SQL_SQLITE
                                        ? ".dbconfig enable_trigger off\n"
                                        : "SET LOCAL session_replication_role = replica;\n");
}

static void finish_table(DbPatch *patch)
{
    if (!patch->inserts)
        return;
    if (fseek(patch->inserts, 0, SEEK_SET) != 0)
        patch->failure = errno;
    char block[BUFSIZ];
    while (!feof(patch->inserts) && !ferror(patch->inserts)) {
        g_string_append_len(patch->sql, block, (gssize)fread(block, 1, sizeof block, patch->inserts));
        flush_to(patch, patch->out);
    }
    if (ferror(patch->inserts))
        patch->failure = EIO;
    (void)fclose(g_steal_pointer(&patch->inserts));
    if (patch->schema->dialect == SQL_POSTGRES)
        FROM_MODULE("postgres", pg_append_sequence_moves)(patch->sql, patch->insert.table);
}

static bool is_pinned(const DbTable *table, const DbColumn *column)
{
    FOR_EACH(const DbKey, key, table->keys)
        if (key->where_text || db_key_contains(key, -1) || db_key_contains(key, column->index))
            return true;
    return column->identity_always;
}

static void start_table(DbPatch *patch, const DbTable *table)
{
    finish_table(patch);
    append_start(patch, table);
    flush_to(patch, patch->out);
    size_t width = table->column_count;
    patch->insert = patch->update = (DbTarget){.table = table};
    patch->insert.columns.at = arena_new(&patch->arena, int, width);
    patch->update.columns.at = arena_new(&patch->arena, int, width);
    patch->update.key = db_key_columns(db_table_primary_key(table), &patch->arena);
    patch->pinned = arena_new(&patch->arena, bool, width);
    for (size_t i = 0; i < width; i++) {
        patch->pinned[i] = is_pinned(table, &table->columns[i]);
        if (!table->columns[i].generated_text)
            patch->insert.columns.at[patch->insert.columns.count++] = (int)i;
    }
}

/* If `exactly`, it tells apart what = does not: 'a' and 'A', 1.0 and 1.00, and types that have no =. */
static void append_match(GString *sql, SqlDialect dialect, const DbColumn *column, const SqlValue *value,
                         bool exactly)
{
    g_autoptr(GString) name = g_string_new(NULL), literal = g_string_new(NULL);
    sql_append_name(name, dialect, column->name);
    sql_append_literal(literal, dialect, value);
    if (value->kind == SQL_NULL)
        g_string_append_printf(sql, "%s IS NULL", name->str);
    else if (exactly && dialect == SQL_SQLITE)
        g_string_append_printf(sql, "%s = %s COLLATE BINARY AND typeof(%s) = typeof(%s)", name->str,
                               literal->str, name->str, literal->str);
    else if (exactly && dialect == SQL_POSTGRES)
        g_string_append_printf(sql, "%s::text COLLATE \"C\" = CAST(%s AS %s)::text", name->str, literal->str,
                               column->type.declared);
    else if (exactly && value->kind == SQL_TEXT)
        g_string_append_printf(sql, "CAST(CONVERT(%s USING utf8mb4) AS BINARY) = %s", name->str,
                               literal->str);
    else
        g_string_append_printf(sql, "%s = %s", name->str, literal->str);
}

static const char *row_address(SqlDialect dialect, const DbTable *table)
{
    if (dialect != SQL_SQLITE)
        return dialect == SQL_POSTGRES ? "tableoid, ctid" : NULL;
    return sqlite_rowid_name(table);
}

static void append_delete(DbPatch *patch, const DbTable *table, const SqlValue *row)
{
    SqlDialect dialect = patch->schema->dialect;
    bool keyed = patch->update.key.count > 0;
    for (size_t i = 0; i < patch->update.key.count; i++)
        keyed &= row[patch->update.key.at[i]].kind != SQL_NULL;
    const DbColumnList *columns = keyed ? &patch->update.key : &patch->insert.columns;
    const char *address = keyed ? NULL : row_address(dialect, table);
    g_string_append_printf(patch->sql, "DELETE FROM %s", table->sql_rows);
    if (address)
        g_string_append_printf(patch->sql, " WHERE (%s) = (SELECT %s FROM %s", address, address,
                               table->sql_rows);
    for (size_t i = 0; i < columns->count; i++)
        append_match(g_string_append(patch->sql, i ? " AND " : " WHERE "), dialect,
                     &table->columns[columns->at[i]], &row[columns->at[i]], !keyed);
    g_string_append(patch->sql, keyed ? ";\n" : address ? " LIMIT 1);\n" : " LIMIT 1;\n");
}

static bool append_update(DbPatch *patch, const SqlValue *before, const SqlValue *after)
{
    const DbTable *table = patch->update.table;
    DbColumnList *set = &patch->update.columns;
    set->count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        bool changed = !db_values_identical(&before[i], &after[i]);
        if (changed && patch->pinned[i])
            return false;
        /* ON UPDATE CURRENT_TIMESTAMP would change one that is left out. */
        bool drifts =
            sql_is_mysql_family(patch->schema->dialect) && table->columns[i].type.kind == SQL_TYPE_TIMESTAMP;
        if ((changed || drifts) && !table->columns[i].generated_text)
            set->at[set->count++] = (int)i;
    }
    if (set->count)
        db_append_statements(patch->sql, patch->schema->dialect, &patch->update, after, 1);
    return true;
}

void db_patch_add(const DbTable *table, const SqlValue *before, const SqlValue *after, void *data)
{
    DbPatch *patch = data;
    if (table != patch->insert.table)
        start_table(patch, table);
    bool updated = before && after && append_update(patch, before, after);
    if (before && !updated)
        append_delete(patch, table, before);
    flush_to(patch, patch->out);
    if (!after || updated)
        return;
    if (!patch->inserts)
        patch->inserts = db_nameless_file();
    db_append_statements(patch->sql, patch->schema->dialect, &patch->insert, after, 1);
    flush_to(patch, patch->inserts);
}

bool db_patch_finish(DbPatch *patch, GError **error)
{
    finish_table(patch);
    if (patch->insert.table && !patch->failure)
        g_string_append(patch->sql, "COMMIT;\n");
    if (patch->switched && patch->schema->dialect == SQL_SQLITE)
        g_string_append(patch->sql, ".dbconfig enable_trigger on\n");
    flush_to(patch, patch->out);
    return !patch->failure ||
           error_set(error, ERROR_FAILURE, "cannot write the patch, or a part of it in %s: %s",
                     g_get_tmp_dir(), g_strerror(patch->failure));
}

bool db_patch_fires_triggers(const DbSchema *schema, const DbTable *table)
{
    return sql_is_mysql_family(schema->dialect) && table->triggers->len;
}

DbPatch *db_patch_new(const DbSchema *schema, FILE *out)
{
    DbPatch *patch = g_new(DbPatch, 1);
    *patch = (DbPatch){.schema = schema, .out = out, .sql = g_string_new(NULL)};
    return patch;
}

void db_patch_free(DbPatch *patch)
{
    if (!patch)
        return;
    if (patch->inserts)
        (void)fclose(patch->inserts);
    g_string_free(patch->sql, TRUE);
    arena_clear(&patch->arena);
    g_free(patch);
}
