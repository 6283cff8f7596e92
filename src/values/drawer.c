/* Chooses the maker for a column, and applies what holds for every type. */
#include "base/text.h"
#include "sql/format.h"
#include "values/parts.h"

enum { HANDFUL = 5, SPREAD_VALUES = 1000, MOST_TRIES = 64, ROOMY_JSON = 60, USUAL_NULL_PERCENT = 10 };

Drawer *job_fail(const Job *job, const char *reason, GError **error)
{
    const DrawerSpec *spec = &job->spec;
    error_set(error, ERROR_UNFILLED, "%s.%s: %s; list its values in dbassay.yaml, or leave it to its default",
              spec->table->label, spec->column->name, reason);
    return NULL;
}

const SqlExpr *job_default(const Job *job)
{
    const SqlExpr *expr = job->spec.column->default_expr;
    while (expr && (expr->kind == SQL_EXPR_CAST || expr->kind == SQL_EXPR_COLLATE))
        expr = expr->args[0];
    return expr;
}

const char *job_default_text(const Job *job)
{
    const SqlExpr *expr = job_default(job);
    if (!expr || expr->kind != SQL_EXPR_LITERAL || expr->value.kind == SQL_NULL)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    sql_append_display(text, &expr->value);
    return arena_strdup(job->arena, text->str);
}

Job job_for_part(const Job *job, const char *name, const SqlDomain *domain)
{
    DbColumn column = {.name = job->spec.column->name, .type = *domain->type};
    Job part = *job;
    part.spec.column = arena_copy(job->arena, &column, sizeof column);
    part.spec.domain = arena_copy(job->arena, domain, sizeof *domain);
    part.spec.seed = random_stream(job->spec.seed, name);
    part.spec.settings = NULL;
    part.spec.groups = NULL;
    part.spec.counter = false;
    if (!kind_suits(job->kind, domain->type))
        part.kind = kind_guess(job->spec.table, column.name, domain->type);
    return part;
}

void draw_within(const Drawer *drawer, const SqlDomain *domain, Draw draw, SqlValue *out)
{
    drawer->draw(drawer, &draw, out);
    for (int tries = 0; !drawer->exact && tries < MOST_TRIES && !sql_domain_contains(domain, out); tries++) {
        draw.bits = random_at(draw.bits, 0);
        draw.row_bits = random_at(draw.bits, 1);
        drawer->draw(drawer, &draw, out);
    }
}

bool job_admits(const Job *job, SqlValue *value)
{
    SqlDomain domain = *job->spec.domain;
    sql_domain_keep_only(&domain, value, 1, job->arena);
    if (domain.allows_values)
        *value = domain.values[0];
    return domain.allows_values;
}

static bool read_value(const Job *job, const char *text, SqlValue *value)
{
    return text && sql_value_parse(job->spec.domain->type, text, strlen(text), job->arena, value) &&
           job_admits(job, value);
}

/* A flag is written the way its default is, or its length suggests. */
static Drawer *flag_drawer(const Job *job)
{
    static const char *const spellings[][2] = {
        {"0", "1"},    {"false", "true"}, {"N", "Y"},    {"n", "y"},    {"f", "t"},       {"F", "T"},
        {"no", "yes"}, {"False", "True"}, {"off", "on"}, {"NO", "YES"}, {"FALSE", "TRUE"}};
    const SqlDomain *domain = job->spec.domain;
    const char *usual = job_default_text(job);
    size_t first = domain->kind != SQL_TEXT ? 0 : domain->max_length == 1 ? 2 : 1;
    for (size_t i = 0; usual && i < G_N_ELEMENTS(spellings); i++)
        if (g_str_equal(usual, spellings[i][0]) || g_str_equal(usual, spellings[i][1]))
            first = i;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        const char *const *pair = spellings[(first + i) % G_N_ELEMENTS(spellings)];
        SqlValue values[2];
        if (read_value(job, pair[0], &values[0]) && read_value(job, pair[1], &values[1]))
            return favoring_drawer(job, constant_drawer(job, values[0]), values[1], job->kind->low / 100.0);
    }
    return NULL;
}

