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

/* A suite that migrates passes through many schemas. It tests the one that most of its statements saw. */
void log_save_outline(const TapLog *log, Store *store)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const DbSchema *commonest = NULL;
    guint most = 0;
    FOR_EACH(const Statement, statement, log->statements) {
        if (!statement->schema || !shape_is_scored(&statement->shape))
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, statement->schema)) +
                      g_hash_table_size(statement->visits);
        g_hash_table_insert(counts, (void *)statement->schema, GUINT_TO_POINTER(count));
        if (count > most) {
            most = count;
            commonest = statement->schema;
        }
    }
    for (guint i = 0; commonest && i < commonest->tables->len; i++)
        save_table(commonest->tables->pdata[i], store);
}
