#include "store/tables.h"

#include "store/schema.h"

void store_add_column(Store *store, const char *table, int position, const char *name, bool is_key)
{
    if (!position && !store_has_table(store, "schema_column"))
        store_execute(store, "CREATE TABLE schema_column (table_name TEXT, position INTEGER, name TEXT,"
                             "  is_key INTEGER, PRIMARY KEY (table_name, position)) WITHOUT ROWID;"
                             "CREATE TABLE schema_reference (table_name TEXT, column_name TEXT, parent TEXT,"
                             "  PRIMARY KEY (table_name, column_name, parent)) WITHOUT ROWID");
    store_write(store, "INSERT OR IGNORE INTO schema_column VALUES (?, ?, ?, ?)",
                STORE_VALUES(sql_text(table), sql_int(position), sql_text(name), sql_int(is_key)));
}

void store_add_reference(Store *store, const char *table, const char *column, const char *parent)
{
    store_write(store, "INSERT OR IGNORE INTO schema_reference VALUES (?, ?, ?)",
                STORE_VALUES(sql_text(table), sql_text(column), sql_text(parent)));
}

static void copy_column(const SqlValue *row, void *to)
{
    store_add_column(to, cell_text(&row[0]), (int)row[1].integer, cell_text(&row[2]), row[3].integer);
}

static void copy_reference(const SqlValue *row, void *to)
{
    store_add_reference(to, cell_text(&row[0]), cell_text(&row[1]), cell_text(&row[2]));
}

void store_copy_tables(Store *from, Store *to)
{
    if (!store_has_table(from, "schema_column"))
        return;
    store_read(from, "SELECT * FROM schema_column ORDER BY table_name, position", NULL, 0, copy_column, to);
    store_read(from, "SELECT * FROM schema_reference", NULL, 0, copy_reference, to);
}
