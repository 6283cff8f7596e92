#include "db/sqlite/connection.h"
#include "db/sqlite/definition.h"
#include "db/sqlite/types.h"
#include "sql/format.h"

typedef struct {
    Sqlite *sqlite;
    DbSchema *schema;
    Arena *arena;
    GHashTable *tables;          /* by name in lower case */
    GHashTable *index_texts;     /* by name */
    GHashTable *definitions;     /* a DbTable to its TableDefinition */
    GPtrArray *foreign_prefixes; /* of the tables that belong to a module that we do not have */
    DbTable *table;              /* the one being read */
} Catalog;

static const char *keep(Catalog *catalog, sqlite3_stmt *row, int column)
{
    return arena_strdup(catalog->arena, sqlite_text(row, column));
}

static GArray *new_array(Catalog *catalog, size_t element_size)
{
    return arena_own(catalog->arena, g_array_new(FALSE, TRUE, (guint)element_size),
                     (GDestroyNotify)g_array_unref);
}

static DbTable *find_table(Catalog *catalog, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(catalog->tables, lower);
}

static bool each_row_of_table(Catalog *catalog, const char *sql, SqliteVisit visit, void *data,
                              GError **error)
{
    return sqlite_each_row(catalog->sqlite, sql, catalog->table->name, visit, data, error);
}

static const char *join_names(Catalog *catalog, const DbColumnList *list)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < list->count; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", catalog->table->columns[list->at[i]].name);
    return arena_strdup(catalog->arena, names->str);
}

/* Columns */

typedef struct {
    Catalog *catalog;
    GArray *columns;
    int key_column; /* a column of the primary key, or -1 */
} ColumnReader;

static bool add_column(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    ColumnReader *reader = data;
    Catalog *catalog = reader->catalog;
    bool in_key = sqlite3_column_int(row, 4) > 0;
    /* SQLite lets NULL into most primary keys, but nobody means it to. */
    DbColumn column = {.name = keep(catalog, row, 0),
                       .index = (int)reader->columns->len,
                       .type.declared = keep(catalog, row, 1),
                       .not_null = sqlite3_column_int(row, 2) || in_key};
    if (sqlite_text(row, 3))
        column.default_text = sqlite_read_default(sqlite_text(row, 3), catalog->arena);
    if (in_key)
        reader->key_column = column.index;
    g_array_append_val(reader->columns, column);
    return true;
}

static bool read_columns(Catalog *catalog, const char *sql, int *key_column, GError **error)
{
    DbTable *table = catalog->table;
    ColumnReader reader = {catalog, new_array(catalog, sizeof(DbColumn)), -1};
    if (!each_row_of_table(
            catalog, "SELECT name, type, \"notnull\", dflt_value, pk FROM pragma_table_xinfo(?1, 'main')",
            add_column, &reader, error))
        return false;
    table->columns = (DbColumn *)reader.columns->data;
    table->column_count = reader.columns->len;
    *key_column = reader.key_column;

    TableDefinition *definition = arena_new(catalog->arena, TableDefinition, 1);
    *definition = sqlite_read_table(sql, table->column_count, catalog->arena);
    g_hash_table_insert(catalog->definitions, table, definition);
    g_ptr_array_extend(table->checks, definition->checks, NULL, NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        DbColumn *column = &table->columns[i];
        column->type =
            sqlite_read_type(column->type.declared, definition->columns[i].collation, catalog->arena);
        column->generated_text = definition->columns[i].generated;
    }
    return true;
}

/* Keys */

static bool add_key_part(sqlite3_stmt *row, void *parts, G_GNUC_UNUSED GError **error)
{
    DbKeyPart part = {.column = MAX(sqlite3_column_int(row, 0), -1),
                      .ignores_case = sqlite3_column_int(row, 1)};
    g_array_append_val(parts, part);
    return true;
}

static void add_key(Catalog *catalog, DbKey key)
{
    if (!key.name) {
        DbColumnList list = db_key_columns(&key, catalog->arena);
        key.name = arena_printf(catalog->arena, "%s (%s)", key.primary ? "PRIMARY KEY" : "UNIQUE",
                                join_names(catalog, &list));
    }
    g_ptr_array_add(catalog->table->keys, arena_copy(catalog->arena, &key, sizeof key));
}