static bool holds_json(const Job *job)
{
    const SqlDomain *domain = job->spec.domain;
    if (domain->json)
        return true;
    SqlTypeKind type = domain->type->kind;
    if ((type != SQL_TYPE_TEXT && type != SQL_TYPE_ANY) || domain->pattern_count ||
        domain->max_length < (job->spec.distinct ? ROOMY_JSON : 2))
        return false;
    const char *usual = job_default_text(job);
    if (usual && *usual)
        return (*usual == '{' && g_str_has_suffix(usual, "}")) ||
               (*usual == '[' && g_str_has_suffix(usual, "]"));
    return job->kind->traits & KIND_JSON;
}

static Drawer *drawer_by_type(const Job *job, GError **error)
{
    const DrawerSpec *spec = &job->spec;
    const SqlDomain *domain = spec->domain;
    bool ranged = spec->settings && (spec->settings->min || spec->settings->max);
    if (job->kind->traits & KIND_FLAG && !spec->distinct && !ranged && !job_has_distribution(job) &&
        (!domain->listed || domain->value_count == 2) && domain->type->kind != SQL_TYPE_OTHER &&
        domain->type->kind <= SQL_TYPE_TEXT && !domain->json) {
        Drawer *flag = flag_drawer(job);
        if (flag)
            return flag;
    }
    if (domain->listed)
        return list_drawer(job, domain->values, domain->value_count);
    if (sql_domain_is_counted(domain))
        return counted_drawer(job, error);
    if (holds_json(job))
        return json_drawer(job, error);
    switch (domain->type->kind) {
    case SQL_TYPE_UUID:
        return templates_drawer(job, kind_named("uuid")->templates, error);
    case SQL_TYPE_BITS:
        return templates_drawer(job, "{2~8}\n{2~62}", error);
    case SQL_TYPE_SET:
        return set_drawer(job);
    case SQL_TYPE_ARRAY:
        return array_drawer(job, error);
    case SQL_TYPE_RANGE:
    case SQL_TYPE_MULTIRANGE:
        return range_drawer(job, error);
    case SQL_TYPE_COMPOSITE:
        return composite_drawer(job, error);
    case SQL_TYPE_OTHER:
        return other_drawer(job, error);
    default:
        return text_drawer(job, error);
    }
}

Drawer *job_run(const Job *job, GError **error)
{
    if (!job->spec.domain->allows_values)
        return job_fail(job, "its constraints allow no value", error);
    if (job->spec.groups)
        return groups_drawer(job, error);
    Drawer *drawer = drawer_by_type(job, error);
    const ColumnSettings *settings = job->spec.settings;
    bool directed =
        job_has_distribution(job) || (settings && (settings->min || settings->max || settings->pattern));
    bool suits = job->kind->traits & KIND_FLAG ? job->kind->traits & KIND_USUAL
                                               : job->kind->traits & KIND_USUAL || job->spec.domain->listed;
    SqlValue usual;
    if (!drawer || directed || !suits || job->spec.distinct ||
        !read_value(job, job_default_text(job), &usual) || (sql_has_bytes(&usual) && !usual.length))
        return drawer;
    /* The domain cannot tell whether a default has the members that it asks for. */
    if (job->spec.domain->json_kinds || job->spec.domain->member_count ||
        (job->spec.domain->min_length && job->spec.domain->type->kind > SQL_TYPE_BINARY))
        return drawer;
    return favoring_drawer(job, drawer, usual, 0.55);
}

/* A list of up to `count` of the drawer's values. */
static Drawer *sample(const Job *job, Drawer *drawer, size_t count)
{
    Pool pool = pool_new(job->arena);
    for (uint64_t i = 0; i < 8 * count && pool.values->len < count; i++) {
        Draw draw = {random_at(job->spec.seed, i), random_at(~job->spec.seed, i), job->arena};
        SqlValue value;
        drawer->draw(drawer, &draw, &value);
        if (drawer->exact || sql_domain_contains(job->spec.domain, &value))
            pool_add(&pool, &value);
    }
    return pool.values->len ? pool_drawer(job, &pool) : drawer;
}

typedef struct {
    int column; /* -1: a call on anything counts */
    bool found;
} DateUse;

static bool find_date_use(const SqlExpr *expr, void *data)
{
    DateUse *use = data;
    if (expr->kind != SQL_EXPR_CALL ||
        !name_ends_with(expr->name, " date datetime julianday strftime unixepoch "))
        return true;
    for (size_t i = 0; i < expr->arg_count; i++)
        use->found |= expr->args[i]->kind == SQL_EXPR_COLUMN && expr->args[i]->column == use->column;
    use->found |= use->column < 0;
    return true;
}

