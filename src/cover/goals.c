#include "cover/goals.h"

#include "rules/query_file.h"
#include "rules/rules.h"
#include "rules/subject.h"
#include "sql/format.h"
#include "store/statements.h"
#include "values/drawer.h"

typedef struct {
    const char *name, *sql;
    const GPtrArray *recorded; /* the parameters of one execution, or NULL */
    GHashTable *wanted;        /* keys of rules; NULL for all */
} Request;

static SqlValue draw_parameter(const Cover *cover, const DbField *field, uint64_t number, Arena *arena)
{
    if (!field->column)
        return field->type && field->type->kind == SQL_TYPE_TEXT ? sql_text("a")
               : field->type && field->type->kind >= SQL_TYPE_DATE && field->type->kind <= SQL_TYPE_TIMESTAMP
                   ? sql_counted(SQL_DATE, cover->run->now / SQL_DAY)
                   : sql_int(2);
    const Fill *fill = cover->run->fills->pdata[field->table->index];
    DrawerSpec spec = {.dialect = cover->schema->dialect,
                       .table = field->table,
                       .column = field->column,
                       .domain = &fill->hull[field->column->index],
                       .now = cover->run->now,
                       .seed = cover->settings->seed,
                       .rows = 1};
    const Drawer *drawer = spec.domain->allows_values ? drawer_new(&spec, arena, NULL) : NULL;
    uint64_t bits = random_at(cover->settings->seed, number);
    SqlValue value = sql_null();
    if (drawer)
        drawer->draw(drawer, &(Draw){bits, random_at(bits, 1), arena}, &value);
    return value;
}

typedef struct {
    Cover *cover;
    const DbResolved *resolved;
    SqlValue *values;
    Arena *arena;
} Drawing;

/* The parameter of x = ANY ($1) is a list of values for x. */
static bool draw_list(const SqlExpr *expr, void *data)
{
    const Drawing *drawing = data;
    const SqlExpr *list = (expr->kind == SQL_EXPR_ANY || expr->kind == SQL_EXPR_ALL) && expr->arg_count == 2
                              ? expr->args[1]
                              : NULL;
    int index = list ? sql_parameter_index(drawing->resolved->parameters,
                                           list->kind == SQL_EXPR_CAST ? list->args[0] : list)
                     : -1;
    if (index < 0)
        return true;
    SqlValue element = draw_parameter(drawing->cover, db_resolved_field(drawing->resolved, expr->args[0]),
                                      drawing->cover->draws++, drawing->arena);
    g_autoptr(GString) text = g_string_new(NULL);
    sql_append_display(text, &element);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    drawing->values[index] = sql_text(arena_printf(drawing->arena, "{\"%s\"}", text->str));
    return true;
}

/* Neighbours on one column are put in order, as the ends of a range are. */
static SqlValue *draw_parameters(Cover *cover, const SqlStatement *statement, const DbResolved *resolved,
                                 const GPtrArray *recorded, Arena *arena)
{
    const DbField *fields = resolved->parameter_fields;
    SqlValue *values = arena_new(arena, SqlValue, resolved->parameters->count);
    for (size_t i = 0; i < resolved->parameters->count; i++) {
        bool is_recorded = recorded && i < recorded->len;
        values[i] = is_recorded ? *(SqlValue *)recorded->pdata[i]
                                : draw_parameter(cover, &fields[i], cover->draws++, arena);
        if (!is_recorded && i && fields[i].column && fields[i].column == fields[i - 1].column &&
            sql_value_compare(&values[i], &values[i - 1]) < 0) {
            SqlValue lower = values[i];
            values[i] = values[i - 1];
            values[i - 1] = lower;
        }
    }
    if (!recorded)
        sql_statement_walk(statement, draw_list, &(Drawing){cover, resolved, values, arena});
    return values;
}

static const char *show_parameters(SqlDialect dialect, const SqlValue *values, size_t count, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        sql_append_literal(g_string_append(out, i ? ", " : ""), dialect, &values[i]);
    return count ? arena_strdup(arena, out->str) : NULL;
}

static const char *with_values(SqlDialect dialect, DerivedSql sql, const SqlValue *values, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    SqlLexer lexer = sql_lexer(dialect, sql.text, strlen(sql.text));
    const char *at = sql.text;
    size_t seen = 0;
    for (SqlToken token = sql_lex(&lexer); token.kind != SQL_TOKEN_END; token = sql_lex(&lexer)) {
        if (token.kind != SQL_TOKEN_PARAMETER || !strchr("?$", *token.start))
            continue;
        size_t index = *token.start == '$' ? g_ascii_strtoull(token.start + 1, NULL, 10) - 1 : seen++;
        if (index >= sql.parameter_count)
            continue;
        const SqlValue *value = &values[sql.parameters[index] - 1];
        bool may_have_sign =
            value->kind >= SQL_INT && value->kind <= SQL_REAL && sql_value_to_real(value) < 0;
        g_string_append(g_string_append_len(out, at, token.start - at), may_have_sign ? "(" : "");
        sql_append_literal(out, dialect, value);
        g_string_append(out, may_have_sign ? ")" : "");
        at = token.start + token.length;
    }
    return arena_printf(arena, "%s%s", out->str, at);
}

