#include "db/mysql/catalog.h"
#include "sql/format.h"
#include "sql/lexer.h"

static const struct {
    const char *names; /* each between spaces */
    SqlTypeKind kind;
    int bits;
} kinds[] = {
    {" tinyint ", SQL_TYPE_INTEGER, 8},
    {" smallint ", SQL_TYPE_INTEGER, 16},
    {" mediumint ", SQL_TYPE_INTEGER, 24},
    {" int ", SQL_TYPE_INTEGER, 32},
    {" bigint ", SQL_TYPE_INTEGER, 64},
    {" bit year ", SQL_TYPE_INTEGER, 0},
    {" decimal ", SQL_TYPE_DECIMAL, 0},
    {" float ", SQL_TYPE_FLOAT, 24},
    {" double ", SQL_TYPE_FLOAT, 53},
    {" char varchar tinytext text mediumtext longtext ", SQL_TYPE_TEXT, 0},
    {" binary varbinary tinyblob blob mediumblob longblob vector ", SQL_TYPE_BINARY, 0},
    {" date ", SQL_TYPE_DATE, 0},
    {" time ", SQL_TYPE_TIME, 0},
    {" datetime timestamp ", SQL_TYPE_TIMESTAMP, 0},
    {" uuid ", SQL_TYPE_UUID, 0},
    {" json ", SQL_TYPE_JSON, 0},
    {" enum ", SQL_TYPE_ENUM, 0},
    {" set ", SQL_TYPE_SET, 0},
};

static bool is_named(const SqlType *type, const char *names)
{
    size_t length = strlen(type->name);
    for (const char *at = names; (at = strstr(at + 1, type->name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void describe_integer(SqlType *type, int bits, const MyTypeFacts *facts)
{
    if (is_named(type, " year ")) {
        type->min = 1901;
        type->max = 2155;
        return;
    }
    if (is_named(type, " bit ")) {
        bits = facts->precision;
        type->is_unsigned = true;
    }
    int magnitude = MIN(bits - !type->is_unsigned, 63);
    type->max = (int64_t)((UINT64_C(1) << magnitude) - 1);
    type->min = type->is_unsigned ? 0 : -type->max - 1;
    if (bits == 1 || g_str_has_prefix(type->declared, "tinyint(1)"))
        type->kind = SQL_TYPE_BOOLEAN;
}

static void describe_moment(SqlType *type, const MyTypeFacts *facts)
{
    int64_t first = sql_days_from_civil((SqlCivilDate){1000, 1, 1});
    int64_t last = sql_days_from_civil((SqlCivilDate){9999, 12, 31});
    type->precision = facts->second_digits;
    type->with_zone = is_named(type, " timestamp ");
    if (type->kind == SQL_TYPE_DATE) {
        type->min = first;
        type->max = last;
    } else if (type->kind == SQL_TYPE_TIMESTAMP) {
        type->min = type->with_zone ? SQL_SECOND : first * SQL_DAY;
        type->max = type->with_zone ? INT32_MAX * SQL_SECOND : (last + 1) * SQL_DAY - SQL_SECOND;
    }
}

static void describe_length(SqlType *type, const MyTypeFacts *facts)
{
    type->padded = is_named(type, " char binary vector ");
    if (is_named(type, " longtext longblob "))
        return;
    type->length = type->kind == SQL_TYPE_BINARY ? facts->bytes : facts->characters;
    if (!is_named(type, " tinytext text mediumtext "))
        return;
    /* Their limits count bytes, which are those of UTF-8 unless the set has wide characters. */
    bool wide = facts->characters < facts->bytes;
    type->length_in_bytes = !wide;
    type->length = wide ? facts->bytes / 4 : facts->bytes;
}

static void describe_collation(SqlType *type, const char *collation)
{
    static const char *const all_of_unicode[] = {"utf8mb4_", "utf16", "utf32_", "gb18030_"};
    type->ascii_only = true;
    for (size_t i = 0; i < G_N_ELEMENTS(all_of_unicode); i++)
        type->ascii_only &= !g_str_has_prefix(collation, all_of_unicode[i]);
    type->ignores_case = g_str_has_suffix(collation, "_ci") || strstr(collation, "_ai_");
    type->sorts_by_bytes = g_str_has_suffix(collation, "_bin");
}

/* The catalog shows ? for a character beyond U+FFFF, so such a label is not known. The engine also takes a
 * label's number, which serves when no other label is left. */
static void read_labels(SqlType *type, Arena *arena)
{
    GPtrArray *labels = arena_list(arena);
    SqlLexer lexer = sql_lexer(SQL_MYSQL, type->declared, strlen(type->declared));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        bool quoted = token.kind == SQL_TOKEN_STRING || token.kind == SQL_TOKEN_BLOB;
        char *label = quoted ? sql_token_text(SQL_MYSQL, token, arena) : NULL;
        if (label && (type->ascii_only || !strchr(label, '?')))
            g_ptr_array_add(labels, label);
    }
    if (labels->len == 0)
        g_ptr_array_add(labels, (char *)"1");
    type->labels = (const char **)labels->pdata;
    type->label_count = labels->len;
}

static void describe_geometry(SqlType *type)
{
    if (is_named(type, " geomcollection "))
        type->name = "geometrycollection";
    if (!is_named(type,
                  " point linestring polygon multipoint multilinestring multipolygon geometrycollection "))
        return;
    type->shape = type->name;
    type->name = "geometry";
}

SqlType mydb_type(const MyTypeFacts *facts, Arena *arena)
{
    SqlType type = {.name = arena_strdup(arena, facts->name),
                    .declared = arena_strdup(arena, facts->declared)};
    int bits = 0;
    for (size_t i = 0; !type.kind && i < G_N_ELEMENTS(kinds); i++) {
        type.kind = is_named(&type, kinds[i].names) ? kinds[i].kind : SQL_TYPE_OTHER;
        bits = kinds[i].bits;
    }
    if (facts->collation)
        describe_collation(&type, facts->collation);
    else
        type.is_unsigned = !strchr(type.declared, '\'') && strstr(type.declared, " unsigned");
    /* float(7,2) refuses what decimal(7,2) does. */
    if (type.kind == SQL_TYPE_FLOAT && strchr(type.declared, ','))
        type.kind = SQL_TYPE_DECIMAL;
    switch (type.kind) {
    case SQL_TYPE_INTEGER:
        describe_integer(&type, bits, facts);
        break;
    case SQL_TYPE_DECIMAL:
        /* A float holds only six digits exactly. */
        type.precision = bits == 24 ? MIN(facts->precision, MAX(6, facts->scale)) : facts->precision;
        type.scale = facts->scale;
        break;
    case SQL_TYPE_FLOAT:
        type.precision = bits;
        break;
    case SQL_TYPE_TEXT:
    case SQL_TYPE_BINARY:
        describe_length(&type, facts);
        break;
    case SQL_TYPE_DATE:
    case SQL_TYPE_TIME:
    case SQL_TYPE_TIMESTAMP:
        describe_moment(&type, facts);
        break;
    case SQL_TYPE_ENUM:
    case SQL_TYPE_SET:
        read_labels(&type, arena);
        break;
    default:
        describe_geometry(&type);
    }
    return type;
}
