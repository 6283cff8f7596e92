/* Narrowing JSON and arrays. */
#include "solve/narrow.h"

#include "db/names.h"

#include <jansson.h>

static SqlDomain json_start(const Narrowing *narrowing, unsigned kinds)
{
    SqlDomain json = narrow_start(narrowing, NULL, SQL_TYPE_JSON);
    json.json_kinds = kinds;
    return json;
}

/* An object whose `key` is in `member`, which may be NULL. */
static SqlDomain object_with(const Narrowing *narrowing, const char *key, const SqlDomain *member)
{
    SqlJsonMember *members = arena_new(narrowing->arena, SqlJsonMember, 1);
    members->key = arena_strdup(narrowing->arena, key);
    if (member) {
        SqlDomain *copy = arena_copy(narrowing->arena, member, sizeof *member);
        copy->allows_null = false;
        members->domain = copy;
    }
    SqlDomain object = json_start(narrowing, SQL_JSON_OBJECT);
    object.members = members;
    object.member_count = 1;
    return object;
}

/* Keeps the documents that have a value in `member` (NULL: any) at `path`: a key, or $.key.key. */
static bool narrow_path(const Narrowing *narrowing, const SqlExpr *document, const SqlExpr *path,
                        const SqlDomain *member)
{
    const char *text = term_text(narrowing->solver, path);
    if (!text)
        return false;
    if (narrowing->solver->problem->dialect == SQL_POSTGRES || text[0] != '$')
        return narrow_subject(narrowing, document, object_with(narrowing, text, member));
    if (strpbrk(text, "[*\"") || (text[1] && text[1] != '.'))
        return false;
    g_auto(GStrv) keys = g_strsplit(text, ".", -1);
    SqlDomain value = member && member->json ? *member : json_start(narrowing, 0);
    for (guint i = g_strv_length(keys); i-- > 1; member = &value)
        value = object_with(narrowing, keys[i], member);
    return narrow_subject(narrowing, document, value);
}

bool pull_member(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    if (term_is(call, " json_unquote "))
        return narrow_subject(narrowing, call->args[0], wanted);
    /* What -> gives is compared with JSON text, not with the string inside it. */
    if (term_is(call, " -> ") && narrowing->solver->problem->dialect <= SQL_POSTGRES && !wanted.json) {
        SqlDomain json = json_start(narrowing, 0);
        if (wanted.listed)
            sql_domain_keep_only(&json, wanted.values, wanted.value_count, narrowing->arena);
        wanted = json;
    }
    if (call->arg_count == 2)
        narrow_path(narrowing, call->args[0], call->args[1], &wanted);
    return false;
}

/* A function's first argument, or the part of it that its second names, lies in `wanted`. */
static bool narrow_argument(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    if (call->arg_count == 2)
        return narrow_path(narrowing, call->args[0], call->args[1], &wanted);
    return narrow_subject(narrowing, call->args[0], wanted);
}

bool pull_json_kind(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    /* By dialect: SQLite, PostgreSQL, and MySQL with MariaDB. */
    static const struct {
        SqlJsonKind kind;
        const char *names[3][3];
    } kinds[] = {
        {SQL_JSON_OBJECT, {{"object"}, {"object"}, {"OBJECT"}}},
        {SQL_JSON_ARRAY, {{"array"}, {"array"}, {"ARRAY"}}},
        {SQL_JSON_STRING, {{"text"}, {"string"}, {"STRING"}}},
        {SQL_JSON_NUMBER, {{"integer", "real"}, {"number"}, {"INTEGER", "DOUBLE"}}},
        {SQL_JSON_BOOLEAN, {{"true", "false"}, {"boolean"}, {"BOOLEAN"}}},
        {SQL_JSON_NULL, {{"null"}, {"null"}, {"NULL"}}},
    };
    SqlDialect dialect = MIN(narrowing->solver->problem->dialect, SQL_MARIADB);
    unsigned possible = 0, certain = ~0U;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        for (const char *const *name = kinds[i].names[dialect]; *name; name++) {
            g_autofree char *lower = g_ascii_strdown(*name, -1);
            SqlValue exact = sql_text(*name), folded = sql_text(lower);
            /* MariaDB compares these names without regard to case. */
            bool as_named = sql_domain_contains(&wanted, &exact),
                 as_folded = sql_domain_contains(&wanted, &folded);
            if (wanted.listed ? as_named || as_folded : as_named && as_folded)
                possible |= kinds[i].kind;
            if (!as_named || !(possible & kinds[i].kind))
                certain &= ~kinds[i].kind;
        }
    }
    SqlDomain json = json_start(narrowing, possible);
    json.allows_values = possible != 0;
    return narrow_argument(narrowing, call, json) && (possible & certain) == possible;
}

