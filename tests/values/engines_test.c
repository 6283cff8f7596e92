/* Each engine accepts the drawn, distinct and boundary values of each of its types. */
#include "support/database.h"

#include "sql/format.h"
#include "support/column.h"

enum { ROWS = 300 };

static void insert(Db *db, const DbTable *table, const GArray *values)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "DELETE FROM %s", table->sql_name);
    must_execute(db, sql->str);
    g_string_printf(sql, "INSERT INTO %s VALUES ", table->sql_name);
    for (size_t i = 0; i < values->len; i++) {
        g_string_append(sql, i ? ", (" : "(");
        sql_append_literal(sql, db->dialect, &g_array_index(values, SqlValue, i));
        g_string_append_c(sql, ')');
    }
    g_autoptr(GError) error = NULL;
    if (!db_execute(db, sql->str, &error))
        fail_msg("%s: %s\n%.300s", table->columns->type.declared, error->message, sql->str);
}

static void fill(Db *db, const DbTable *table, bool distinct)
{
    g_auto(Arena) arena = {0};
    Column *column = column_new(&arena, table->name, "x", &table->columns->type);
    column->spec.dialect = db->dialect;
    column->spec.distinct = distinct;
    column->spec.rows = ROWS;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(SqlValue));
    uint64_t rows = distinct ? MIN(ROWS, column_drawer(column)->capacity) : ROWS;
    for (uint64_t row = 0; row < rows; row++) {
        SqlValue value = distinct ? column_nth(column, row) : column_draw(column, row);
        g_array_append_val(values, value);
    }
    insert(db, table, values);
    if (!distinct) {
        insert(db, table, drawer_boundaries(&column->spec, &arena));
        return;
    }
    const char *count = db->dialect == SQL_POSTGRES ? "count(DISTINCT lower(x::text))" : "count(DISTINCT x)";
    assert_query(db, arena_printf(&arena, "SELECT %s FROM %s", count, table->sql_name),
                 arena_printf(&arena, "%d", (int)rows));
    if (table->columns->type.kind == SQL_TYPE_RANGE && table->columns->type.element->kind != SQL_TYPE_TEXT)
        assert_query(db,
                     arena_printf(&arena, "SELECT count(*) FROM %s a JOIN %s b ON a.x && b.x",
                                  table->sql_name, table->sql_name),
                     arena_printf(&arena, "%d", (int)rows));
}

/* `types` is divided by bars. */
static void check_types(SqlDialect dialect, const char *preamble, const char *types)
{
    g_auto(GStrv) list = g_strsplit(types, "|", 0);
    g_autoptr(GString) sql = g_string_new(preamble);
    for (size_t i = 0; list[i]; i++)
        g_string_append_printf(sql, "CREATE TABLE t%zu (x %s);\n", i, list[i]);
    g_autoptr(Db) db = open_scratch_with(dialect, sql->str);
    g_autoptr(DbSchema) schema = must_read_schema(db);
    assert_int_equal(schema->tables->len, g_strv_length(list));
    for (size_t i = 0; i < schema->tables->len; i++) {
        fill(db, schema->tables->pdata[i], false);
        fill(db, schema->tables->pdata[i], true);
    }
}

static void sqlite_accepts_its_types(void **state)
{
    check_types(SQL_SQLITE, "",
                "|integer|real|text|blob|numeric(6,2)|char(1) COLLATE NOCASE|datetime|boolean|json");
}

static void postgres_accepts_its_types(void **state)
{
    check_types(
        SQL_POSTGRES,
        "CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION cube;\n"
        "CREATE TYPE mood AS ENUM ('so so', 'a\"b');\n"
        "CREATE TYPE pair AS (a text, b int[], c mood, d bytea, e timestamptz, f bool, g jsonb);\n"
        "CREATE TYPE words AS RANGE (subtype = text); CREATE TYPE hours AS RANGE (subtype = time);\n",
        "bool|int2|int4|int8|numeric|numeric(3,3)|numeric(38,18)|float4|float8|money|text|char(1)|"
        "varchar(2)|char(5)|name|\"char\"|bytea|date|time|timetz|timestamp(0)|timestamptz|interval|uuid|"
        "json|jsonb|jsonpath|xml|bit(1)|bit(70)|varbit(4)|varbit|inet|cidr|macaddr|macaddr8|point|line|"
        "lseg|box|path|polygon|circle|tsvector|tsquery|pg_lsn|oid|xid|xid8|cid|tid|pg_snapshot|"
        "txid_snapshot|int2vector|oidvector|refcursor|regclass|regtype|regproc|regprocedure|regoper|"
        "regoperator|regrole|regnamespace|regconfig|regdictionary|regcollation|int4range|int8range|"
        "numrange|daterange|tsrange|tstzrange|int4multirange|tstzmultirange|words|hours|mood|pair|citext|"
        "hstore|ltree|lquery|ltxtquery|cube|int[]|text[]|varchar(3)[]|uuid[]|bytea[]|bool[]|jsonb[]|box[]|"
        "mood[]|pair[]|timestamptz[]|interval[]|daterange[]|inet[]");
}

static void mariadb_accepts_its_types(void **state)
{
    check_types(
        SQL_MARIADB, "",
        "bool|tinyint|tinyint unsigned|bigint unsigned|decimal(5,2)|float|double|bit(1)|bit(9)|year|date|"
        "time|datetime(3)|timestamp NULL|char(1)|varchar(2)|varchar(30) CHARACTER SET latin1|tinytext|text|"
        "binary(1)|binary(16)|varbinary(9)|blob|enum('a','b''c')|set('a','b','c d')|json|uuid|inet4|inet6|"
        "geometry|point|linestring|polygon|multipoint|multilinestring|multipolygon|geometrycollection");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sqlite_accepts_its_types),
        cmocka_unit_test(postgres_accepts_its_types),
        cmocka_unit_test(mariadb_accepts_its_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
