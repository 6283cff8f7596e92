#include "store/statements.h"

#include "store/schema.h"

static const char tables[] =
    "CREATE TABLE IF NOT EXISTS statement (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE,"
    "  kind TEXT NOT NULL, normal TEXT NOT NULL, text TEXT NOT NULL, file TEXT, line INTEGER,"
    "  scored INTEGER NOT NULL, unparsed TEXT, unmeasured INTEGER NOT NULL);"
    "CREATE TABLE IF NOT EXISTS statement_parameter (statement INTEGER REFERENCES statement, number INTEGER,"
    "  value, PRIMARY KEY (statement, number)) WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS statement_test (statement INTEGER REFERENCES statement,"
    "  test INTEGER REFERENCES test, PRIMARY KEY (statement, test)) WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS statement_column (statement INTEGER REFERENCES statement, table_name TEXT,"
    "  column_name TEXT, writes INTEGER, PRIMARY KEY (statement, table_name, column_name, writes))"
    "  WITHOUT ROWID;"
    "CREATE TABLE IF NOT EXISTS statement_rule (requirement INTEGER PRIMARY KEY REFERENCES requirement,"
    "  statement INTEGER NOT NULL REFERENCES statement, kind TEXT NOT NULL, weight INTEGER NOT NULL);";

static guint length(const GPtrArray *list)
{
    return list ? list->len : 0;
}

uint32_t store_add_statement(Store *store, const StoreStatement *statement)
{
    if (!store_has_table(store, "statement"))
        store_execute(store, tables);
    SqlValue id = sql_int(store_write(
        store, "INSERT OR IGNORE INTO statement VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        STORE_VALUES(sql_text(statement->key), sql_text(statement->kind), sql_text(statement->normal),
                     sql_text(statement->text), store_text(statement->file), sql_int(statement->line),
                     sql_int(statement->scored), store_text(statement->unparsed),
                     sql_int(statement->unmeasured))));
    for (guint i = 0; id.integer && i < length(statement->parameters); i++)
        store_write(store, "INSERT INTO statement_parameter VALUES (?, ?, ?)",
                    STORE_VALUES(id, sql_int(i + 1), *(SqlValue *)statement->parameters->pdata[i]));
    if (!id.integer)
        id.integer = store_integer(store, "SELECT id FROM statement WHERE key = ?",
                                   STORE_VALUES(sql_text(statement->key)));
    for (guint i = 0; i < length(statement->tests); i++)
        store_write(store, "INSERT OR IGNORE INTO statement_test VALUES (?, ?)",
                    STORE_VALUES(id, sql_int(GPOINTER_TO_UINT(statement->tests->pdata[i]))));
    for (guint i = 0; i < length(statement->columns); i++) {
        const StoreColumnUse *use = statement->columns->pdata[i];
        store_write(store, "INSERT OR IGNORE INTO statement_column VALUES (?, ?, coalesce(?, ''), ?)",
                    STORE_VALUES(id, sql_text(use->table), store_text(use->column), sql_int(use->writes)));
    }
    for (guint i = 0; i < length(statement->rules); i++) {
        const StoreRule *rule = statement->rules->pdata[i];
        store_write(
            store, "INSERT OR IGNORE INTO statement_rule VALUES (?, ?, ?, ?)",
            STORE_VALUES(sql_int(rule->requirement), id, sql_text(rule->kind), sql_int(rule->weight)));
    }
    return (uint32_t)id.integer;
}

static void read_statement(const SqlValue *row, void *data)
{
    Listing *listing = data;
    StoreStatement statement = {.id = (uint32_t)row[0].integer,
                                .key = listing_text(listing, &row[1]),
                                .kind = listing_text(listing, &row[2]),
                                .normal = listing_text(listing, &row[3]),
                                .text = listing_text(listing, &row[4]),
                                .file = listing_text_or_null(listing, &row[5]),
                                .line = (int)row[6].integer,
                                .scored = row[7].integer,
                                .unparsed = listing_text_or_null(listing, &row[8]),
                                .unmeasured = (int)row[9].integer,
                                .parameters = arena_list(listing->arena),
                                .tests = arena_list(listing->arena),
                                .columns = arena_list(listing->arena),
                                .rules = arena_list(listing->arena)};
    listing_add(listing, &statement, sizeof statement);
}

enum { PARAMETER, TEST, COLUMN, RULE };

/* The statement's id, which of the four it is, and three values. */
static void read_part(const SqlValue *row, void *data)
{
    Listing *listing = data;
    if (row[0].integer < 1 || row[0].integer > listing->list->len)
        return;
    StoreStatement *statement = listing->list->pdata[row[0].integer - 1];
    if (row[1].integer == PARAMETER) {
        SqlValue value = sql_value_copy(&row[3], listing->arena);
        g_ptr_array_add(statement->parameters, arena_copy(listing->arena, &value, sizeof value));
    } else if (row[1].integer == TEST) {
        g_ptr_array_add(statement->tests, GUINT_TO_POINTER(row[2].integer));
    } else if (row[1].integer == COLUMN) {
        StoreColumnUse use = {listing_text(listing, &row[2]), listing_text_or_null(listing, &row[3]),
                              row[4].integer};
        g_ptr_array_add(statement->columns, arena_copy(listing->arena, &use, sizeof use));
    } else {
        StoreRule rule = {(uint32_t)row[2].integer, listing_text(listing, &row[3]), (int)row[4].integer};
        g_ptr_array_add(statement->rules, arena_copy(listing->arena, &rule, sizeof rule));
    }
}

GPtrArray *store_statements(Store *store, Arena *arena)
{
    static const char *const parts[] = {
        "SELECT statement, 0, number, value, 0 FROM statement_parameter ORDER BY statement, number",
        "SELECT statement, 1, test, 0, 0 FROM statement_test ORDER BY statement, test",
        "SELECT statement, 2, table_name, nullif(column_name, ''), writes FROM statement_column",
        "SELECT statement, 3, requirement, kind, weight FROM statement_rule ORDER BY requirement"};
    Listing listing = {arena, arena_list(arena)};
    if (!store_has_table(store, "statement"))
        return listing.list;
    store_read(store,
               "SELECT id, key, kind, normal, text, file, line, scored, unparsed, unmeasured FROM statement"
               " ORDER BY id",
               NULL, 0, read_statement, &listing);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        store_read(store, parts[i], NULL, 0, read_part, &listing);
    return listing.list;
}
