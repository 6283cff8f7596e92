/* JSON in the shape of the column's default, with the members that its domain asks for. */
#include "values/assembly.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum { DEEPEST = 16, ROOMY_TEXT = 1000, PROBES = 64, MOST_PROBES = 56 };

static const SqlType text_type = {.kind = SQL_TYPE_TEXT, .name = "text", .length = 60};
static const SqlType integer_type = {
    .kind = SQL_TYPE_INTEGER, .name = "int4", .min = INT32_MIN, .max = INT32_MAX};
static const SqlType real_type = {.kind = SQL_TYPE_DECIMAL, .name = "numeric", .precision = 12, .scale = 2};
static const SqlType boolean_type = {.kind = SQL_TYPE_BOOLEAN, .name = "bool"};

/* In order of preference. */
static const struct {
    SqlJsonKind kind;
    const char *example;
} shapes[] = {{SQL_JSON_OBJECT, "{}"}, {SQL_JSON_ARRAY, "[]"},     {SQL_JSON_STRING, "\"\""},
              {SQL_JSON_NUMBER, "0"},  {SQL_JSON_BOOLEAN, "true"}, {SQL_JSON_NULL, "null"}};

static SqlJsonKind kind_of(const json_t *json)
{
    if (json_is_object(json) || json_is_array(json))
        return json_is_object(json) ? SQL_JSON_OBJECT : SQL_JSON_ARRAY;
    if (json_is_string(json) || json_is_number(json))
        return json_is_string(json) ? SQL_JSON_STRING : SQL_JSON_NUMBER;
    return json_is_boolean(json) ? SQL_JSON_BOOLEAN : SQL_JSON_NULL;
}

static void add_json_text(Assembler *assembler, const json_t *json)
{
    char *text = json_dumps(json, JSON_ENCODE_ANY);
    g_string_append(assembler->text, text);
    free(text);
}

static bool add_value(Assembler *assembler, const char *name, const SqlDomain *domain, GError **error)
{
    Job part = job_for_part(assembler->job, name, domain);
    part.kind = kind_guess(part.spec.table, name, domain->type);
    bool nested = domain->type->kind == SQL_TYPE_JSON;
    return assembler_add(assembler, &part, nested ? QUOTE_NONE : QUOTE_JSON, error);
}

static bool add_scalar(Assembler *assembler, const char *name, const SqlType *type, GError **error)
{
    SqlDomain domain = sql_domain_of(type, assembler->job->arena);
    return add_value(assembler, name, &domain, error);
}

static void add_key(Assembler *assembler, const char *key, size_t *count)
{
    g_autoptr(json_t) name = json_string_nocheck(key);
    g_string_append(assembler->text, (*count)++ ? ", " : "");
    add_json_text(assembler, name);
    g_string_append(assembler->text, ": ");
}

static bool is_member(const SqlDomain *domain, const char *key)
{
    for (size_t i = 0; domain && i < domain->member_count; i++)
        if (g_str_equal(domain->members[i].key, key))
            return true;
    return false;
}

static bool add_like(Assembler *assembler, const char *name, json_t *model, int depth, GError **error);

/* `domain` is NULL below the top. */
static bool add_object(Assembler *assembler, json_t *model, const SqlDomain *domain, int depth,
                       GError **error)
{
    size_t count = 0;
    g_string_append_c(assembler->text, '{');
    for (size_t i = 0; domain && i < domain->member_count; i++) {
        const SqlJsonMember *member = &domain->members[i];
        json_t *usual = json_object_get(model, member->key);
        add_key(assembler, member->key, &count);
        if (!(member->domain ? add_value(assembler, member->key, member->domain, error)
              : usual        ? add_like(assembler, member->key, usual, depth + 1, error)
                             : add_scalar(assembler, member->key, &text_type, error)))
            return false;
    }
    const char *key;
    json_t *value;
    json_object_foreach(model, key, value)
    {
        if (is_member(domain, key))
            continue;
        add_key(assembler, key, &count);
        if (!add_like(assembler, key, value, depth + 1, error))
            return false;
    }
    if (domain && !count) {
        add_key(assembler, "tag", &count);
        if (!add_scalar(assembler, "tag", &text_type, error))
            return false;
    }
    g_string_append_c(assembler->text, '}');
    return true;
}