static bool add_index(sqlite3_stmt *row, void *data, GError **error)
{
    Catalog *catalog = data;
    GArray *parts = new_array(catalog, sizeof(DbKeyPart));
    if (!sqlite_each_row(catalog->sqlite,
                         "SELECT cid, upper(coll) = 'NOCASE' FROM pragma_index_xinfo(?1, 'main') WHERE key",
                         sqlite_text(row, 0), add_key_part, parts, error))
        return false;
    DbKey key = {
        .parts = (DbKeyPart *)parts->data, .part_count = parts->len, .primary = sqlite3_column_int(row, 1)};
    const char *text = g_hash_table_lookup(catalog->index_texts, sqlite_text(row, 0));
    if (text) {
        IndexDefinition index = sqlite_read_index(text, catalog->arena);
        key.name = keep(catalog, row, 0);
        key.where_text = index.where;
        for (size_t i = 0; i < key.part_count && i < index.parts->len; i++)
            if (key.parts[i].column < 0)
                key.parts[i].text = index.parts->pdata[i];
    }
    add_key(catalog, key);
    return true;
}

static bool read_keys(Catalog *catalog, int key_column, GError **error)
{
    if (!each_row_of_table(catalog,
                           "SELECT name, origin = 'pk' FROM pragma_index_list(?1, 'main') WHERE \"unique\"",
                           add_index, catalog, error))
        return false;
    if (key_column >= 0 && !db_table_primary_key(catalog->table)) { /* no index, so it is the rowid */
        DbKeyPart part = {.column = key_column};
        add_key(catalog, (DbKey){.parts = arena_copy(catalog->arena, &part, sizeof part),
                                 .part_count = 1,
                                 .primary = true});
        catalog->table->columns[key_column].serial = true;
    }
    return true;
}

/* Foreign keys */

typedef struct {
    Catalog *catalog;
    DbForeignKey *key; /* the one being read */
} ReferenceReader;

/* A key that names no parent columns means the primary key. Returns -1 if there is no such column. */
static int find_parent_column(const DbForeignKey *key, const char *name, size_t position)
{
    if (name) {
        const DbColumn *column = db_table_find(key->parent, name, NULL);
        return column ? column->index : -1;
    }
    const DbKey *primary = db_table_primary_key(key->parent);
    return primary && primary->part_count == key->columns.count ? primary->parts[position].column : -1;
}

static bool key_backs(const DbKey *key, const DbForeignKey *reference)
{
    for (size_t i = 0; i < key->part_count; i++) {
        const DbKeyPart *part = &key->parts[i];
        if (!db_columns_contain(&reference->parent_columns, part->column))
            return false;
        const DbColumn *column = &reference->parent->columns[part->column];
        if (!column->serial && part->ignores_case != column->type.ignores_case)
            return false;
    }
    return !key->where_text && key->part_count == reference->parent_columns.count;
}

static void finish_reference(Catalog *catalog, DbForeignKey *key)
{
    if (!key->name)
        key->name = arena_printf(catalog->arena, "FOREIGN KEY (%s) REFERENCES %s",
                                 join_names(catalog, &key->columns), key->parent_name);
    if (!key->parent)
        key->parent_columns.count = 0;
    key->mismatched = true;
    for (guint i = 0; key->parent && i < key->parent->keys->len; i++)
        key->mismatched &= !key_backs(key->parent->keys->pdata[i], key);
    g_ptr_array_add(catalog->table->foreign_keys, key);
}

static DbForeignKey *start_reference(Catalog *catalog, sqlite3_stmt *row)
{
    size_t count = (size_t)sqlite3_column_int(row, 2);
    DbForeignKey *key = arena_new(catalog->arena, DbForeignKey, 1);
    key->columns = (DbColumnList){arena_new(catalog->arena, int, count), count};
    key->parent_columns = (DbColumnList){arena_new(catalog->arena, int, count), count};
    key->parent_name = keep(catalog, row, 3);
    key->parent = find_table(catalog, key->parent_name);
    key->cascades = sqlite3_column_int(row, 6);

    /* SQLite numbers them from the last. */
    GPtrArray *written =
        ((TableDefinition *)g_hash_table_lookup(catalog->definitions, catalog->table))->references;
    guint from_last = (guint)sqlite3_column_int(row, 0);
    if (from_last < written->len) {
        const ReferenceDefinition *definition = written->pdata[written->len - 1 - from_last];
        key->name = definition->name;
        key->deferrable = definition->deferrable;
    }
    return key;
}