static bool add_goals(Cover *cover, CoverReport *report, const Request *request, GError **error)
{
    g_auto(Arena) passing = {0};
    Arena *arena = &report->arena;
    SqlDialect dialect = cover->schema->dialect;
    enum { LONGEST_KIB = 64 };
    if (strlen(request->sql) > LONGEST_KIB << 10)
        return error_set(error, ERROR_INPUT, "it is longer than the limit of %d KiB for --cover",
                         LONGEST_KIB);
    g_autoptr(RuleSet) set = rules_new(cover->schema, dialect, request->sql, error);
    const SqlStatement *statement =
        set && rules_count(set) ? sql_parse_statement(dialect, request->sql, &passing, error) : NULL;
    if (!statement)
        return set != NULL;
    const DbResolved *resolved = db_resolve(cover->schema, statement, &passing);
    size_t count = resolved->parameters->count;
    const SqlValue *values[BINDINGS];
    for (int i = 0; i < BINDINGS; i++)
        values[i] = draw_parameters(cover, statement, resolved, i ? NULL : request->recorded, &passing);
    const char *first = with_values(dialect, rule_query(set, rules_at(set, 0)), values[0], &passing);
    bool covered;
    if (!cover_test(cover, &first, 1, &covered, error))
        return false;
    for (size_t r = 0; r < rules_count(set); r++) {
        const Rule *rule = rules_at(set, r);
        Goal *goal = arena_new(arena, Goal, 1);
        goal->table = resolved->reads->len ? ((DbTableUse *)resolved->reads->pdata[0])->table : NULL;
        DerivedSql query = rule_query(set, rule);
        for (int i = 0; i < (query.parameter_count ? BINDINGS : 1); i++) {
            goal->queries[i] = with_values(dialect, query, values[i], arena);
            goal->parameters[i] = show_parameters(dialect, values[i], count, arena);
        }
        goal->goal = (CoverGoal){request->name,
                                 arena_strdup(arena, rule->key),
                                 rule->kind,
                                 arena_strdup(arena, rule_description(set, rule) + strlen("no test has ")),
                                 goal->queries[0],
                                 goal->parameters[0],
                                 false};
        /* A rule that the run covered should stay so, if it owes that to this database. */
        bool is_wanted = !request->wanted || g_hash_table_contains(request->wanted, rule->key);
        if (is_wanted || (cover_test(cover, goal->queries, 1, &covered, NULL) && covered))
            g_ptr_array_add(report->goals, goal);
    }
    return true;
}

/* A statement that cannot be parsed, or that the engine refuses, is an error unless it `may_skip`. */
static bool add_or_skip(Cover *cover, CoverReport *report, const Request *request, bool may_skip,
                        GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (add_goals(cover, report, request, &failure))
        return true;
    if (!error_is(failure, ERROR_INPUT) && !error_is(failure, ERROR_REJECTED)) {
        g_propagate_prefixed_error(error, g_steal_pointer(&failure), "%s: ", request->name);
        return false;
    }
    if (!may_skip)
        return error_set(error, ERROR_INPUT, "%s: %s; --keep-going skips such statements", request->name,
                         failure->message);
    g_ptr_array_add(report->state->notes,
                    arena_printf(&report->arena, "%s is skipped: %s", request->name, failure->message));
    report->skipped += !request->wanted;
    return true;
}

static bool find_in_file(Cover *cover, CoverReport *report, const char *path, GError **error)
{
    GPtrArray *statements = arena_list(&report->arena);
    if (!statements_read(path, cover->schema->dialect, statements, &report->arena, error))
        return false;
    FOR_EACH(const NamedStatement, statement, statements)
        if (!add_or_skip(cover, report, &(Request){statement->name, statement->sql, NULL, NULL},
                         cover->settings->keep_going, error))
            return false;
    return report->goals->len ||
           error_set(error, ERROR_INPUT,
                     "%s has no SELECT, UPDATE or DELETE with rules to cover; schema files go before --cover",
                     path);
}

static bool find_in_run(Cover *cover, CoverReport *report, GError **error)
{
    Arena *arena = &report->arena;
    g_autofree char *path = store_path(1, 1);
    g_autoptr(Store) store = store_open(path, false, error);
    if (!store)
        return false;
    const GPtrArray *requirements = store_requirements(store, arena);
    const GPtrArray *statements = store_statements(store, arena);
    const bool *is_covered = store_covered(store, arena);
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH(const StoreRequirement, requirement, requirements)
        if (!is_covered[requirement_at + 1])
            g_hash_table_add(wanted, (void *)requirement->key);
    if (!store_check(store, error))
        return false;
    if (!statements->len)
        return error_set(error, ERROR_INPUT,
                         "the recorded run has no SQL; name a file of queries after --cover");
    FOR_EACH(const StoreStatement, statement, statements) {
        const char *name = statement->file ? arena_printf(arena, "%s:%d", statement->file, statement->line)
                                           : statement->normal;
        if (statement->scored &&
            !add_or_skip(cover, report, &(Request){name, statement->text, statement->parameters, wanted},
                         true, error))
            return false;
    }
    return true;
}

bool goals_find(Cover *cover, CoverReport *report, GError **error)
{
    const char *path = cover->settings->cover_file;
    return cover_survey(cover, error) &&
           (path ? find_in_file(cover, report, path, error) : find_in_run(cover, report, error));
}
