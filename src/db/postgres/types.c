#include "db/postgres/types.h"

#include "sql/lexer.h"

enum { MONEY_OID = 790, DEFAULT_COLLATION_OID = 100 };

#define INTEGER(NAME, MIN, MAX)                                                                              \
    {                                                                                                        \
        .kind = SQL_TYPE_INTEGER, .name = (NAME), .min = (MIN), .max = (MAX)                                 \
    }
#define CLOCK(KIND, NAME, ZONE)                                                                              \
    {                                                                                                        \
        .kind = (KIND), .name = (NAME), .precision = 6, .with_zone = (ZONE)                                  \
    }

/* The OIDs of built-in types never change. */
static const struct {
    Oid oid;
    SqlType type;
} builtins[] = {
    {23, INTEGER("int4", INT32_MIN, INT32_MAX)},
    {20, INTEGER("int8", INT64_MIN, INT64_MAX)},
    {21, INTEGER("int2", INT16_MIN, INT16_MAX)},
    {26, INTEGER("oid", 0, UINT32_MAX)},
    {25, {.kind = SQL_TYPE_TEXT, .name = "text"}},
    {1043, {.kind = SQL_TYPE_TEXT, .name = "varchar"}},
    {1042, {.kind = SQL_TYPE_TEXT, .name = "bpchar", .padded = true}},
    {19, {.kind = SQL_TYPE_TEXT, .name = "name", .length = 63, .length_in_bytes = true}},
    {18, {.kind = SQL_TYPE_TEXT, .name = "char", .length = 1, .ascii_only = true, .sorts_by_bytes = true}},
    {16, {.kind = SQL_TYPE_BOOLEAN, .name = "bool"}},
    {17, {.kind = SQL_TYPE_BINARY, .name = "bytea"}},
    {1700, {.kind = SQL_TYPE_DECIMAL, .name = "numeric"}},
    {MONEY_OID, {.kind = SQL_TYPE_DECIMAL, .name = "money", .precision = 18, .scale = 2}},
    {700, {.kind = SQL_TYPE_FLOAT, .name = "float4", .precision = 24}},
    {701, {.kind = SQL_TYPE_FLOAT, .name = "float8", .precision = 53}},
    {1082, {.kind = SQL_TYPE_DATE, .name = "date"}},
    {1083, CLOCK(SQL_TYPE_TIME, "time", false)},
    {1266, CLOCK(SQL_TYPE_TIME, "timetz", true)},
    {1114, CLOCK(SQL_TYPE_TIMESTAMP, "timestamp", false)},
    {1184, CLOCK(SQL_TYPE_TIMESTAMP, "timestamptz", true)},
    {1186, CLOCK(SQL_TYPE_INTERVAL, "interval", false)},
    {2950, {.kind = SQL_TYPE_UUID, .name = "uuid"}},
    {114, {.kind = SQL_TYPE_JSON, .name = "json"}},
    {3802, {.kind = SQL_TYPE_JSON, .name = "jsonb"}},
    {1560, {.kind = SQL_TYPE_BITS, .name = "bit", .padded = true}},
    {1562, {.kind = SQL_TYPE_BITS, .name = "varbit"}},
};

/* `inner` is a domain's base, an array's element, or the bounds of a range or a multirange. */
static const char types_format[] =
    "SELECT t.oid, t.typname, t.typtype, t.typnotnull, t.typcollation, t.typrelid,"
    "  pg_get_expr(t.typdefaultbin, 0) AS fallback, i.oid AS inner,"
    "  CASE WHEN t.typtype <> 'b' THEN format_type(i.oid, t.typtypmod) END AS inner_declared"
    " FROM pg_type t LEFT JOIN (SELECT unnest(ARRAY[rngtypid, %s]) AS oid, rngsubtype FROM pg_range) r USING "
    "(oid),"
    "  LATERAL (SELECT CASE WHEN t.typinput = 'array_in'::regproc THEN t.typelem"
    "    ELSE coalesce(r.rngsubtype, nullif(t.typbasetype, 0)) END) i(oid)";