bool pull_element_count(const Narrowing *narrowing, const SqlExpr *call, SqlDomain wanted)
{
    if (wanted.kind != SQL_INT)
        return false;
    SqlRange counts = sql_domain_span(&wanted);
    bool exact = wanted.range_count == 1 && wanted.step == 1;
    if (g_str_has_prefix(call->name, "json")) {
        SqlDomain array = json_start(narrowing, SQL_JSON_ARRAY);
        sql_domain_keep_lengths(&array, counts.low, counts.high, narrowing->arena);
        return narrow_argument(narrowing, call, array) && exact;
    }
    SqlDomain array = narrow_start(narrowing, call->args[0], SQL_TYPE_TEXT);
    SqlValue dimension = sql_int(1);
    if (array.type->kind != SQL_TYPE_ARRAY ||
        (call->arg_count == 2 && !term_constant(narrowing->solver, call->args[1], &dimension)) ||
        dimension.kind != SQL_INT || dimension.integer != 1)
        return false;
    /* array_length of an empty array is NULL. */
    sql_domain_keep_lengths(&array, MAX(counts.low, call->arg_count == 2), counts.high, narrowing->arena);
    return narrow_subject(narrowing, call->args[0], array) && exact;
}

bool narrow_json_valid(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    const char *kind = atom->arg_count == 2 ? term_text(narrowing->solver, atom->args[1]) : NULL;
    unsigned kinds = word_is_in(kind, " object ")  ? SQL_JSON_OBJECT
                     : word_is_in(kind, " array ") ? SQL_JSON_ARRAY
                                                   : 0;
    if (truth)
        return narrow_subject(narrowing, atom->args[0], json_start(narrowing, kinds)) && (kinds || !kind);
    if (narrowing->domain->type->kind != SQL_TYPE_JSON || term_column(narrowing->solver, atom->args[0]) < 0)
        return false;
    SqlValue broken = sql_text("{");
    sql_domain_keep_only(narrowing->domain, &broken, 1, narrowing->arena);
    return true;
}

bool narrow_has_keys(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    if (!truth || atom->arg_count < 2 || narrowing->domain->type->kind == SQL_TYPE_OTHER)
        return false;
    GPtrArray *keys = term_is(atom, " ?& ?| ") ? term_items(narrowing->solver, atom->args[1]) : NULL;
    size_t first = term_is(atom, " json_contains_path ") ? 2 : 1;
    GPtrArray paths =
        keys ? *keys : (GPtrArray){(void **)atom->args + first, (guint)(atom->arg_count - first)};
    if (!keys && term_is(atom, " ?& ?| "))
        return false;
    bool exact = paths.len > 0;
    for (guint i = 0; i < (term_is(atom, " ?| ") ? MIN(paths.len, 1) : paths.len); i++)
        exact &= narrow_path(narrowing, atom->args[0], paths.pdata[i], NULL);
    return exact;
}

/* The documents that contain `json`, as for @>. */
static SqlDomain containing(const Narrowing *narrowing, json_t *json)
{
    SqlDomain domain = json_start(narrowing, json_is_object(json) ? SQL_JSON_OBJECT : 0);
    const char *key;
    json_t *value;
    json_object_foreach(json, key, value)
    {
        SqlDomain member = containing(narrowing, value), object = object_with(narrowing, key, &member);
        sql_domain_intersect(&domain, &object, narrowing->arena);
    }
    char *text =
        json_is_object(json) ? NULL : arena_own(narrowing->arena, json_dumps(json, JSON_ENCODE_ANY), free);
    if (text) {
        SqlValue only = sql_text(text);
        sql_domain_keep_only(&domain, &only, 1, narrowing->arena);
    }
    return domain;
}

