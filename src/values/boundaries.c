/* Values that are chosen to find faults. */
#include "sql/format.h"
#include "values/parts.h"

/* A column that allows more than the first gets the second as its longest value. */
enum { LONGEST_LIMIT = 65535, LONG_ENOUGH = 1000 };

typedef struct {
    Job job;
    GArray *values;
} Finds;

static Finds finds_new(const DrawerSpec *spec, Arena *arena)
{
    Finds finds = {.values = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(SqlValue)),
                                       (GDestroyNotify)g_array_unref)};
    DrawerSpec plain = *spec;
    plain.settings = NULL;
    plain.distinct = false;
    job_start(&finds.job, &plain, arena, NULL);
    return finds;
}

static bool add(Finds *finds, SqlValue value)
{
    if (!sql_domain_contains(finds->job.spec.domain, &value))
        return false;
    for (size_t i = 0; i < finds->values->len; i++)
        if (sql_value_compare(&g_array_index(finds->values, SqlValue, i), &value) == 0)
            return false;
    g_array_append_val(finds->values, value);
    return true;
}

static void add_count(Finds *finds, Int128 count)
{
    const SqlDomain *domain = finds->job.spec.domain;
    if (count >= INT64_MIN && count <= INT64_MAX)
        add(finds, sql_domain_value(domain, (int64_t)count));
}

static void add_counts(Finds *finds)
{
    const SqlDomain *domain = finds->job.spec.domain;
    for (size_t i = 0; i < domain->range_count; i++) {
        const SqlRange *range = &domain->ranges[i];
        add_count(finds, range->low);
        add_count(finds, range->high);
        add_count(finds, (Int128)range->low + domain->step);
        add_count(finds, (Int128)range->high - domain->step);
    }
    if (domain->kind == SQL_INT && domain->ceiling == UINT64_MAX)
        add(finds, sql_bytes(SQL_NUMBER, "18446744073709551615", 20));
    for (int steps = -1; steps <= 1; steps++)
        add_count(finds, (Int128)steps * domain->step);
    if (domain->kind == SQL_DATE || domain->kind == SQL_TIMESTAMP) {
        int64_t day = domain->kind == SQL_DATE ? 1 : SQL_DAY;
        add_count(finds, (Int128)sql_days_from_civil((SqlCivilDate){2024, 2, 29}) * day);
        add_count(finds, (Int128)sql_floor_divide(finds->job.spec.now, SQL_DAY) * day);
    }
}

static void add_text(Finds *finds, const char *text)
{
    add(finds, sql_bytes(finds->job.spec.domain->kind, text, strlen(text)));
}

static void add_run(Finds *finds, const char *unit, size_t unit_size, int64_t count)
{
    char *text = arena_alloc(finds->job.arena, unit_size * (size_t)count);
    for (size_t i = 0; i < (size_t)count; i++)
        memcpy(text + i * unit_size, unit, unit_size);
    add(finds, sql_bytes(finds->job.spec.domain->kind, text, unit_size * (size_t)count));
}

static void add_drawn(Finds *finds, const Drawer *drawer)
{
    if (!drawer)
        return;
    const Job *job = &finds->job;
    SqlValue value;
    draw_within(drawer, job->spec.domain, (Draw){random_at(job->spec.seed, 0), 0, job->arena}, &value);
    add(finds, value);
}

static void add_of_length(Finds *finds, int64_t length)
{
    Job job = finds->job;
    SqlDomain domain = *job.spec.domain;
    if (length < domain.min_length || length > domain.max_length || length > LONGEST_LIMIT)
        return;
    bool upper = domain.letter_case == SQL_CASE_UPPER;
    if (domain.type->kind == SQL_TYPE_BITS || domain.kind == SQL_BLOB) {
        add_run(finds, domain.kind == SQL_BLOB ? "" : "0", 1, length);
        add_run(finds, domain.kind == SQL_BLOB ? "\xff" : "1", 1, length);
    } else if (domain.pattern_count) {
        domain.min_length = domain.max_length = length;
        job.spec.domain = &domain;
        add_drawn(finds, pattern_drawer(&job, domain.patterns[0]));
    } else {
        add_run(finds, upper ? "X" : "x", 1, length);
        if (length == domain.max_length && length <= LONG_ENOUGH && !domain.ascii_only)
            add_run(finds, upper ? "É" : "é", 2, length);
    }
}

