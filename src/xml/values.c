#include "xml/values.h"

#include "base/pattern.h"
#include "sql/format.h"
#include "values/drawer.h"

enum {
    TRIES = 24,
    SAMPLES = 6,
    USUAL_BYTES = 12,
    MOST_DIGITS = 18,
    LONGEST_STEPPED = 60,
    LONGEST_VALUE = 1 << 20
};

struct XmlValues {
    uint64_t seed;
    int64_t now;
    Arena *arena;
    GHashTable *sources, *patterns, *resized;
};

/* Where the values of one type under one name come from. */
typedef struct {
    const XmlSimple *type;
    const char *name;
    const Drawer *drawer;
    const Pattern *pattern;
    bool trusted; /* its values need no check */
} Source;

static guint source_hash(const void *source)
{
    return g_direct_hash(((const Source *)source)->type) ^ g_str_hash(((const Source *)source)->name);
}

static gboolean source_equal(const void *a, const void *b)
{
    const Source *x = a, *y = b;
    return x->type == y->type && g_str_equal(x->name, y->name);
}

XmlValues *xml_values_new(uint64_t seed, int64_t now, Arena *arena)
{
    XmlValues values = {
        seed,
        now,
        arena,
        arena_own(arena, g_hash_table_new(source_hash, source_equal), (GDestroyNotify)g_hash_table_unref),
        arena_name_map(arena),
        arena_name_map(arena)};
    return arena_copy(arena, &values, sizeof values);
}

static SqlRange lengths_of(const XmlSimple *type)
{
    return (SqlRange){
        xml_simple_count(type, FACET_LENGTH, xml_simple_count(type, FACET_MIN_LENGTH, 0)),
        xml_simple_count(type, FACET_LENGTH, xml_simple_count(type, FACET_MAX_LENGTH, INT32_MAX))};
}

static SqlType sql_type_of(const XmlSimple *type)
{
    SqlType sql = {type->builtin->kind, type->builtin->name, type->builtin->name, .min = type->builtin->min,
                   .max = type->builtin->max};
    int64_t digits = MIN(xml_simple_count(type, FACET_TOTAL_DIGITS, MOST_DIGITS), MOST_DIGITS);
    if (sql.kind == SQL_TYPE_DECIMAL) {
        sql.precision = (int)digits;
        /* More decimals than two are rare in use, but a narrow range needs them. */
        const char *high = type->facets[FACET_MAX_EXCLUSIVE] ? type->facets[FACET_MAX_EXCLUSIVE]
                                                             : type->facets[FACET_MAX_INCLUSIVE];
        int64_t usual = high && g_str_has_prefix(high, "0.") ? (int64_t)strlen(high) : MIN(2, digits / 2);
        sql.scale = (int)MIN(MIN(xml_simple_count(type, FACET_FRACTION_DIGITS, usual), usual), digits);
    } else if (sql.kind == SQL_TYPE_INTEGER && digits < MOST_DIGITS) {
        sql.max = MIN(sql.max, (int64_t)sql_powers_of_ten[digits] - 1);
        sql.min = MAX(sql.min, 1 - (int64_t)sql_powers_of_ten[digits]);
    }
    return sql;
}

static const char *spell(const SqlValue *value, Arena *arena)
{
    if (sql_has_bytes(value))
        return arena_strndup(arena, value->bytes, value->length);
    char text[SQL_SCALAR_ROOM + 2], *end = sql_write_scalar(text, value);
    if (value->kind == SQL_TIMESTAMP) {
        text[strlen("2026-01-01")] = 'T';
        *end++ = 'Z';
    }
    return arena_strndup(arena, text, (size_t)(end - text));
}

const char *xml_value_beside(const XmlSimple *type, const char *text, int direction, Arena *arena)
{
    SqlType sql = sql_type_of(type);
    SqlValue value;
    if (sql.kind == SQL_TYPE_TEXT)
        sql = (SqlType){.kind = SQL_TYPE_INTEGER};
    if (!sql_value_parse(&sql, text, strlen(text), arena, &value) || sql_has_bytes(&value) ||
        value.kind == SQL_REAL)
        return NULL;
    for (; sql.kind == SQL_TYPE_DECIMAL && value.scale < sql.scale && ABS(value.integer) < INT64_MAX / 10;)
        value = sql_decimal(value.integer * 10, value.scale + 1);
    int64_t step = value.kind == SQL_TIME || value.kind == SQL_TIMESTAMP ? SQL_SECOND : 1;
    if (__builtin_add_overflow(value.integer, direction * step, &value.integer) ||
        (value.kind == SQL_TIME && value.integer < 0))
        return NULL;
    return spell(&value, arena);
}

