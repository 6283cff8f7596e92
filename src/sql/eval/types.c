/* The evaluator's types: their names, and which of them go together. */
#include "sql/eval/node.h"

#define INTEGER(bits) .kind = SQL_TYPE_INTEGER, .min = INT##bits##_MIN, .max = INT##bits##_MAX

static const SqlType *const described[] = {
    [TYPE_OTHER] = &(const SqlType){.kind = SQL_TYPE_OTHER, .name = "unknown"},
    [TYPE_LITERAL] = &(const SqlType){.kind = SQL_TYPE_TEXT, .name = "text"},
    [TYPE_ANY] = &(const SqlType){.kind = SQL_TYPE_ANY, .name = "any"},
    [TYPE_BOOL] = &(const SqlType){.kind = SQL_TYPE_BOOLEAN, .name = "bool"},
    [TYPE_INT2] = &(const SqlType){INTEGER(16), .name = "int2"},
    [TYPE_INT4] = &(const SqlType){INTEGER(32), .name = "int4"},
    [TYPE_INT8] = &(const SqlType){INTEGER(64), .name = "int8"},
    [TYPE_UNSIGNED] =
        &(const SqlType){.kind = SQL_TYPE_INTEGER, .name = "bigint", .max = INT64_MAX, .is_unsigned = true},
    [TYPE_NUMERIC] = &(const SqlType){.kind = SQL_TYPE_DECIMAL, .name = "numeric"},
    [TYPE_FLOAT4] = &(const SqlType){.kind = SQL_TYPE_FLOAT, .name = "float4", .precision = 24},
    [TYPE_FLOAT8] = &(const SqlType){.kind = SQL_TYPE_FLOAT, .name = "float8", .precision = 53},
    [TYPE_MONEY] = &(const SqlType){.kind = SQL_TYPE_DECIMAL, .name = "money", .precision = 19, .scale = 2},
    [TYPE_CITEXT] = &(const SqlType){.kind = SQL_TYPE_TEXT, .name = "citext", .ignores_case = true},
    [TYPE_VARCHAR] = &(const SqlType){.kind = SQL_TYPE_TEXT, .name = "varchar"},
    [TYPE_BPCHAR] = &(const SqlType){.kind = SQL_TYPE_TEXT, .name = "bpchar", .padded = true},
    [TYPE_TEXT] = &(const SqlType){.kind = SQL_TYPE_TEXT, .name = "text"},
    [TYPE_BYTEA] = &(const SqlType){.kind = SQL_TYPE_BINARY, .name = "bytea"},
    [TYPE_DATE] = &(const SqlType){.kind = SQL_TYPE_DATE, .name = "date"},
    [TYPE_TIMESTAMP] = &(const SqlType){.kind = SQL_TYPE_TIMESTAMP, .name = "timestamp", .precision = 6},
    [TYPE_TIMESTAMPTZ] = &(
        const SqlType){.kind = SQL_TYPE_TIMESTAMP, .name = "timestamptz", .precision = 6, .with_zone = true},
    [TYPE_TIME] = &(const SqlType){.kind = SQL_TYPE_TIME, .name = "time", .precision = 6},
    [TYPE_INTERVAL] = &(const SqlType){.kind = SQL_TYPE_INTERVAL, .name = "interval"},
    [TYPE_UUID] = &(const SqlType){.kind = SQL_TYPE_UUID, .name = "uuid"},
    [TYPE_JSON] = &(const SqlType){.kind = SQL_TYPE_JSON, .name = "json"},
    [TYPE_JSONB] = &(const SqlType){.kind = SQL_TYPE_JSON, .name = "jsonb"},
    [TYPE_ENUM] = &(const SqlType){.kind = SQL_TYPE_ENUM, .name = "enum"},
    [TYPE_ARRAY] = &(const SqlType){.kind = SQL_TYPE_ARRAY, .name = "array"},
    [TYPE_RANGE] = &(const SqlType){.kind = SQL_TYPE_RANGE, .name = "range"},
};