/* An enum's labels, a domain's checks, and the fields of the composite types that are in use. */
static const char members_query[] =
    "SELECT enumtypid AS owner, enumsortorder AS place, enumlabel::text AS name, NULL AS text, 0::oid AS type"
    "  FROM pg_enum"
    " UNION ALL SELECT contypid, 0, conname, pg_get_expr(conbin, 0), 0 FROM pg_constraint"
    "  WHERE contypid <> 0 AND contype = 'c'"
    " UNION ALL SELECT t.oid, attnum, attname, format_type(atttypid, atttypmod), atttypid"
    "  FROM pg_type t JOIN pg_attribute ON attrelid = typrelid WHERE attnum > 0 AND NOT attisdropped"
    "  AND ARRAY[t.oid, t.typarray] && ARRAY(SELECT atttypid FROM pg_attribute UNION SELECT typbasetype FROM "
    "pg_type)"
    " ORDER BY 1, 2, 3";

/* The database's own collation comes under the OID of "default". Provider b is the built-in one. */
static const char collations_format[] =
    "SELECT oid, NOT collisdeterministic AS ignores_case,"
    "  collprovider = 'b' OR collprovider = 'c' AND collcollate ~* '^(C|POSIX|C\\.utf-?8)$' AS bytewise"
    "  FROM pg_collation WHERE collprovider <> 'd'"
    " UNION ALL SELECT %d, false, provider = 'b' OR provider = 'c' AND datcollate ~* '^(C|POSIX|C\\.utf-?8)$'"
    "  FROM pg_database d, coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') provider"
    "  WHERE datname = current_database()";

struct PgTypes {
    Arena *arena;
    bool unicode;
    PGresult *types, *members, *collations;
    GHashTable *type_rows, *member_rows, *collation_rows; /* an OID to its first row, plus one */
};

static GHashTable *index_rows(const PGresult *result, const char *column)
{
    GHashTable *rows = g_hash_table_new(NULL, NULL);
    for (int row = PQntuples(result) - 1; row >= 0; row--)
        g_hash_table_insert(rows, GUINT_TO_POINTER(pg_integer(result, row, column)),
                            GINT_TO_POINTER(row + 1));
    return rows;
}

/* -1 if there is none, whose cells libpq gives as NULL. */
static int find_row(GHashTable *rows, Oid oid)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(rows, GUINT_TO_POINTER(oid))) - 1;
}

PgTypes *pg_types_read(PGconn *link, Arena *arena, GError **error)
{
    g_autofree char *types_query =
        g_strdup_printf(types_format, PQserverVersion(link) >= 140000 ? "rngmultitypid" : "0");
    g_autofree char *collations_query = g_strdup_printf(collations_format, DEFAULT_COLLATION_OID);
    PgTypes *types = g_new0(PgTypes, 1);
    types->arena = arena;
    types->unicode = g_strcmp0(PQparameterStatus(link, "server_encoding"), "UTF8") == 0;
    bool done = (types->types = pg_fetch(link, types_query, error)) &&
                (types->members = pg_fetch(link, members_query, error)) &&
                (types->collations = pg_fetch(link, collations_query, error));
    types->type_rows = index_rows(types->types, "oid");
    types->member_rows = index_rows(types->members, "owner");
    types->collation_rows = index_rows(types->collations, "oid");
    if (!done)
        g_clear_pointer(&types, pg_types_free);
    return types;
}

void pg_types_free(PgTypes *types)
{
    if (!types)
        return;
    PQclear(types->types);
    PQclear(types->members);
    PQclear(types->collations);
    g_hash_table_unref(types->type_rows);
    g_hash_table_unref(types->member_rows);
    g_hash_table_unref(types->collation_rows);
    g_free(types);
}

/* A type's row in the catalog. */
typedef struct {
    int row;
    char form; /* pg_type.typtype, or 'a' for an array */
    Oid inner;
    int first_member, member_count;
} Entry;

static Entry find_entry(const PgTypes *types, Oid oid)
{
    Entry entry = {.row = find_row(types->type_rows, oid), .first_member = find_row(types->member_rows, oid)};
    if (entry.row < 0)
        return entry;
    entry.inner = (Oid)pg_integer(types->types, entry.row, "inner");
    entry.form = *pg_text(types->types, entry.row, "typtype");
    if (entry.form == 'b' && entry.inner)
        entry.form = 'a';
    for (int row = entry.first_member;
         row >= 0 && row < PQntuples(types->members) && pg_integer(types->members, row, "owner") == oid;
         row++)
        entry.member_count++;
    return entry;
}