void xml_add_steps(const char *bound, GPtrArray *texts, Arena *arena)
{
    size_t end = strlen(bound), zone = strlen("+01:00");
    if (end > zone && bound[end - 3] == ':' && strchr("+-", bound[end - zone]))
        end -= zone;
    while (end <= LONGEST_STEPPED && end-- > 0) {
        for (int step = -1; step <= 1 && g_ascii_isdigit(bound[end]); step += 2) {
            char *text = arena_strdup(arena, bound), last = step > 0 ? '9' : '0';
            size_t at = end + 1;
            while (at && text[at - 1] == last)
                text[--at] = step > 0 ? '0' : '9';
            if (at && g_ascii_isdigit(text[at - 1]))
                text[at - 1] = (char)(text[at - 1] + step);
            else if (step > 0)
                text = arena_printf(arena, "%.*s1%s", (int)at, text, text + at);
            else
                text = arena_printf(arena, "-%.*s1%s", (int)end, bound, bound + end + 1);
            g_ptr_array_add(texts, text);
        }
    }
}

/* ISO 20022 drops most vowels from its names. */
static const char *spelled_out(const char *name)
{
    static const char *const endings[][2] = {
        {"TwnNm", "city"},        {"StrtNm", "address"},    {"AdrLine", "address"}, {"Nm", "full_name"},
        {"Ctry", "country_code"}, {"Ccy", "currency"},      {"PstCd", "postcode"},  {"EmailAdr", "email"},
        {"Amt", "amount"},        {"BirthDt", "birth_date"}};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i][0]))
            return endings[i][1];
    return name;
}

static const Drawer *drawer_for(XmlValues *values, const XmlSimple *type, const char *name)
{
    Arena *arena = values->arena;
    DbColumn *column = arena_new(arena, DbColumn, 1);
    *column = (DbColumn){.name = xml_simple_is(type, "anyURI") ? "url" : spelled_out(name),
                         .type = sql_type_of(type)};
    DbTable table = {.name = "", .label = "", .columns = column, .column_count = 1};
    SqlDomain domain = sql_domain_of(&column->type, arena);
    for (XmlFacet facet = FACET_MIN_INCLUSIVE; facet <= FACET_MAX_EXCLUSIVE; facet++) {
        const char *text = type->facets[facet];
        bool low = facet == FACET_MIN_INCLUSIVE || facet == FACET_MIN_EXCLUSIVE;
        SqlValue bound;
        if (text && sql_value_parse(&column->type, text, strlen(text), arena, &bound))
            (low ? sql_domain_keep_from : sql_domain_keep_to)(&domain, &bound, facet < FACET_MIN_EXCLUSIVE,
                                                              arena);
    }
    if (column->type.kind == SQL_TYPE_TEXT)
        sql_domain_keep_lengths(&domain, lengths_of(type).low, lengths_of(type).high, arena);
    DrawerSpec spec = {SQL_POSTGRES,       arena_copy(arena, &table, sizeof table),  column, &domain,
                       .now = values->now, .seed = random_stream(values->seed, name)};
    return domain.allows_values ? drawer_new(&spec, arena, NULL) : NULL;
}

static const Pattern *pattern_for(XmlValues *values, const XmlSimple *type, const char *search)
{
    SqlRange lengths =
        type->item || type->builtin->kind == SQL_TYPE_BINARY ? (SqlRange){0, INT32_MAX} : lengths_of(type);
    char *key = arena_printf(values->arena, "%d %d %s", (int)lengths.low, (int)lengths.high, search);
    if (!g_hash_table_contains(values->patterns, key))
        g_hash_table_insert(values->patterns, key,
                            pattern_new(search, lengths.low, lengths.high == INT32_MAX ? -1 : lengths.high,
                                        values->arena, NULL));
    return g_hash_table_lookup(values->patterns, key);
}

static int64_t draw_length(const XmlSimple *type, int64_t usual, XmlDraw *draw)
{
    SqlRange lengths = lengths_of(type);
    int64_t length = 1 + (int64_t)random_below(random_next(&draw->state), (uint64_t)usual);
    return CLAMP(length, lengths.low, lengths.high);
}

static const char *draw_bytes(const XmlSimple *type, XmlDraw *draw)
{
    size_t size = (size_t)draw_length(type, USUAL_BYTES, draw);
    char *bytes = arena_alloc(draw->scratch, 3 * size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)random_next(&draw->state);
    if (!xml_simple_is(type, "hexBinary"))
        return arena_own(draw->scratch, g_base64_encode((guchar *)bytes, size), g_free);
    *sql_write_hex(bytes + size, bytes, size) = '\0';
    return bytes + size;
}