/* SQLite has no date types, so a default or a CHECK may be all that tells of one. */
static bool is_used_as_moment(const DrawerSpec *spec)
{
    const DbColumn *column = spec->column;
    DateUse by_default = {-1, false}, by_check = {column->index, false};
    if (column->default_expr)
        sql_expr_walk(column->default_expr, find_date_use, &by_default);
    FOR_EACH(const DbCheck, check, spec->table->checks)
        if (check->expr && strchr(check->text, '(')) /* else it has no call */
            sql_expr_walk(check->expr, find_date_use, &by_check);
    return by_default.found || by_check.found;
}

static const Kind *guess_kind(const DrawerSpec *spec)
{
    const Kind *kind = kind_guess(spec->table, spec->column->name, spec->domain->type);
    if (spec->dialect != SQL_SQLITE || kind->traits & KIND_MOMENT)
        return kind;
    const Kind *moment = kind_named("moment");
    return kind_suits(moment, spec->domain->type) && is_used_as_moment(spec) ? moment : kind;
}

static const Kind *choose_kind(const DrawerSpec *spec, Arena *arena, GError **error)
{
    if (!spec->settings || !spec->settings->kind)
        return guess_kind(spec);
    const ColumnSettings *settings = spec->settings;
    g_autofree char *name = g_ascii_strdown(settings->kind, -1);
    const Kind *kind = kind_named(name);
    if (kind && kind_suits(kind, spec->domain->type))
        return kind;
    if (kind) {
        error_set(error, ERROR_INPUT, "%s: %s.%s is of type %s, which cannot hold the kind \"%s\"",
                  settings->origin, spec->table->label, spec->column->name, spec->domain->type->declared,
                  kind->name);
        return NULL;
    }
    const char **names = values_kind_names(arena), *nearest = text_nearest(name, names);
    g_autofree char *advice = nearest ? g_strdup(nearest) : g_strjoinv(", ", (char **)names);
    error_set(error, ERROR_INPUT, "%s: unknown kind \"%s\"; %s %s%s", settings->origin, settings->kind,
              nearest ? "did you mean" : "the kinds are", advice, nearest ? "?" : "");
    return NULL;
}

static double null_rate_of(const Job *job)
{
    const DrawerSpec *spec = &job->spec;
    if (spec->settings && spec->settings->null_rate >= 0)
        return spec->settings->null_rate;
    if (spec->groups)
        return MAX(spec->groups->null_rate, 0);
    return (job->kind->null_percent ? job->kind->null_percent : USUAL_NULL_PERCENT) / 100.0;
}

bool job_start(Job *job, const DrawerSpec *spec, Arena *arena, GError **error)
{
    *job = (Job){.spec = *spec, .kind = choose_kind(spec, arena, error), .arena = arena};
    job->spec.domain = arena_copy(arena, spec->domain, sizeof *spec->domain);
    /* Spare values let the caller pass over those that are taken or rejected. */
    job->wanted = spec->distinct ? 2 * MIN(spec->rows, INT64_MAX / 4) + 16 : 0;
    return job->kind;
}

const Drawer *drawer_new(const DrawerSpec *spec, Arena *arena, GError **error)
{
    Job job;
    Drawer *drawer = job_start(&job, spec, arena, error) ? job_run(&job, error) : NULL;
    if (!drawer)
        return NULL;
    bool unordered = !spec->groups && !spec->domain->listed && !sql_domain_is_counted(spec->domain);
    if (spec->few && !spec->distinct)
        drawer = sample(&job, drawer, HANDFUL);
    else if (unordered && !spec->distinct && job_has_distribution(&job) &&
             spec->settings->distribution != DISTRIBUTION_UNIFORM)
        drawer = sample(&job, drawer, SPREAD_VALUES);
    drawer->null_rate = null_rate_of(&job);
    if (spec->groups || (spec->domain->listed && !(job.kind->traits & KIND_FLAG)))
        drawer->kind = spec->groups ? "data groups" : "list";
    else if (!drawer->kind)
        drawer->kind = job.kind->name;
    return drawer;
}