static const SqlType *find_builtin(Oid oid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (builtins[i].oid == oid)
            return &builtins[i].type;
    return NULL;
}

/* Reads what stands in the parentheses of numeric(10,2), timestamp(3), vector(3) or geometry(Point,4326). */
static void apply_modifiers(SqlType *type, Arena *arena)
{
    const char *open = strrchr(type->declared, '(');
    if (!open || strchr(open, '"'))
        return;
    const char *comma = strchr(open, ',');
    int first = (int)g_ascii_strtoll(open + 1, NULL, 10);
    int second = comma ? (int)g_ascii_strtoll(comma + 1, NULL, 10) : 0;
    if (type->kind == SQL_TYPE_DECIMAL) {
        type->precision = first;
        type->scale = MAX(second, 0);
    } else if (type->precision) {
        type->precision = first;
    } else if (g_ascii_isalpha(open[1])) {
        g_autofree char *shape = g_ascii_strdown(open + 1, (gssize)strcspn(open + 1, ",)"));
        type->shape = g_str_equal(shape, "geometry") ? NULL : arena_strdup(arena, shape);
        type->srid = second;
    } else {
        type->length = first;
    }
}

bool pg_types_ignore_case(const PgTypes *types, Oid collation)
{
    int row = find_row(types->collation_rows, collation);
    return row >= 0 && pg_flag(types->collations, row, "ignores_case");
}

static void apply_collation(const PgTypes *types, SqlType *type, Oid collation)
{
    int row = find_row(types->collation_rows, collation);
    type->ascii_only |= !types->unicode;
    type->ignores_case |= pg_types_ignore_case(types, collation);
    type->sorts_by_bytes |= row >= 0 && !type->ignores_case && pg_flag(types->collations, row, "bytewise");
}

static const SqlType *resolve_part(const PgTypes *types, Oid oid, const char *declared, Oid collation)
{
    SqlType type = pg_types_resolve(types, oid, declared, collation);
    return arena_copy(types->arena, &type, sizeof type);
}

static void add_members(const PgTypes *types, const Entry *entry, SqlType *type)
{
    size_t count = (size_t)entry->member_count;
    bool labelled = entry->form == 'e';
    if (labelled) {
        type->kind = SQL_TYPE_ENUM;
        type->labels = arena_new(types->arena, const char *, type->label_count = count);
    } else {
        type->kind = SQL_TYPE_COMPOSITE;
        type->fields = arena_new(types->arena, const SqlType *, type->field_count = count);
    }
    for (int i = 0, row = entry->first_member; i < entry->member_count; i++, row++) {
        if (labelled)
            type->labels[i] = arena_strdup(types->arena, pg_text(types->members, row, "name"));
        else
            type->fields[i] = resolve_part(types, (Oid)pg_integer(types->members, row, "type"),
                                           pg_text(types->members, row, "text"), 0);
    }
}

SqlType pg_types_resolve(const PgTypes *types, Oid oid, const char *declared, Oid collation)
{
    Entry entry = find_entry(types, oid);
    SqlType type = {.name = "unknown", .declared = arena_strdup(types->arena, declared)};
    if (entry.row < 0)
        return type;
    const char *inner_declared = pg_text(types->types, entry.row, "inner_declared");
    if (!collation)
        collation = (Oid)pg_integer(types->types, entry.row, "typcollation");
    if (entry.form == 'd')
        return pg_types_resolve(types, entry.inner, inner_declared, collation);

    g_autofree char *name = g_ascii_strdown(pg_text(types->types, entry.row, "typname"), -1);
    type.name = arena_strdup(types->arena, name);
    if (entry.form == 'a') {
        g_autofree char *element = g_strndup(declared, strlen(declared) - strlen("[]"));
        type.kind = SQL_TYPE_ARRAY;
        type.element = resolve_part(types, entry.inner, element, collation);
    } else if (entry.form == 'r' || entry.form == 'm') {
        type.kind = entry.form == 'r' ? SQL_TYPE_RANGE : SQL_TYPE_MULTIRANGE;
        type.element = resolve_part(types, entry.inner, inner_declared, 0);
    } else if (entry.form == 'e' || entry.form == 'c') {
        add_members(types, &entry, &type);
    } else {
        const char *kept = type.declared;
        if (find_builtin(oid))
            type = *find_builtin(oid);
        else if (g_str_equal(name, "citext"))
            type = (SqlType){.kind = SQL_TYPE_TEXT, .name = "citext", .ignores_case = true};
        type.declared = kept;
        apply_modifiers(&type, types->arena);
        if (type.kind == SQL_TYPE_TEXT)
            apply_collation(types, &type, collation);
    }
    return type;
}

