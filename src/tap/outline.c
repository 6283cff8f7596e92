#include "store/tables.h"
#include "tap/log.h"

static void save_table(const DbTable *table, Store *store)
{
    const DbKey *key = db_table_primary_key(table);
    for (int i = 0; i < (int)table->column_count; i++) {
        bool is_key = false;
        for (size_t part = 0; key && part < key->part_count; part++)
            is_key |= key->parts[part].column == i;
        store_add_column(store, table->label, i, table->columns[i].name, is_key);
    }
    FOR_EACH(const DbForeignKey, link, table->foreign_keys)
        for (size_t i = 0; link->parent && i < link->columns.count; i++)
            store_add_reference(store, table->label, table->columns[link->columns.at[i]].name,
                                link->parent->label);
}

static bool ran_outside_tests(const Statement *statement)
{
    GHashTableIter visits;
    g_hash_table_iter_init(&visits, statement->visits);
    for (void *name; g_hash_table_iter_next(&visits, &name, NULL);)
        if (g_str_equal(name, TAP_FIXTURE))
            return true;
    return false;
}

/* `saved` holds the labels of the tables so far. */
static void save_schema(const DbSchema *schema, GHashTable *saved, Store *store)
{
    FOR_EACH(const DbTable, table, schema->tables)
        if (!table->bookkeeping && g_hash_table_add(saved, (void *)table->label))
            save_table(table, store);
}

/* What ran outside the tests may have seen a schema halfway through its migrations. */
void log_save_outline(const TapLog *log, Store *store)
{
    g_autoptr(DbSchema) whole = log->whole_schema ? log->read_whole_schema(log->whole_schema) : NULL;
    g_autoptr(GHashTable) saved = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    if (whole)
        save_schema(whole, saved, store);
    for (int takes_any = 0; takes_any < 2 && !(takes_any && g_hash_table_size(saved)); takes_any++)
        FOR_EACH(const Statement, statement, log->statements)
            if (statement->schema && (takes_any || !ran_outside_tests(statement)) &&
                g_hash_table_add(seen, (void *)statement->schema))
                save_schema(statement->schema, saved, store);
}