/* Below the top, a string that is not empty is likely one of few that the application knows, and is kept. */
static bool add_like(Assembler *assembler, const char *name, json_t *model, int depth, GError **error)
{
    if (json_is_object(model) && depth < DEEPEST)
        return add_object(assembler, model, NULL, depth, error);
    if (json_is_number(model))
        return add_scalar(assembler, name, json_is_integer(model) ? &integer_type : &real_type, error);
    if (json_is_boolean(model))
        return add_scalar(assembler, name, &boolean_type, error);
    if (json_is_string(model) && (!depth || !json_string_length(model)))
        return add_scalar(assembler, name, &text_type, error);
    add_json_text(assembler, model);
    return true;
}

static bool add_array(Assembler *assembler, json_t *model, GError **error)
{
    const Job *job = assembler->job;
    SqlDomain lengths = *job->spec.domain;
    if (lengths.type->kind != SQL_TYPE_JSON)
        lengths.min_length = 0;
    g_string_append_c(assembler->text, '[');
    if (lengths.max_length > 0) {
        json_t *first = json_array_get(model, 0);
        g_autoptr(json_t) word = json_string("");
        Assembler element = assembler_new(job, "");
        const char *name = name_ends_with(job->spec.column->name, " ids ") ? "id" : "tag";
        if (lengths.element ? !add_value(&element, name, lengths.element, error)
                            : !add_like(&element, name, first ? first : word,
                                        json_is_string(first) && !job->spec.distinct, error))
            return false;
        Drawer *drawer = assembler_finish(&element, "");
        drawer->exact = true;
        assembler_add_drawer(assembler, drawer, NULL, QUOTE_NONE);
        assembler_repeat_within(assembler, &lengths, 0, ',');
    }
    g_string_append_c(assembler->text, ']');
    return true;
}

static json_t *choose_model(const Job *job)
{
    const SqlDomain *domain = job->spec.domain;
    unsigned allowed = domain->json_kinds ? domain->json_kinds : ~0U;
    if (domain->member_count)
        allowed = SQL_JSON_OBJECT;
    else if (domain->type->kind == SQL_TYPE_JSON && domain->min_length)
        allowed = SQL_JSON_ARRAY;
    const char *usual = job_default_text(job);
    const SqlExpr *call = job_default(job);
    if (!usual && ((call && call->kind == SQL_EXPR_CALL && strstr(call->name, "array")) ||
                   name_ends_with(job->spec.column->name, " ids tags list items ")))
        usual = "[]";
    json_t *model = usual ? json_loads(usual, JSON_DECODE_ANY, NULL) : NULL;
    if (model && !json_is_null(model) && kind_of(model) & allowed)
        return model;
    json_decref(model);
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(shapes) && !(shapes[i].kind & allowed))
        i++;
    return json_loads(shapes[i].example, JSON_DECODE_ANY, NULL);
}

/* JSON that is kept as text has a length, which only trying shows it to keep. */
static Drawer *fit_text(const Job *job, Drawer *drawer, const json_t *model)
{
    const SqlDomain *domain = job->spec.domain;
    if (domain->type->kind == SQL_TYPE_JSON ||
        (domain->max_length >= ROOMY_TEXT && domain->min_length <= 2 && !domain->letter_case))
        return drawer;
    drawer->exact = false;
    int fitting = 0;
    for (uint64_t i = 0; i < PROBES; i++) {
        SqlValue value;
        drawer->draw(drawer, &(Draw){random_at(job->spec.seed, i), i, job->arena}, &value);
        fitting += sql_domain_contains(domain, &value);
    }
    if (fitting >= (job->spec.distinct || domain->min_length > 2 ? 1 : MOST_PROBES) || domain->member_count)
        return drawer;
    Assembler assembler = assembler_new(job, "");
    add_json_text(&assembler, model);
    SqlValue value = sql_text(assembler.text->str);
    return job_admits(job, &value) ? constant_drawer(job, value) : drawer;
}

Drawer *json_drawer(const Job *job, GError **error)
{
    g_autoptr(json_t) model = choose_model(job);
    Assembler assembler = assembler_new(job, "");
    if (!(json_is_object(model)  ? add_object(&assembler, model, job->spec.domain, 0, error)
          : json_is_array(model) ? add_array(&assembler, model, error)
                                 : add_like(&assembler, "value", model, 0, error)))
        return NULL;
    Drawer *drawer = fit_text(job, assembler_finish(&assembler, ""), model);
    drawer->kind = "json";
    return drawer;
}