static void add_lengths(Finds *finds)
{
    const SqlDomain *domain = finds->job.spec.domain;
    int64_t longest =
        domain->max_length > LONGEST_LIMIT ? MAX(LONG_ENOUGH, domain->min_length) : domain->max_length;
    add_of_length(finds, domain->min_length);
    add_of_length(finds, longest);
    add_of_length(finds, domain->min_length + 1);
    add_of_length(finds, longest - 1);
}

static void add_awkward_text(Finds *finds)
{
    static const char *const texts[] = {"'", "O'Neil", "\"a\", b", "a\\b", "%_",  "NULL",
                                        "0", " a",     "a\nb",     "a\tb", "<b>&"};
    static const char *const wide[] = {"ß", "Zoë", "日本語", "עברית", "😀"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        add_text(finds, texts[i]);
    for (size_t i = 0; !finds->job.spec.domain->ascii_only && i < G_N_ELEMENTS(wide); i++)
        add_text(finds, wide[i]);
}

static void add_json(Finds *finds)
{
    static const struct {
        SqlJsonKind kind;
        const char *text;
    } texts[] = {{SQL_JSON_OBJECT, "{}"}, {SQL_JSON_OBJECT, "{\"\": null, \"a'b\": \"\\\"\\\\\"}"},
                 {SQL_JSON_ARRAY, "[]"},  {SQL_JSON_STRING, "\"\""},
                 {SQL_JSON_NUMBER, "0"},  {SQL_JSON_BOOLEAN, "false"},
                 {SQL_JSON_NULL, "null"}};
    const SqlDomain *domain = finds->job.spec.domain;
    for (size_t i = 0; !domain->member_count && !domain->min_length && i < G_N_ELEMENTS(texts); i++)
        if (!domain->json_kinds || domain->json_kinds & texts[i].kind)
            add_text(finds, texts[i].text);
}

static void add_by_type(Finds *finds)
{
    const SqlDomain *domain = finds->job.spec.domain;
    SqlTypeKind type = domain->type->kind;
    if (type == SQL_TYPE_TEXT || type == SQL_TYPE_ANY || type == SQL_TYPE_BINARY || type == SQL_TYPE_BITS)
        add_lengths(finds);
    if (type == SQL_TYPE_TEXT || type == SQL_TYPE_ANY)
        add_awkward_text(finds);
    if (type == SQL_TYPE_UUID) {
        add_text(finds, "00000000-0000-0000-0000-000000000000");
        add_text(finds, "ffffffff-ffff-ffff-ffff-ffffffffffff");
    }
    if ((type == SQL_TYPE_ARRAY && !domain->min_length) || type == SQL_TYPE_MULTIRANGE)
        add_text(finds, "{}");
    if (type == SQL_TYPE_RANGE) {
        add_text(finds, "empty");
        add_text(finds, "(,)");
    }
    if (type == SQL_TYPE_SET)
        add_text(finds, "");
}

GArray *drawer_boundaries(const DrawerSpec *spec, Arena *arena)
{
    Finds finds = finds_new(spec, arena);
    const SqlDomain *domain = spec->domain;
    finds.job.spec.groups = NULL;
    if (!domain->allows_values)
        return finds.values;
    if (domain->listed)
        g_array_append_vals(finds.values, domain->values, (guint)domain->value_count);
    else if (sql_domain_is_counted(domain))
        add_counts(&finds);
    else if (domain->json)
        add_json(&finds);
    else
        add_by_type(&finds);
    if (!finds.values->len)
        add_drawn(&finds, job_run(&finds.job, NULL));
    return finds.values;
}

GArray *drawer_group_samples(const DrawerSpec *spec, Arena *arena)
{
    Finds finds = finds_new(spec, arena);
    for (size_t i = 0; spec->groups && i < spec->groups->groups->len; i++) {
        g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(SqlValue));
        group_values(&finds.job, spec->groups->groups->pdata[i], values, NULL);
        for (size_t at = 0; at < values->len; at++)
            if (add(&finds, g_array_index(values, SqlValue, at)))
                break;
    }
    return finds.values;
}