static bool add_reference_column(sqlite3_stmt *row, void *data, GError **error)
{
    ReferenceReader *reader = data;
    size_t position = (size_t)sqlite3_column_int(row, 1);
    if (position == 0)
        reader->key = start_reference(reader->catalog, row);
    DbForeignKey *key = reader->key;
    const DbColumn *column = db_table_find(reader->catalog->table, sqlite_text(row, 4), error);
    if (!column)
        return false;
    key->columns.at[position] = column->index;
    key->parent_columns.at[position] =
        key->parent ? find_parent_column(key, sqlite_text(row, 5), position) : -1;
    if (key->parent_columns.at[position] < 0)
        key->parent = NULL;
    if (position + 1 == key->columns.count)
        finish_reference(reader->catalog, key);
    return true;
}

static bool read_foreign_keys(Catalog *catalog, GError **error)
{
    return each_row_of_table(catalog,
                             "SELECT id, seq, count(*) OVER (PARTITION BY id), \"table\", \"from\", \"to\","
                             " on_delete NOT IN ('NO ACTION', 'RESTRICT')"
                             " FROM pragma_foreign_key_list(?1, 'main') ORDER BY id DESC, seq",
                             add_reference_column, &(ReferenceReader){catalog, NULL}, error);
}

bool sqlite_has_mismatched_key(const DbTable *table)
{
    for (guint i = 0; i < table->foreign_keys->len; i++)
        if (((DbForeignKey *)table->foreign_keys->pdata[i])->mismatched)
            return true;
    return false;
}

/* Tables */

const char *sqlite_rowid_name(const DbTable *table)
{
    static const char *const names[] = {"rowid", "_rowid_", "oid"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (!db_table_find(table, names[i], NULL))
            return names[i];
    return NULL;
}

/* Why SQLite cannot prepare the statement, or NULL. */
static const char *find_obstacle(Catalog *catalog, const char *sql)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) statement = sqlite_prepare(catalog->sqlite, sql, &error);
    return statement ? NULL : arena_strdup(catalog->arena, error->message);
}

/* A trigger, a CHECK or an index may need a function, a collation or a module that only the application
 * has. */
