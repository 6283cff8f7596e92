#include "db/guess.h"

#include "sql/lexer.h"

enum { MOST_BYTES = 1 << 20, SIGN_TOKENS = 3 };

typedef const char *const Sign[SIGN_TOKENS]; /* tokens in a row */

static Sign sqlite_signs[] = {{"autoincrement"},    {"pragma"},        {"without", "rowid"},
                              {")", "strict"},      {"raise", "("},    {"nocase"},
                              {"virtual", "table"}, {"strftime", "("}, {"sqlite_sequence"}};

static Sign postgres_signs[] = {
    {"::"},
    {"serial", "primary"},
    {"serial", "not"},
    {"bigserial"},
    {"timestamptz"},
    {"bytea"},
    {"jsonb"},
    {"plpgsql"},
    {"nextval"},
    {"gen_random_uuid"},
    {"search_path"},
    {"pg_catalog"},
    {"public", "."},
    {"time", "zone", "not"},
    {"with", "time", "zone"},
    {"as", "identity"},
    {"as", "enum"},
    {"owner", "to"},
    {"create", "extension"},
    {"create", "domain"},
    {"create", "type"},
    {"create", "sequence"},
    {"comment", "on"},
    {"partition", "of"},
    {"inherits", "("},
    {"[", "]"},
    {"character", "varying"},
    {"using", "gin"},
    {"using", "gist"},
    {"timestamp", "(", "3"},
    {"execute", "function"},
    {"~"},
};

static Sign mysql_signs[] = {
    {"auto_increment"},
    {"engine", "="},
    {"innodb"},
    {"charset"},
    {"character", "set"},
    {"utf8mb4"},
    {"on", "update", "current_timestamp"},
    {"unique", "key"},
    {",", "fulltext"},
    {"longtext"},
    {"mediumtext"},
    {"tinyint"},
    {"unsigned"},
    {"foreign_key_checks"},
    {"datetime", "(", "3"},
    {"lock", "tables"},
};

static const struct {
    SqlDialect dialect;
    const Sign *signs;
    size_t count;
} engines[] = {{SQL_SQLITE, sqlite_signs, G_N_ELEMENTS(sqlite_signs)},
               {SQL_POSTGRES, postgres_signs, G_N_ELEMENTS(postgres_signs)},
               {SQL_MYSQL, mysql_signs, G_N_ELEMENTS(mysql_signs)}};

static bool shows(const Sign sign, SqlToken token, SqlLexer rest)
{
    for (size_t i = 0; i < SIGN_TOKENS && sign[i]; i++)
        if (!sql_token_is(i ? sql_lex(&rest) : token, sign[i]))
            return false;
    return true;
}

/* How many different signs of an engine there are. */
static int count_signs(size_t engine, const DbScript *scripts, size_t count)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        SqlLexer lexer =
            sql_lexer(engines[engine].dialect, scripts[i].text, strnlen(scripts[i].text, MOST_BYTES));
        for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;)
            for (size_t sign = 0; sign < engines[engine].count; sign++)
                seen |= (uint64_t)shows(engines[engine].signs[sign], token, lexer) << sign;
    }
    return __builtin_popcountll(seen);
}

SqlDialect db_guess_dialect(const DbScript *scripts, size_t count)
{
    size_t best = 0;
    /* Other engines' type names are common in SQLite files, but not the other way round. */
    int most = 2 * count_signs(0, scripts, count);
    for (size_t engine = 1; engine < G_N_ELEMENTS(engines); engine++) {
        int signs = count_signs(engine, scripts, count);
        if (signs > most) {
            most = signs;
            best = engine;
        }
    }
    return engines[best].dialect;
}

const char *db_guess_advice(SqlDialect dialect)
{
    return dialect == SQL_POSTGRES ? "this looks like a PostgreSQL schema, so pass --engine postgres"
           : dialect == SQL_SQLITE
               ? "the file was read as SQLite's; for another engine pass --engine postgres, mariadb or mysql"
               : "this looks like a MySQL or MariaDB schema, so pass --engine mysql or --engine mariadb";
}

static SqlDialect dialect_of_type(const SqlType *type)
{
    static const char *const postgres[] = {
        "serial", "bigserial", "smallserial", "serial?", "timestamptz",
        "bytea",  "tsvector",  "citext",      "*[]",     "timestamp with* time zone"};
    for (size_t i = 0; i < G_N_ELEMENTS(postgres); i++)
        if (g_pattern_match_simple(postgres[i], type->name))
            return SQL_POSTGRES;
    return strstr(type->name, "auto_increment") ? SQL_MYSQL : SQL_SQLITE;
}

bool db_refuse_foreign_types(Db *scratch, const DbScript *scripts, size_t count, GError **error)
{
    if (count_signs(0, scripts, count))
        return true;
    g_autoptr(DbSchema) schema = db_read_schema(scratch, error);
    for (guint t = 0; schema && t < schema->tables->len; t++) {
        const DbTable *table = schema->tables->pdata[t];
        for (const DbColumn *column = table->columns; column < table->columns + table->column_count;
             column++) {
            SqlDialect dialect = dialect_of_type(&column->type);
            if (dialect != SQL_SQLITE)
                return error_set(error, ERROR_INPUT,
                                 "%s.%s has the type %s; %s (or --engine sqlite, if it is for SQLite)",
                                 table->label, column->name, column->type.declared, db_guess_advice(dialect));
        }
    }
    return schema != NULL;
}
