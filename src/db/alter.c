#include "db/alter.h"

#include "db/engine.h"
#include "sql/format.h"

bool db_alter(Db *db, const DbAlteration *alteration, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    if (!db->engine->alter(db, alteration, sql, error))
        return false;
    if (alteration->new_key.count) {
        g_string_append_printf(sql, "CREATE UNIQUE INDEX dbassay_mutant ON %s (",
                               alteration->table->sql_name);
        db_append_columns(sql, db->dialect, alteration->table, &alteration->new_key);
        g_string_append(sql, ");");
    }
    return db_execute(db, sql->str, error);
}

DbColumnList db_plain_key(const DbTable *table, const DbKey *key, Arena *arena)
{
    for (size_t i = 0; i < key->part_count; i++) {
        const DbKeyPart *part = &key->parts[i];
        if (part->column < 0 || part->prefix ||
            part->ignores_case != table->columns[part->column].type.ignores_case)
            return (DbColumnList){0};
    }
    return key->where_text || key->exclusion || key->nulls_equal ? (DbColumnList){0}
                                                                 : db_key_columns(key, arena);
}

static void append_reference(GString *out, SqlDialect dialect, const DbTable *table, const DbForeignKey *key)
{
    db_append_columns(g_string_append(out, "FOREIGN KEY ("), dialect, table, &key->columns);
    g_string_append_printf(out, ") REFERENCES %s (", key->parent->sql_name);
    db_append_columns(out, dialect, key->parent, &key->parent_columns);
    g_string_append(out, key->deferrable ? ") DEFERRABLE INITIALLY DEFERRED" : ")");
}

/* SQLite alone cannot add a foreign key later, and alone takes one to a table that is not there yet. */
static void append_references(GString *out, SqlDialect dialect, const DbTable *table, bool within)
{
    FOR_EACH(const DbForeignKey, key, table->foreign_keys) {
        if (!key->parent || key->mismatched || within != (dialect == SQL_SQLITE))
            continue;
        g_string_append_printf(out, within ? ", " : "ALTER TABLE %s ADD ", table->sql_name);
        append_reference(out, dialect, table, key);
        g_string_append(out, within ? "" : ";");
    }
}

void db_append_definition(GString *out, SqlDialect dialect, const DbTable *table)
{
    g_auto(Arena) arena = {0};
    g_string_append_printf(out, "CREATE TABLE %s (", table->sql_name);
    for (const DbColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        sql_append_name(g_string_append(out, column->index ? ", " : ""), dialect, column->name);
        g_string_append_printf(out, " %s%s%s", column->type.declared ? column->type.declared : "",
                               dialect == SQL_SQLITE && column->type.ignores_case ? " COLLATE NOCASE" : "",
                               column->not_null ? " NOT NULL" : "");
    }
    FOR_EACH(const DbKey, key, table->keys) {
        DbColumnList columns = db_plain_key(table, key, &arena);
        if (!columns.count)
            continue;
        db_append_columns(g_string_append(out, key->primary ? ", PRIMARY KEY (" : ", UNIQUE ("), dialect,
                          table, &columns);
        g_string_append_c(out, ')');
    }
    FOR_EACH(const DbCheck, check, table->checks)
        g_string_append_printf(out, ", CHECK (%s)", check->text);
    append_references(out, dialect, table, true);
    g_string_append(out, ");");
}

bool db_add_missing_tables(Db *db, const DbSchema *schema, GError **error)
{
    g_autoptr(DbSchema) present = db_read_schema(db, error);
    if (!present)
        return false;
    g_autoptr(GString) tables = g_string_new(NULL), references = g_string_new(NULL);
    FOR_EACH(const DbTable, table, schema->tables) {
        if (db_find_namesake(present, table->label))
            continue;
        db_append_definition(tables, db->dialect, table);
        append_references(references, db->dialect, table, false);
    }
    return !tables->len || db_execute(db, g_string_append(tables, references->str)->str, error);
}