static const char *draw_list(XmlValues *values, const Source *source, XmlDraw *draw)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (int64_t count = draw_length(source->type, 3, draw); count > 0; count--) {
        const char *item = xml_value(values, source->type->item, source->name, draw);
        g_string_append_len(g_string_append(list, list->len ? " " : ""), item,
                            item ? (gssize)strcspn(item, " ") : 0);
    }
    return arena_strdup(draw->scratch, list->str);
}

/* A pattern on a date or a time mostly asks for a zone or a fraction, or forbids one. */
static const char *fit_ending(const XmlSimple *type, const char *text, Arena *arena)
{
    static const char *const endings[] = {"", "Z", "+00:00", ".000", ".000Z", ".000+00:00", ".000000Z"};
    const char *fitted = text;
    for (size_t i = 0; i < G_N_ELEMENTS(endings) && xml_simple_faults(type, fitted); i++)
        fitted = arena_printf(arena, "%.*s%s", (int)strcspn(text, ".Z"), text, endings[i]);
    return fitted;
}

/* It may be invalid, or NULL. */
static const char *draw_from(XmlValues *values, const Source *source, XmlDraw *draw)
{
    const XmlSimple *type = source->type;
    uint64_t bits = random_next(&draw->state);
    size_t length;
    if (type->enumeration)
        return type->enumeration->pdata[random_below(bits, type->enumeration->len)];
    if (source->pattern)
        return pattern_draw(source->pattern, bits, draw->scratch, &length);
    if (type->members && type->members->len)
        return xml_value(values, type->members->pdata[random_below(bits, type->members->len)], source->name,
                         draw);
    if (type->item || type->builtin->kind == SQL_TYPE_BINARY)
        return type->item ? draw_list(values, source, draw) : draw_bytes(type, draw);
    if (!source->drawer)
        return NULL;
    SqlValue value;
    source->drawer->draw(source->drawer, &(Draw){bits, draw->row_bits, draw->scratch}, &value);
    const char *text = spell(&value, draw->scratch);
    bool is_moment = value.kind == SQL_DATE || value.kind == SQL_TIME || value.kind == SQL_TIMESTAMP;
    return is_moment && type->patterns ? fit_ending(type, text, draw->scratch) : text;
}

static bool mostly_works(XmlValues *values, const Source *source)
{
    XmlDraw draw = {values->seed, 0, values->arena};
    int failures = 0;
    for (int i = 0; i < SAMPLES && 2 * failures < SAMPLES; i++) {
        draw.row_bits = random_next(&draw.state);
        const char *text = draw_from(values, source, &draw);
        failures += !text || xml_simple_faults(source->type, text);
    }
    return 2 * failures < SAMPLES;
}

/* A DTD has no types, but XML-RPC and its like name their elements after them. */
static const char *sample_of(const XmlSimple *type, const char *name)
{
    static const char *const named[][2] = {
        {"i4", "[1-9][0-9]{0,4}"},
        {"int", "[1-9][0-9]{0,4}"},
        {"boolean", "[01]"},
        {"double", "[1-9][0-9]{0,2}\\.[0-9]{2}"},
        {"base64", "([A-Za-z0-9]{4}){1,6}"},
        {"dateTime.iso8601", "202[0-5]0[1-9]1[0-9]T1[0-9](:[0-5][0-9]){2}"}};
    for (size_t i = 0; xml_simple_is(type, "string") && i < G_N_ELEMENTS(named); i++)
        if (g_str_equal(name, named[i][0]))
            return named[i][1];
    return type->builtin->sample;
}