static void try_insert(Catalog *catalog)
{
    DbTable *table = catalog->table;
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO main.%s VALUES (", table->sql_name);
    for (size_t i = 0; i < table->column_count; i++)
        if (!table->columns[i].generated_text)
            g_string_append(sql, "?,");
    sql->str[sql->len - 1] = ')';

    const char *obstacle = find_obstacle(catalog, sql->str);
    if (!obstacle)
        return;
    sqlite_switch(catalog->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, false);
    const char *own_obstacle = find_obstacle(catalog, sql->str);
    sqlite_switch(catalog->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, true);
    table->unfillable_by_trigger = !own_obstacle;
    table->unfillable =
        own_obstacle
            ? arena_printf(catalog->arena,
                           "its definition needs what only the application has (%s); skip the table",
                           own_obstacle)
            : arena_printf(catalog->arena,
                           "a trigger cannot run outside the application (%s); --no-triggers gets round it",
                           obstacle);
}

/* SQLite tells a module's own tables from the user's only if it has the module. */
static bool note_virtual_table(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Catalog *catalog = data;
    g_autoptr(GString) sql = g_string_new("SELECT 1 FROM main.");
    sql_append_name(sql, SQL_SQLITE, sqlite_text(row, 0));
    const char *obstacle = find_obstacle(catalog, sql->str);
    if (obstacle && g_str_has_prefix(obstacle, "no such module"))
        g_ptr_array_add(catalog->foreign_prefixes, arena_printf(catalog->arena, "%s_", sqlite_text(row, 0)));
    return true;
}

static bool note_index(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Catalog *catalog = data;
    g_hash_table_insert(catalog->index_texts, (void *)keep(catalog, row, 0), (void *)keep(catalog, row, 1));
    return true;
}

static bool add_table(sqlite3_stmt *row, void *data, GError **error)
{
    Catalog *catalog = data;
    const char *name = sqlite_text(row, 0);
    for (guint i = 0; i < catalog->foreign_prefixes->len; i++)
        if (g_str_has_prefix(name, catalog->foreign_prefixes->pdata[i]))
            return true;
    catalog->table = db_schema_add_table(catalog->schema, NULL, name);
    g_hash_table_insert(catalog->tables, g_ascii_strdown(name, -1), catalog->table);
    int key_column;
    return read_columns(catalog, sqlite_text(row, 1), &key_column, error) &&
           read_keys(catalog, key_column, error);
}

static bool add_trigger(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Catalog *catalog = data;
    DbTable *table = find_table(catalog, sqlite_text(row, 2));
    DbTrigger trigger = sqlite_read_trigger(sqlite_text(row, 1), catalog->arena);
    trigger.name = keep(catalog, row, 0);
    if (table)
        g_ptr_array_add(table->triggers, arena_copy(catalog->arena, &trigger, sizeof trigger));
    return true;
}

static bool add_view(sqlite3_stmt *row, void *data, G_GNUC_UNUSED GError **error)
{
    Catalog *catalog = data;
    g_hash_table_insert(catalog->schema->views, (void *)keep(catalog, row, 0),
                        (void *)sqlite_read_view(sqlite_text(row, 1), catalog->arena));
    return true;
}

static bool read_catalog(Catalog *catalog, GError **error)
{
    static const struct {
        const char *condition;
        SqliteVisit visit;
    } passes[] = {
        {"type = 'table' AND rootpage = 0", note_virtual_table},
        {"type = 'index' AND sql NOT NULL", note_index},
        {"type = 'table' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
         " AND name IN (SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table')",
         add_table},
        {"type = 'trigger'", add_trigger},
        {"type = 'view'", add_view},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) {
        g_autofree char *sql = g_strconcat("SELECT name, sql, tbl_name FROM main.sqlite_schema WHERE ",
                                           passes[i].condition, NULL);
        if (!sqlite_each_row(catalog->sqlite, sql, NULL, passes[i].visit, catalog, error))
            return false;
    }
    for (guint i = 0; i < catalog->schema->tables->len; i++) {
        DbTable *table = catalog->table = catalog->schema->tables->pdata[i];
        if (!read_foreign_keys(catalog, error))
            return false;
        try_insert(catalog);
        /* OR ABORT also overrides the OR IGNORE in a trigger's statements, so it is kept for real need. */
        const TableDefinition *definition = g_hash_table_lookup(catalog->definitions, table);
        table->hides_conflicts =
            definition->conflict_destroys || (definition->conflict_ignores && !table->triggers->len);
    }
    return true;
}

/* Its rows are known by their rowid, which becomes a column. */
static bool add_search_table(sqlite3_stmt *row, void *data, GError **error)
{
    Catalog *catalog = data;
    g_autofree char *probe = g_strdup_printf("SELECT rowid FROM main.%s", sqlite_text(row, 1));
    if (find_obstacle(catalog, probe))
        return true;
    DbTable *table = catalog->table = db_schema_add_table(catalog->schema, NULL, sqlite_text(row, 0));
    ColumnReader reader = {catalog, new_array(catalog, sizeof(DbColumn)), -1};
    if (!each_row_of_table(catalog,
                           "SELECT 'rowid', 'INTEGER', 1, NULL, 1 UNION ALL"
                           " SELECT name, '', 0, NULL, 0 FROM pragma_table_info(?1, 'main')",
                           add_column, &reader, error))
        return false;
    table->columns = (DbColumn *)reader.columns->data;
    table->column_count = reader.columns->len;
    for (DbColumn *column = table->columns; column < table->columns + table->column_count; column++)
        column->type = sqlite_read_type(column->type.declared, NULL, catalog->arena);
    return read_keys(catalog, reader.key_column, error);
}

/* An index of another table's text has no table NAME_content. */
static const char search_tables[] =
    "SELECT name, printf('\"%w\"', name) FROM main.sqlite_schema WHERE type = 'table' AND rootpage = 0"
    " AND name || '_content' IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')";

static DbSchema *read_schema(Db *db, bool compared, GError **error)
{
    g_autoptr(DbSchema) schema = db_schema_new(SQL_SQLITE);
    g_autoptr(GHashTable) tables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) definitions = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) index_texts = g_hash_table_new(g_str_hash, g_str_equal);
    Catalog catalog = {
        (Sqlite *)db, schema, &schema->arena, tables, index_texts, definitions, arena_list(&schema->arena),
        NULL};
    if (!read_catalog(&catalog, error) || (compared && !sqlite_each_row(catalog.sqlite, search_tables, NULL,
                                                                        add_search_table, &catalog, error)))
        return NULL;
    db_schema_finish(schema);
    return g_steal_pointer(&schema);
}

DbSchema *sqlite_read_schema(Db *db, GError **error)
{
    return read_schema(db, false, error);
}

DbSchema *sqlite_read_compared_schema(Db *db, GError **error)
{
    return read_schema(db, true, error);
}