const SqlType *eval_type_described(TypeId id)
{
    return described[id];
}

static bool is_named(const SqlType *type, const char *name)
{
    return g_strcmp0(type->name, name) == 0;
}

static TypeId id_of(SqlDialect dialect, const SqlType *type)
{
    bool postgres = dialect == SQL_POSTGRES;
    switch (type->kind) {
    case SQL_TYPE_BOOLEAN:
        return postgres ? TYPE_BOOL : TYPE_INT8;
    case SQL_TYPE_INTEGER:
        if (!postgres)
            return type->is_unsigned ? TYPE_UNSIGNED : TYPE_INT8;
        return type->max == INT16_MAX ? TYPE_INT2 : type->max == INT32_MAX ? TYPE_INT4 : TYPE_INT8;
    case SQL_TYPE_DECIMAL:
        return is_named(type, "money") ? TYPE_MONEY : TYPE_NUMERIC;
    case SQL_TYPE_FLOAT:
        return type->precision > 0 && type->precision <= 24 ? TYPE_FLOAT4 : TYPE_FLOAT8;
    case SQL_TYPE_TEXT:
        if (postgres && (type->padded || is_named(type, "bpchar")))
            return TYPE_BPCHAR;
        return is_named(type, "citext")                ? TYPE_CITEXT
               : postgres && is_named(type, "varchar") ? TYPE_VARCHAR
                                                       : TYPE_TEXT;
    case SQL_TYPE_BINARY:
        return TYPE_BYTEA;
    case SQL_TYPE_DATE:
        return TYPE_DATE;
    case SQL_TYPE_TIME:
        return type->with_zone ? TYPE_OTHER : TYPE_TIME;
    case SQL_TYPE_TIMESTAMP:
        return postgres && type->with_zone ? TYPE_TIMESTAMPTZ : TYPE_TIMESTAMP;
    case SQL_TYPE_INTERVAL:
        return TYPE_INTERVAL;
    case SQL_TYPE_UUID:
        return TYPE_UUID;
    case SQL_TYPE_JSON:
        return dialect == SQL_MARIADB ? TYPE_TEXT : is_named(type, "jsonb") ? TYPE_JSONB : TYPE_JSON;
    case SQL_TYPE_ENUM:
        return postgres ? TYPE_ENUM : TYPE_TEXT;
    case SQL_TYPE_ARRAY:
        return type->element ? TYPE_ARRAY : TYPE_OTHER;
    case SQL_TYPE_RANGE:
        return type->element ? TYPE_RANGE : TYPE_OTHER;
    default:
        return TYPE_OTHER;
    }
}

Type eval_type_of(SqlDialect dialect, const SqlType *type)
{
    Type result = TYPE(id_of(dialect, type));
    if (result.id == TYPE_ARRAY || result.id == TYPE_RANGE) {
        type = type->element;
        result.element = id_of(dialect, type) < TYPE_ARRAY ? id_of(dialect, type) : TYPE_OTHER;
    }
    result.labels = type->kind == SQL_TYPE_ENUM ? type : NULL;
    return result;
}

typedef struct {
    const char *name;
    TypeId id;
    int argument; /* if none is written */
    TypeId element;
} Spelling;