/* The most believable way that gives valid values. */
static void choose_source(XmlValues *values, Source *source)
{
    const XmlSimple *type = source->type;
    const char *sample = sample_of(type, source->name);
    if (type->enumeration) {
        source->trusted = !type->patterns && xml_simple_is(type, "string") && lengths_of(type).low == 0 &&
                          lengths_of(type).high == INT32_MAX;
        return;
    }
    if (sample)
        source->pattern = pattern_for(values, type, arena_printf(values->arena, "^(?:%s)$", sample));
    else if (!type->item && !type->members && type->builtin->kind != SQL_TYPE_BINARY)
        source->drawer = drawer_for(values, type, source->name);
    source->trusted = source->drawer && source->drawer->exact && !type->patterns &&
                      xml_simple_is(type, "string") && !type->facets[FACET_WHITE_SPACE];
    if (source->trusted || (!type->patterns && !type->facets[FACET_MIN_LENGTH] &&
                            !type->facets[FACET_LENGTH] && !type->facets[FACET_MAX_LENGTH]))
        return;
    Source usual = *source;
    g_autoptr(GString) all = g_string_new("^");
    for (const XmlPattern *pattern = type->patterns; pattern; pattern = pattern->next) {
        if (mostly_works(values, source))
            return;
        source->pattern = pattern_for(values, type, pattern->search);
        g_string_append_printf(all, pattern->next ? "(?=%s)" : "%s", pattern->search + 1);
    }
    const char *last_resorts[] = {type->patterns && type->patterns->next ? all->str : NULL, "^[a-z]*$"};
    for (size_t i = 0; i < G_N_ELEMENTS(last_resorts) && !mostly_works(values, source); i++) {
        Source other = usual;
        if (last_resorts[i] && (other.pattern = pattern_for(values, type, last_resorts[i])) &&
            mostly_works(values, &other))
            *source = other;
    }
}

/* Or NULL. */
static const char *value_at_a_bound(const XmlSimple *type, Arena *arena)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (XmlFacet facet = FACET_MIN_INCLUSIVE; facet <= FACET_MAX_EXCLUSIVE; facet++) {
        const char *bound = type->facets[facet];
        if (!bound)
            continue;
        g_ptr_array_add(texts, (void *)bound);
        g_ptr_array_add(texts,
                        (void *)xml_value_beside(type, bound, facet == FACET_MIN_EXCLUSIVE ? 1 : -1, arena));
        xml_add_steps(bound, texts, arena);
        g_ptr_array_add(texts, arena_printf(arena, "%s%s1", bound, strchr(bound, '.') ? "" : "."));
    }
    FOR_EACH(const char, text, texts)
        if (text && !xml_simple_faults(type, text))
            return text;
    return NULL;
}

const char *xml_value(XmlValues *values, const XmlSimple *type, const char *name, XmlDraw *draw)
{
    if (lengths_of(type).low > LONGEST_VALUE)
        return NULL;
    Source wanted = {.type = type, .name = name}, *source = g_hash_table_lookup(values->sources, &wanted);
    if (!source) {
        choose_source(values, &wanted);
        g_hash_table_add(values->sources, source = arena_copy(values->arena, &wanted, sizeof wanted));
    }
    XmlDraw again = *draw;
    for (int i = 0; i < TRIES; i++) {
        const char *text = draw_from(values, source, &again);
        draw->state = again.state;
        if (text && (source->trusted || !xml_simple_faults(type, text)))
            return text;
        again.row_bits = random_next(&again.state);
    }
    return value_at_a_bound(type, draw->scratch);
}

const char *xml_value_of_length(XmlValues *values, const XmlSimple *type, const char *name, int64_t length,
                                XmlDraw *draw)
{
    g_autofree char *key = g_strdup_printf("%p %" G_GINT64_FORMAT, (const void *)type, length);
    XmlSimple *resized = g_hash_table_lookup(values->resized, key);
    if (!resized) {
        resized = arena_copy(values->arena, type, sizeof *type);
        resized->facets[FACET_MIN_LENGTH] = resized->facets[FACET_MAX_LENGTH] = NULL;
        resized->facets[FACET_LENGTH] = arena_strdup(values->arena, strchr(key, ' ') + 1);
        g_hash_table_insert(values->resized, arena_strdup(values->arena, key), resized);
    }
    return xml_value(values, resized, name, draw);
}

static void add_notable(const XmlSimple *whole, const XmlSimple *type, GPtrArray *notable)
{
    const char *bounds[] = {type->facets[FACET_MIN_INCLUSIVE], type->facets[FACET_MAX_INCLUSIVE]};
    size_t count = type->enumeration ? type->enumeration->len : G_N_ELEMENTS(bounds);
    for (size_t i = 0; i < count; i++) {
        const char *text = type->enumeration ? type->enumeration->pdata[i] : bounds[i];
        if (text && !xml_simple_faults(whole, text))
            g_ptr_array_add(notable, (void *)text);
    }
    if (type->item && !type->enumeration)
        add_notable(whole, type->item, notable);
    for (guint i = 0; type->members && !type->enumeration && i < type->members->len; i++)
        add_notable(whole, type->members->pdata[i], notable);
}

void xml_notable_values(const XmlSimple *type, GPtrArray *notable)
{
    add_notable(type, type, notable);
}
