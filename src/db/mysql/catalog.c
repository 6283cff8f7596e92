/* Tables, the foreign keys between them, and stored programs. */
#include "db/mysql/catalog.h"

#include "sql/lexer.h"

static MyCatalog *new_catalog(MyDb *db, DbSchema *schema, const char *database)
{
    Arena *arena = &schema->arena;
    MyCatalog *catalog = arena_new(arena, MyCatalog, 1);
    *catalog = (MyCatalog){db, schema, arena, mydb_string(arena, database), arena_name_map(arena)};
    return catalog;
}

/* Tables whose rows live elsewhere, or nowhere, are left out. */
static bool read_tables(MyCatalog *catalog, bool *partitioned, GError **error)
{
    g_autoptr(MYSQL_RES) result = mydb_select(
        catalog->db, error,
        "SELECT table_name, engine, create_options LIKE '%%partitioned%%', engine IN (SELECT engine FROM"
        " information_schema.engines WHERE transactions = 'YES' AND engine <> 'Aria')"
        " FROM information_schema.tables WHERE table_schema = %s"
        " AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND UPPER(engine) NOT IN"
        " ('BLACKHOLE', 'MRG_MYISAM', 'FEDERATED', 'CONNECT', 'SPIDER', 'SPHINX', 'OQGRAPH', 'S3')",
        catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbTable *table = db_schema_add_table(catalog->schema, NULL, row[0]);
        g_hash_table_insert(catalog->tables, (char *)table->name, table);
        *partitioned |= g_strcmp0(row[2], "1") == 0;
        table->lacks_rollback = g_strcmp0(row[3], "1") != 0;
        if (g_str_equal(row[1], "ARCHIVE"))
            table->unfillable =
                "rows cannot be taken back out of an ARCHIVE table; skip it, or change its engine";
    }
    return result != NULL;
}

enum { CHILD, KEY, CHILD_COLUMN, PARENT_DATABASE, PARENT, PARENT_COLUMN, IS_LOCAL };

/* Adds the tables in other databases that keys refer to, so that their rows can serve as parents. Returns
 * them by label. */
static GHashTable *read_outside_parents(MyCatalog *own, MYSQL_RES *references, GError **error)
{
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) catalogs = g_hash_table_new(g_str_hash, g_str_equal);
    for (MYSQL_ROW row; (row = mysql_fetch_row(references));) {
        if (*row[IS_LOCAL] == '1')
            continue;
        MyCatalog *catalog = g_hash_table_lookup(catalogs, row[PARENT_DATABASE]);
        if (!catalog) {
            catalog = new_catalog(own->db, own->schema, row[PARENT_DATABASE]);
            g_hash_table_insert(catalogs, row[PARENT_DATABASE], catalog);
        }
        if (g_hash_table_contains(catalog->tables, row[PARENT]))
            continue;
        DbTable *table = db_schema_add_table(own->schema, row[PARENT_DATABASE], row[PARENT]);
        table->label = arena_printf(own->arena, "%s.%s", table->schema, table->name);
        table->unfillable = "it is in another database; fill that one first";
        g_hash_table_insert(catalog->tables, (char *)table->name, table);
        g_hash_table_insert(parents, (char *)table->label, table);
    }
    mysql_data_seek(references, 0);
    GHashTableIter each;
    g_hash_table_iter_init(&each, catalogs);
    for (void *catalog; g_hash_table_iter_next(&each, NULL, &catalog);)
        if (!mydb_read_columns(catalog, error) || !mydb_read_keys(catalog, error))
            return NULL;
    return g_steal_pointer(&parents);
}

static DbForeignKey *foreign_key_named(const DbTable *table, const char *name)
{
    for (guint i = 0; table && i < table->foreign_keys->len; i++)
        if (g_str_equal(((DbForeignKey *)table->foreign_keys->pdata[i])->name, name))
            return table->foreign_keys->pdata[i];
    return NULL;
}

static void append_column(Arena *arena, DbColumnList *list, int column)
{
    int *at = arena_new(arena, int, list->count + 1);
    for (size_t i = 0; i < list->count; i++)
        at[i] = list->at[i];
    at[list->count++] = column;
    list->at = at;
}

static void add_reference(MyCatalog *catalog, GHashTable *outside, MYSQL_ROW row)
{
    Arena *arena = catalog->arena;
    DbTable *table = g_hash_table_lookup(catalog->tables, row[CHILD]);
    int column = table ? mydb_column_index(table, row[CHILD_COLUMN]) : -1;
    if (column < 0)
        return;
    DbForeignKey *key = foreign_key_named(table, row[KEY]);
    if (!key) {
        bool local = *row[IS_LOCAL] == '1';
        key = arena_new(arena, DbForeignKey, 1);
        key->name = arena_strdup(arena, row[KEY]);
        key->parent_name = local ? arena_strdup(arena, row[PARENT])
                                 : arena_printf(arena, "%s.%s", row[PARENT_DATABASE], row[PARENT]);
        key->parent = g_hash_table_lookup(local ? catalog->tables : outside, key->parent_name);
        g_ptr_array_add(table->foreign_keys, key);
    }
    int parent_column = key->parent ? mydb_column_index(key->parent, row[PARENT_COLUMN]) : -1;
    append_column(arena, &key->columns, column);
    append_column(arena, &key->parent_columns, parent_column);
    if (parent_column < 0) {
        key->parent = NULL;
        key->parent_columns.count = 0;
    }
}