static char *replace_value(const char *check, const char *value)
{
    GString *out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(SQL_POSTGRES, check, strlen(check));
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        /* The server writes the keyword in capitals, and names in lower case or in quotes. */
        if (sql_token_is(token, "value") && token.start[0] == 'V') {
            g_string_append(g_string_append_len(out, check, token.start - check), value);
            check = lexer.at;
        }
    }
    return g_string_free(g_string_append(out, check), FALSE);
}

DbCheck *pg_new_check(Arena *arena, const char *name, const char *text)
{
    DbCheck *check = arena_new(arena, DbCheck, 1);
    *check = (DbCheck){.name = arena_strdup(arena, name), .text = arena_strdup(arena, text)};
    return check;
}

/* Adds the checks that the domains within a type put on the expression `value`. */
static void add_checks(const PgTypes *types, Oid oid, const char *value, GPtrArray *checks)
{
    Entry entry = find_entry(types, oid);
    size_t first = checks->len;
    if (entry.form == 'a') {
        add_checks(types, entry.inner, "element", checks);
        for (size_t i = first; i < checks->len; i++) {
            DbCheck *check = checks->pdata[i];
            check->text = arena_printf(
                types->arena,
                "NOT EXISTS (SELECT 1 FROM (SELECT unnest(%s) AS element) elements WHERE NOT (%s))", value,
                check->text);
        }
    } else if (entry.form == 'd') {
        add_checks(types, entry.inner, value, checks);
    }
    for (int i = 0, row = entry.first_member; entry.form != 'e' && i < entry.member_count; i++, row++) {
        const char *name = pg_text(types->members, row, "name");
        if (entry.form == 'd') {
            g_autofree char *text = replace_value(pg_text(types->members, row, "text"), value);
            g_ptr_array_add(checks, pg_new_check(types->arena, name, text));
        } else {
            g_autofree char *quoted = pg_name(name), *field = g_strdup_printf("(%s).%s", value, quoted);
            add_checks(types, (Oid)pg_integer(types->members, row, "type"), field, checks);
        }
    }
}

void pg_types_constrain(const PgTypes *types, Oid type, DbTable *table, DbColumn *column)
{
    for (Entry entry = find_entry(types, type); entry.form == 'd'; entry = find_entry(types, entry.inner)) {
        column->not_null |= pg_flag(types->types, entry.row, "typnotnull");
        if (!column->default_text && !column->generated_text)
            column->default_text = arena_strdup(types->arena, pg_text(types->types, entry.row, "fallback"));
    }
    g_autofree char *name = pg_name(column->name);
    add_checks(types, type, name, table->checks);
}

/* In the C locale, money reads -$1,234.56. */
static const char *strip_currency(const char *text, size_t *length, Arena *arena)
{
    char *number = arena_alloc(arena, *length + 1), *end = number;
    for (size_t i = 0; i < *length; i++)
        if (text[i] != '$' && text[i] != ',')
            *end++ = text[i];
    *length = (size_t)(end - number);
    return number;
}

SqlValue pg_parse_value(Oid oid, const char *text, size_t length, Arena *arena)
{
    const SqlType *type = find_builtin(oid);
    if (oid == MONEY_OID)
        text = strip_currency(text, &length, arena);
    /* Our values hold neither an interval's days, which need not have 24 hours, nor a time's own zone. */
    if (type && ((type->kind == SQL_TYPE_INTERVAL && memchr(text, 'd', length)) ||
                 (type->kind == SQL_TYPE_TIME && type->with_zone && !g_str_has_suffix(text, "+00"))))
        type = NULL;
    SqlValue value;
    bool parsed = type && type->kind != SQL_TYPE_TEXT && sql_value_parse(type, text, length, arena, &value);
    return parsed ? value : sql_bytes(SQL_TEXT, text, length);
}
