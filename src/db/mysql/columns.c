#include "db/mysql/catalog.h"
#include "sql/lexer.h"

enum {
    TABLE,
    NAME,
    TYPE,
    DECLARED,
    COLLATION,
    CHARACTERS,
    BYTES,
    PRECISION,
    SCALE,
    SECOND_DIGITS,
    NULLABLE,
    DEFAULT,
    EXTRA,
    GENERATION,
    PRIVILEGES
};

static int64_t number(const char *text)
{
    return text ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* MariaDB shows SQL. MySQL shows the bare value, unless it is an expression. */
static const char *default_text(const MyCatalog *catalog, const SqlType *type, MYSQL_ROW row)
{
    const char *text = row[DEFAULT];
    if (!text || mydb_is_mariadb(catalog->db))
        return g_strcmp0(text, "NULL") == 0 ? NULL : arena_strdup(catalog->arena, text);
    if (strstr(row[EXTRA], "DEFAULT_GENERATED"))
        return mydb_catalog_expression(catalog, text);
    bool numeric = type->kind >= SQL_TYPE_BOOLEAN && type->kind <= SQL_TYPE_FLOAT;
    bool hex = type->kind == SQL_TYPE_BINARY && g_str_has_prefix(text, "0x");
    if (hex)
        return arena_printf(catalog->arena, "x'%s'", text + 2);
    return numeric ? arena_strdup(catalog->arena, text) : mydb_string(catalog->arena, text);
}

/* From MariaDB's nextval(`database`.`name`). A script may run in a database of another name. */
static const char *sequence_of(const MyCatalog *catalog, const char *text)
{
    if (!text || !g_str_has_prefix(text, "nextval(`"))
        return NULL;
    SqlLexer lexer = sql_lexer(SQL_MARIADB, text, strlen(text));
    SqlToken tokens[6];
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++)
        tokens[i] = sql_lex(&lexer);
    if (!sql_token_is(tokens[5], ")") || sql_lex(&lexer).kind != SQL_TOKEN_END)
        return NULL;
    bool own =
        g_str_equal(sql_token_text(SQL_MARIADB, tokens[2], catalog->arena), catalog->db->login.database);
    const char *start = tokens[own ? 4 : 2].start;
    return arena_strndup(catalog->arena, start, (size_t)(tokens[5].start - start));
}

static DbColumn read_column(const MyCatalog *catalog, MYSQL_ROW row)
{
    const MyTypeFacts facts = {row[TYPE],
                               row[DECLARED],
                               row[COLLATION],
                               number(row[CHARACTERS]),
                               number(row[BYTES]),
                               (int)number(row[PRECISION]),
                               (int)number(row[SCALE]),
                               (int)number(row[SECOND_DIGITS])};
    DbColumn column = {.name = arena_strdup(catalog->arena, row[NAME]),
                       .type = mydb_type(&facts, catalog->arena),
                       .not_null = g_str_equal(row[NULLABLE], "NO")};
    if (row[GENERATION] && *row[GENERATION])
        column.generated_text = mydb_catalog_expression(catalog, row[GENERATION]);
    else
        column.default_text = default_text(catalog, &column.type, row);
    column.sequence = sequence_of(catalog, column.default_text);
    column.serial = column.sequence || strstr(row[EXTRA], "auto_increment");
    column.engine_fills = !column.generated_text && !strstr(row[PRIVILEGES], "insert");
    return column;
}

static void note_privileges(const MyCatalog *catalog, DbTable *table)
{
    bool writes_some = false, lacks_needed = false;
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        writes_some |= !column->engine_fills && !column->generated_text;
        lacks_needed |= column->engine_fills && column->not_null && !column->default_text && !column->serial;
    }
    if (!table->unfillable && (!writes_some || lacks_needed || table->unreadable))
        table->unfillable =
            arena_printf(catalog->arena,
                         table->unreadable ? "this user may not read it; GRANT SELECT, INSERT ON %s"
                                           : "this user may not insert into it; GRANT INSERT ON %s",
                         table->sql_name);
}

static bool read_reference_systems(MyCatalog *catalog, GError **error)
{
    const char *source =
        mydb_is_mariadb(catalog->db)
            ? "g_table_name, g_geometry_column, srid FROM information_schema.geometry_columns"
              " WHERE g_table_schema"
            : "table_name, column_name, srs_id FROM information_schema.st_geometry_columns"
              " WHERE table_schema";
    g_autoptr(MYSQL_RES) result = mydb_select(catalog->db, error, "SELECT %s = %s", source, catalog->literal);
    for (MYSQL_ROW row; result && (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(catalog->tables, row[0]);
        int index = table ? mydb_column_index(table, row[1]) : -1;
        if (index >= 0)
            table->columns[index].type.srid = (int)number(row[2]);
    }
    return result != NULL;
}

bool mydb_read_columns(MyCatalog *catalog, GError **error)
{
    g_autoptr(MYSQL_RES) result = mydb_select(
        catalog->db, error,
        "SELECT table_name, column_name, data_type, column_type, collation_name,"
        " character_maximum_length, character_octet_length, numeric_precision, numeric_scale,"
        " datetime_precision, is_nullable, column_default, extra, generation_expression, privileges"
        " FROM information_schema.columns WHERE table_schema = %s ORDER BY ordinal_position",
        catalog->literal);
    if (!result)
        return false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(catalog->tables, row[TABLE]);
        if (table)
            table->column_count++;
    }
    mysql_data_seek(result, 0);
    bool spatial = false;
    for (MYSQL_ROW row; (row = mysql_fetch_row(result));) {
        DbTable *table = g_hash_table_lookup(catalog->tables, row[TABLE]);
        if (!table)
            continue;
        if (!table->columns) {
            table->columns = arena_new(catalog->arena, DbColumn, table->column_count);
            table->column_count = 0;
        }
        DbColumn column = table->columns[table->column_count++] = read_column(catalog, row);
        table->unreadable =
            (table->column_count == 1 || table->unreadable) && !strstr(row[PRIVILEGES], "select");
        spatial |= g_str_equal(column.type.name, "geometry");
    }
    GHashTableIter tables;
    g_hash_table_iter_init(&tables, catalog->tables);
    for (void *table; g_hash_table_iter_next(&tables, NULL, &table);)
        note_privileges(catalog, table);
    return !spatial || read_reference_systems(catalog, error);
}

int mydb_column_index(const DbTable *table, const char *name)
{
    for (size_t i = 0; name && i < table->column_count; i++)
        if (g_ascii_strcasecmp(table->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}