static bool read_delete_rules(MyCatalog *catalog, GError **error)
{
    g_autoptr(MYSQL_RES) result =
        mydb_select(catalog->db, error,
                    "SELECT table_name, constraint_name FROM information_schema.referential_constraints"
                    " WHERE constraint_schema = %s AND delete_rule NOT IN ('RESTRICT', 'NO ACTION')",
                    catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbForeignKey *key = foreign_key_named(g_hash_table_lookup(catalog->tables, row[0]), row[1]);
        if (key)
            key->cascades = true;
    }
    return result != NULL;
}

static bool read_foreign_keys(MyCatalog *catalog, GError **error)
{
    g_autoptr(MYSQL_RES) result = mydb_select(
        catalog->db, error,
        "SELECT table_name, constraint_name, column_name, referenced_table_schema, referenced_table_name,"
        " referenced_column_name, referenced_table_schema = table_schema FROM "
        "information_schema.key_column_usage"
        " WHERE table_schema = %s AND referenced_table_name IS NOT NULL ORDER BY ordinal_position",
        catalog->literal);
    g_autoptr(GHashTable) outside = result ? read_outside_parents(catalog, result, error) : NULL;
    for (MYSQL_ROW row; outside && (row = mysql_fetch_row(result));)
        add_reference(catalog, outside, row);
    return outside && read_delete_rules(catalog, error);
}

/* The catalog's copy of a body has lost its strings' escapes, so a body with a string is read from the
 * statement that made it. */
static const char *trigger_body(MyCatalog *catalog, const char *name, const char *body)
{
    g_autoptr(MYSQL_RES) result = NULL;
    if (body && strpbrk(body, "'\"`"))
        result = mydb_select(catalog->db, NULL, "SHOW CREATE TRIGGER %s", mydb_name(catalog->arena, name));
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    if (!row || !row[2])
        return arena_strdup(catalog->arena, body ? body : "");
    SqlLexer lexer = sql_lexer(catalog->schema->dialect, row[2], strlen(row[2]));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END && !sql_token_is(token, "each");)
        continue;
    sql_lex(&lexer); /* ROW */
    if (sql_token_in(sql_peek(&lexer), "follows precedes")) {
        sql_lex(&lexer);
        sql_lex(&lexer);
    }
    return g_strstrip(arena_strdup(catalog->arena, lexer.at));
}

static bool read_triggers(MyCatalog *catalog, GError **error)
{
    g_autoptr(MYSQL_RES) result =
        mydb_select(catalog->db, error,
                    "SELECT event_object_table, trigger_name, event_manipulation, action_statement"
                    " FROM information_schema.triggers WHERE event_object_schema = %s",
                    catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(catalog->tables, row[0]);
        if (!table)
            continue;
        DbTrigger *trigger = arena_new(catalog->arena, DbTrigger, 1);
        trigger->name = arena_strdup(catalog->arena, row[1]);
        trigger->events = (strstr(row[2], "INSERT") ? DB_ON_INSERT : 0) |
                          (strstr(row[2], "UPDATE") ? DB_ON_UPDATE : 0) |
                          (strstr(row[2], "DELETE") ? DB_ON_DELETE : 0);
        trigger->body = trigger_body(catalog, row[1], row[3]);
        g_ptr_array_add(table->triggers, trigger);
    }
    return result != NULL;
}

static bool read_sources(MyCatalog *catalog, GHashTable *sources, const char *query, GError **error)
{
    g_autoptr(MYSQL_RES) result = mydb_select(catalog->db, error, "%s = %s", query, catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));)
        if (row[1] && *row[1])
            g_hash_table_insert(sources, arena_strdup(catalog->arena, row[0]),
                                arena_strdup(catalog->arena, row[1]));
    return result != NULL;
}

DbSchema *mydb_read_schema(Db *db, GError **error)
{
    g_autoptr(DbSchema) schema = db_schema_new(db->dialect);
    MyCatalog *catalog = new_catalog((MyDb *)db, schema, ((MyDb *)db)->login.database);
    bool partitioned = false;
    if (!read_tables(catalog, &partitioned, error) || !mydb_read_columns(catalog, error) ||
        !mydb_read_keys(catalog, error) || !mydb_read_checks(catalog, error) ||
        (partitioned && !mydb_read_partitions(catalog, error)) || !read_foreign_keys(catalog, error) ||
        !read_triggers(catalog, error) ||
        !read_sources(catalog, schema->routines,
                      "SELECT routine_name, routine_definition FROM information_schema.routines"
                      " WHERE routine_schema",
                      error) ||
        !read_sources(catalog, schema->views,
                      "SELECT table_name, view_definition FROM information_schema.views WHERE table_schema",
                      error))
        return NULL;
    /* An outside parent has no columns if it is missing, or hidden from this user. */
    for (guint i = schema->tables->len; i-- > 0;)
        if (((DbTable *)schema->tables->pdata[i])->column_count == 0)
            g_ptr_array_remove_index(schema->tables, i);
    db_schema_finish(schema);
    /* Like a migration tool's tables, those of another database are read but never changed. */
    for (guint i = 0; i < schema->tables->len; i++) {
        DbTable *table = schema->tables->pdata[i];
        table->bookkeeping |= table->schema != NULL;
    }
    return g_steal_pointer(&schema);
}