static const Spelling postgres_spellings[] = {
    {"boolean", TYPE_BOOL, 0, 0},
    {"smallint", TYPE_INT2, 0, 0},
    {"integer", TYPE_INT4, 0, 0},
    {"int", TYPE_INT4, 0, 0},
    {"bigint", TYPE_INT8, 0, 0},
    {"decimal", TYPE_NUMERIC, 0, 0},
    {"real", TYPE_FLOAT4, 0, 0},
    {"double precision", TYPE_FLOAT8, 0, 0},
    {"float", TYPE_FLOAT8, 0, 0},
    {"character varying", TYPE_VARCHAR, 0, 0},
    {"character", TYPE_BPCHAR, 1, 0},
    {"char", TYPE_BPCHAR, 1, 0},
    {"timestamp without time zone", TYPE_TIMESTAMP, 0, 0},
    {"timestamp with time zone", TYPE_TIMESTAMPTZ, 0, 0},
    {"time without time zone", TYPE_TIME, 0, 0},
    {"int4range", TYPE_RANGE, 0, TYPE_INT4},
    {"int8range", TYPE_RANGE, 0, TYPE_INT8},
    {"numrange", TYPE_RANGE, 0, TYPE_NUMERIC},
    {"daterange", TYPE_RANGE, 0, TYPE_DATE},
    {"tsrange", TYPE_RANGE, 0, TYPE_TIMESTAMP},
    {"tstzrange", TYPE_RANGE, 0, TYPE_TIMESTAMPTZ},
    {0},
};

static const Spelling mysql_spellings[] = {
    {"signed", TYPE_INT8, 0, 0},
    {"signed integer", TYPE_INT8, 0, 0},
    {"integer", TYPE_INT8, 0, 0},
    {"unsigned", TYPE_UNSIGNED, 0, 0},
    {"unsigned integer", TYPE_UNSIGNED, 0, 0},
    {"decimal", TYPE_NUMERIC, 10, 0},
    {"double", TYPE_FLOAT8, 0, 0},
    {"char", TYPE_TEXT, 0, 0},
    {"char charset utf8mb4", TYPE_TEXT, 0, 0},
    {"datetime", TYPE_TIMESTAMP, -1, 0},
    {"time", TYPE_TIME, -1, 0},
    {0},
};

/* An enum among the types of the scope's columns. Other names may be domains, whose checks we cannot see. */
static const SqlType *find_enum(const SqlScope *scope, const char *name)
{
    for (size_t i = 0; i < scope->column_count; i++) {
        const SqlType *type = scope->columns[i].type;
        type = type && type->kind == SQL_TYPE_ARRAY ? type->element : type;
        if (type && type->kind == SQL_TYPE_ENUM && type->name && g_ascii_strcasecmp(type->name, name) == 0)
            return type;
    }
    return NULL;
}

static const SqlType *find_base(const Binder *binder, const char *name, int *argument)
{
    for (const Spelling *row = binder->dialect == SQL_POSTGRES ? postgres_spellings : mysql_spellings;
         row->name; row++) {
        if (strcmp(row->name, name) != 0)
            continue;
        SqlType *type = arena_copy(binder->arena, described[row->id], sizeof *type);
        type->element = row->element ? described[row->element] : NULL;
        type->precision = row->argument < 0 ? 0 : type->precision;
        *argument = *argument < 0 && row->argument > 0 ? row->argument : *argument;
        return type;
    }
    for (TypeId id = TYPE_BOOL; id <= TYPE_JSONB; id++)
        if (is_named(described[id], name))
            return described[id];
    return find_enum(binder->scope, name);
}

/* Leaves "numeric" of public."numeric"(5,2), and reads the arguments. False if they are not plain numbers. */
static bool split_name(GString *name, int arguments[2])
{
    g_string_replace(name, "\"", "", 0);
    const char *dot = strrchr(name->str, '.');
    g_string_erase(name, 0, dot ? dot + 1 - name->str : 0);
    char *open = strchr(name->str, '('), *at = open;
    if (!open)
        return true;
    for (int i = 0; i < 2 && (i == 0 || *at == ','); i++) {
        int64_t number = g_ascii_strtoll(at + 1, &at, 10);
        if (number < 0 || number > INT32_MAX)
            return false;
        arguments[i] = (int)number;
    }
    if (*at != ')')
        return false;
    g_string_erase(name, open - name->str, at + 1 - open);
    g_strstrip(name->str);
    return true;
}