static bool narrow_json_containment(const Narrowing *narrowing, const SqlExpr *atom)
{
    const char *text = term_text(narrowing->solver, atom->args[1]);
    json_t *json = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    if (json)
        narrow_subject(narrowing, atom->args[0], containing(narrowing, json));
    json_decref(json);
    return false;
}

/* Every element is `op` the constants, as for narrow_compare. */
static bool narrow_every_element(const Narrowing *narrowing, SqlOp op, const GArray *constants)
{
    SqlDomain *array = narrowing->domain, *element = arena_new(narrowing->arena, SqlDomain, 1);
    *element = array->element ? *array->element : sql_domain_of(array->type->element, narrowing->arena);
    element->allows_null = false;
    bool exact = narrow_compare(narrowing, element, op, constants);
    array->element = element;
    sql_domain_tidy(array, narrowing->arena);
    return exact;
}

/* The array holds each of the values. */
static bool require_elements(const Narrowing *narrowing, const SqlValue *values, size_t count)
{
    SqlDomain element = sql_domain_of(narrowing->domain->type->element, narrowing->arena);
    SqlDomain array = sql_domain_of(narrowing->domain->type, narrowing->arena);
    sql_domain_keep_only(&element, values, count, narrowing->arena);
    array.required = element.values;
    array.required_count = element.value_count;
    array.allows_values = element.allows_values;
    sql_domain_intersect(narrowing->domain, &array, narrowing->arena);
    return element.value_count == count;
}

static bool is_array(const Narrowing *narrowing)
{
    return narrowing->domain->type->kind == SQL_TYPE_ARRAY && narrowing->domain->type->element;
}

bool narrow_containment(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    if (atom->arg_count != 2)
        return false;
    if (narrowing->domain->json && truth && term_is(atom, " @> "))
        return narrow_json_containment(narrowing, atom);
    bool column_first = term_column(narrowing->solver, atom->args[0]) >= 0;
    if (!is_array(narrowing) || term_column(narrowing->solver, atom->args[!column_first]) < 0)
        return false;
    GArray *constants = narrow_constants(narrowing, term_items(narrowing->solver, atom->args[column_first]));
    if (!constants)
        return false;
    const SqlValue *values = &g_array_index(constants, SqlValue, 0);
    if (term_is(atom, " && "))
        return truth ? require_elements(narrowing, values, 1)
                     : narrow_every_element(narrowing, SQL_OP_NE, constants);
    if (term_is(atom, " @> ") == column_first)
        return truth ? require_elements(narrowing, values, constants->len)
                     : narrow_every_element(narrowing, SQL_OP_NE, &(GArray){constants->data, 1});
    if (truth)
        return narrow_every_element(narrowing, SQL_OP_EQ, constants);
    sql_domain_keep_lengths(narrowing->domain, 1, SQL_ANY_LENGTH, narrowing->arena);
    return narrow_every_element(narrowing, SQL_OP_NE, constants);
}

bool narrow_elements(const Narrowing *narrowing, const SqlExpr *atom, bool truth)
{
    void *operand = atom->args[0];
    GArray *constant = narrow_constants(narrowing, &(GPtrArray){&operand, 1});
    if (!constant || !is_array(narrowing))
        return false;
    SqlOp op = sql_op_mirrored(truth ? atom->op : sql_op_negated(atom->op));
    bool of_every = truth == (atom->kind == SQL_EXPR_ALL);
    if (!of_every && op == SQL_OP_EQ)
        return require_elements(narrowing, &g_array_index(constant, SqlValue, 0), 1);
    if (!of_every)
        sql_domain_keep_lengths(narrowing->domain, 1, SQL_ANY_LENGTH, narrowing->arena);
    return narrow_every_element(narrowing, op, constant);
}
