/* Unique keys and CHECKs. */
#include "db/mysql/catalog.h"

/* MySQL shows the bytes of an expression as if each were a character, and escapes them once more. */
const char *mydb_catalog_expression(const MyCatalog *catalog, const char *text)
{
    if (mydb_is_mariadb(catalog->db))
        return arena_strdup(catalog->arena, text);
    g_autofree char *bytes = g_convert(text, -1, "ISO-8859-1", "UTF-8", NULL, NULL, NULL);
    char *start = arena_strdup(catalog->arena, bytes && g_utf8_validate(bytes, -1, NULL) ? bytes : text);
    char *out = start;
    for (const char *at = start; *at; at++) {
        at += at[0] == '\\' && (at[1] == '\\' || at[1] == '\'');
        *out++ = *at;
    }
    *out = '\0';
    return start;
}

static DbKey *key_named(const MyCatalog *catalog, DbTable *table, const char *name)
{
    enum { MOST_PARTS = 32 };
    for (guint i = 0; i < table->keys->len; i++)
        if (g_str_equal(((DbKey *)table->keys->pdata[i])->name, name))
            return table->keys->pdata[i];
    DbKey *key = arena_new(catalog->arena, DbKey, 1);
    key->name = arena_strdup(catalog->arena, name);
    key->primary = g_str_equal(name, "PRIMARY");
    key->parts = arena_new(catalog->arena, DbKeyPart, MOST_PARTS);
    g_ptr_array_add(table->keys, key);
    return key;
}

bool mydb_read_keys(MyCatalog *catalog, GError **error)
{
    enum { TABLE, KEY, COLUMN, PREFIX, EXPRESSION, FIRST_WITH_EXPRESSIONS = 80013 };
    bool has_expressions = !mydb_is_mariadb(catalog->db) &&
                           mysql_get_server_version(catalog->db->mysql) >= FIRST_WITH_EXPRESSIONS;
    g_autoptr(MYSQL_RES) result = mydb_select(
        catalog->db, error,
        "SELECT table_name, index_name, column_name, sub_part, %s FROM information_schema.statistics"
        " WHERE table_schema = %s AND non_unique = 0 AND seq_in_index <= 32 ORDER BY seq_in_index",
        has_expressions ? "expression" : "NULL", catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(catalog->tables, row[TABLE]);
        if (!table)
            continue;
        DbKeyPart part = {.column = mydb_column_index(table, row[COLUMN]), .ignores_case = true};
        if (row[EXPRESSION]) {
            part.text = mydb_catalog_expression(catalog, row[EXPRESSION]);
        } else if (part.column < 0 || g_strcmp0(table->columns[part.column].generated_text, "ROW END") == 0) {
            continue; /* system versioning adds it, and it is the same in all current rows */
        } else {
            part.prefix = row[PREFIX] ? (int)g_ascii_strtoll(row[PREFIX], NULL, 10) : 0;
            part.ignores_case = table->columns[part.column].type.ignores_case;
        }
        DbKey *key = key_named(catalog, table, row[KEY]);
        key->parts[key->part_count++] = part;
    }
    return result != NULL;
}

/* MariaDB's JSON is a longtext with this check. */
static void recognize_json(const MyCatalog *catalog, DbTable *table, const char *check)
{
    for (size_t i = 0; g_str_has_prefix(check, "json_valid(") && i < table->column_count; i++) {
        DbColumn *column = &table->columns[i];
        g_autofree char *own = g_strdup_printf("json_valid(%s)", mydb_name(catalog->arena, column->name));
        if (g_str_equal(column->type.name, "longtext") && g_str_equal(check, own))
            column->type.kind = SQL_TYPE_JSON;
    }
}

/* The catalog shows UNIQUE (a, period WITHOUT OVERLAPS) as a plain key on (a, end, start), and the period as
 * a check. Rows that differ in the other columns never overlap. */
static bool recognize_period(const MyCatalog *catalog, DbTable *table, const char *check, GError **error)
{
    for (guint i = 0; i < table->keys->len; i++) {
        DbKey *key = table->keys->pdata[i];
        const DbKeyPart *last = &key->parts[key->part_count - 1];
        if (key->part_count < 3 || last[0].column < 0 || last[-1].column < 0)
            continue;
        g_autofree char *period =
            g_strdup_printf("%s < %s", mydb_name(catalog->arena, table->columns[last[0].column].name),
                            mydb_name(catalog->arena, table->columns[last[-1].column].name));
        if (!g_str_equal(check, period))
            continue;
        g_autoptr(MYSQL_RES) result =
            mydb_select(catalog->db, error, "SHOW CREATE TABLE %s", table->sql_name);
        if (!result)
            return false;
        if (strstr(mysql_fetch_row(result)[1], " WITHOUT OVERLAPS"))
            key->part_count -= 2;
    }
    return true;
}

/* MySQL names a check's table only here, and its checks' names are unique in the database. */
static GHashTable *read_check_tables(MyCatalog *catalog, GHashTable *dormant, GError **error)
{
    g_autoptr(MYSQL_RES) result =
        mydb_select(catalog->db, error,
                    "SELECT constraint_name, table_name, enforced FROM information_schema.table_constraints"
                    " WHERE table_schema = %s AND constraint_type = 'CHECK'",
                    catalog->literal);
    GHashTable *tables = result ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        g_hash_table_insert(tables, g_strdup(row[0]), g_hash_table_lookup(catalog->tables, row[1]));
        if (g_str_equal(row[2], "NO"))
            g_hash_table_add(dormant, arena_strdup(catalog->arena, row[0]));
    }
    return tables;
}

bool mydb_read_checks(MyCatalog *catalog, GError **error)
{
    bool mariadb = mydb_is_mariadb(catalog->db);
    g_autoptr(GHashTable) dormant = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) tables =
        mariadb ? g_hash_table_ref(catalog->tables) : read_check_tables(catalog, dormant, error);
    if (!tables)
        return false;
    g_autoptr(MYSQL_RES) result =
        mydb_select(catalog->db, error,
                    "SELECT %s, constraint_name, check_clause FROM information_schema.check_constraints"
                    " WHERE constraint_schema = %s",
                    mariadb ? "table_name" : "constraint_name", catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(tables, row[0]);
        if (!table)
            continue;
        DbCheck *check = arena_new(catalog->arena, DbCheck, 1);
        check->name = arena_strdup(catalog->arena, row[1]);
        check->text = mydb_catalog_expression(catalog, row[2]);
        if (g_hash_table_contains(dormant, check->name)) {
            g_ptr_array_add(table->dormant_checks, check);
            continue;
        }
        g_ptr_array_add(table->checks, check);
        recognize_json(catalog, table, check->text);
        if (!recognize_period(catalog, table, check->text, error))
            return false;
    }
    return result != NULL;
}