const SqlType *eval_type_named(const Binder *binder, const char *name)
{
    static const TypeId by_affinity[] = {[AFFINITY_BLOB] = TYPE_BYTEA,
                                         [AFFINITY_TEXT] = TYPE_TEXT,
                                         [AFFINITY_NUMERIC] = TYPE_NUMERIC,
                                         [AFFINITY_INTEGER] = TYPE_INT8,
                                         [AFFINITY_REAL] = TYPE_FLOAT8};
    if (binder->dialect == SQL_SQLITE)
        return described[by_affinity[eval_affinity_named(name)]];
    bool array = g_str_has_suffix(name, "[]");
    g_autoptr(GString) base_name = g_string_new_len(name, (gssize)strlen(name) - (array ? 2 : 0));
    int arguments[2] = {-1, 0};
    const SqlType *base =
        split_name(base_name, arguments) ? find_base(binder, base_name->str, arguments) : NULL;
    if (!base)
        return NULL;
    SqlType *type = arena_copy(binder->arena, base, sizeof *base);
    type->declared = name;
    if (arguments[0] >= 0) {
        if (type->kind == SQL_TYPE_INTERVAL || (type->kind == SQL_TYPE_TEXT && arguments[0] == 0))
            return NULL;
        if (type->kind == SQL_TYPE_TEXT)
            type->length = arguments[0];
        else
            type->precision = arguments[0];
        type->scale = arguments[1];
    }
    SqlType list = {.kind = SQL_TYPE_ARRAY, .name = "array", .declared = name, .element = type};
    return array ? arena_copy(binder->arena, &list, sizeof list) : type;
}

static bool same_enum(const SqlType *a, const SqlType *b)
{
    return !a || !b || g_strcmp0(a->name, b->name) == 0;
}

static TypeId wider(TypeId a, TypeId b, Unification purpose)
{
    if (a == b)
        return a;
    if (IS_NUMBER(a) && IS_NUMBER(b))
        return MAX(a, b) == TYPE_FLOAT4 && purpose == FOR_OPERATOR ? TYPE_FLOAT8 : MAX(a, b);
    if (IS_TEXT(a) && IS_TEXT(b)) /* whether the padding stays would depend on their order */
        return purpose == FOR_RESULT && (a == TYPE_BPCHAR || b == TYPE_BPCHAR) ? TYPE_OTHER : MAX(a, b);
    return IS_MOMENT(a) && IS_MOMENT(b) ? MAX(a, b) : TYPE_OTHER;
}

Type eval_unify(const Binder *binder, const Node *const *nodes, size_t count, Unification purpose)
{
    if (binder->dialect == SQL_SQLITE)
        return TYPE(TYPE_ANY);
    bool mysql = sql_is_mysql_family(binder->dialect), has_string = false;
    Type type = TYPE(TYPE_LITERAL);
    for (size_t i = 0; i < count; i++) {
        Type next = nodes[i]->type;
        if (next.id == TYPE_LITERAL) {
            has_string |= nodes[i]->value.kind != SQL_NULL;
        } else if (type.id == TYPE_LITERAL) {
            type = next;
        } else {
            type.id = same_enum(type.labels, next.labels)
                          ? wider(type.id, next.id, mysql ? FOR_OPERATOR : purpose)
                          : TYPE_OTHER;
            type.element = wider(type.element, next.element, FOR_RESULT);
        }
    }
    if (type.id == TYPE_LITERAL)
        return TYPE(TYPE_TEXT);
    if (mysql && type.id == TYPE_FLOAT4)
        return TYPE(TYPE_FLOAT8);
    if (!mysql || !has_string || IS_TEXT(type.id))
        return type;
    /* MySQL compares a string as a double or a datetime, but a CASE that may give one gives only strings. */
    if (purpose == FOR_RESULT)
        return TYPE(TYPE_OTHER);
    return IS_NUMBER(type.id) ? TYPE(TYPE_FLOAT8) : type.id == TYPE_DATE ? TYPE(TYPE_TIMESTAMP) : type;
}
