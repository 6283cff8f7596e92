#include "inputs/finder.h"

#include "check/output.h"
#include "db/call.h"
#include "inputs/relax.h"
#include "inputs/rows_query.h"
#include "inputs/stored.h"
#include "sql/format.h"

/* A longer result is expected by its count alone, and a larger write is not run. */
enum { LISTED_ROWS = 20, MOST_WRITTEN = 10000, MOST_LISTED_VALUES = 12 };

static void reconnect(Finder *finder)
{
    if (error_is(finder->aux.failure, ERROR_TIMEOUT))
        g_clear_error(&finder->aux.failure);
    if (!finder->aux.failure)
        finder->aux.db = finder->bench->connect(finder->bench->data, &finder->aux.failure);
}

SqlValue *finder_copy(Finder *finder, const SqlValue *values)
{
    return arena_copy(finder->aux.arena, values, finder->count * sizeof *values);
}

static const char *count_query(Finder *finder, const SqlValue *values)
{
    Aux *aux = &finder->aux;
    return arena_printf(aux->arena, "%s SELECT count(*) FROM dbassay_result",
                        result_table(aux, ask_bind(aux, finder->matches, values), finder->matches_resolved));
}

const GPtrArray *finder_search(Finder *finder, AuxGoal goal)
{
    Aux *aux = &finder->aux;
    if (error_is(aux->failure, ERROR_TIMEOUT))
        reconnect(finder);
    bool knows_count = !goal.sql && goal.min_rows == goal.max_rows;
    goal.sql = goal.sql ? goal.sql : finder->matches->span.start;
    goal.count = finder->count;
    GError *failure = NULL;
    const GPtrArray *answers = aux->failure ? NULL : aux_find(aux, &goal, &failure);
    if (error_is(failure, ERROR_INPUT))
        g_clear_error(&failure);
    if (failure) {
        aux->failure = failure;
        reconnect(finder);
    }
    for (guint i = 0; knows_count && answers && i < answers->len; i++)
        ask_remember(aux, count_query(finder, ((AuxAnswer *)answers->pdata[i])->values),
                     sql_int(goal.min_rows));
    return answers ? answers : arena_list(aux->arena);
}

int64_t finder_count(Finder *finder, const SqlValue *values)
{
    const GPtrArray *rows = ask(&finder->aux, "%s", count_query(finder, values));
    return rows->len ? ((SqlValue *)rows->pdata[0])->integer : -1;
}

/* A case's file holds dates and times as text. */
static GPtrArray *case_parameters(const Finder *finder, const SqlValue *values)
{
    const SqlParameters *parameters = finder->resolved->parameters;
    GPtrArray *fields = arena_list(finder->aux.arena);
    bool named = true;
    for (size_t i = 0; i < finder->count; i++)
        named &= parameters->items[i].name != NULL;
    for (size_t i = 0; i < finder->count; i++) {
        SqlValue value = values[i];
        char text[SQL_SCALAR_ROOM];
        if (value.kind >= SQL_DATE && value.kind <= SQL_INTERVAL)
            value = sql_bytes(SQL_TEXT, text, (size_t)(sql_write_scalar(text, &values[i]) - text));
        case_add_field(fields, named ? parameters->items[i].name : NULL, value, finder->aux.arena);
    }
    return fields;
}

static InputSet *find_same(const Finder *finder, const GPtrArray *params)
{
    FOR_EACH(InputSet, set, finder->inputs->sets) {
        bool same = true;
        FOR_EACH(const CaseField, field, params)
            same &= sql_value_compare(&field->value,
                                      &((CaseField *)set->test.params->pdata[field_at])->value) == 0;
        if (same)
            return set;
    }
    return NULL;
}

/* Keeps how many rows there were, but not what they held. */
static void keep_counts(CaseExpect *expect)
{
    if (expect->rows)
        *expect =
            (CaseExpect){.counts_rows = true, .row_count = expect->rows->len, .changes = expect->changes};
    expect->error = (CaseText){0};
    for (guint i = 0; expect->changes && i < expect->changes->len; i++) {
        CaseChanges *kinds = ((CaseTableChanges *)expect->changes->pdata[i])->kinds;
        for (int kind = 0; kind < CASE_CHANGE_KINDS; kind++)
            if (kinds[kind].rows)
                kinds[kind] = (CaseChanges){.count = kinds[kind].rows->len};
    }
}

static bool yields_one_row(const SqlSelect *select)
{
    const SqlQuery *query = select->queries;
    return select->query_count == 1 &&
           (!query->from.count || (query_is_grouped(query) && !query->group.count));
}

/* A query that can change nothing needs no connection of its own, nor a reset. False if the engine refuses
 * it. */
static bool run_query(Finder *finder, InputSet *set)
{
    Aux *aux = &finder->aux;
    ResultRows result = {.arena = aux->arena};
    g_autofree char *sql = case_bind(aux->schema->dialect, finder->sql, set->test.params, NULL);
    bool is_empty = finder->has_run && set->rows == 0 && !yields_one_row(finder->statement->select);
    if (!is_empty &&
        !(sql && db_call(aux->db, sql, ask_seconds(aux), result_rows_add, &result, &aux->failure))) {
        if (error_is(aux->failure, ERROR_REJECTED))
            g_clear_error(&aux->failure);
        return false;
    }
    result_rows_record(&result, finder->bench->settings->mask, g_get_real_time(), &set->test.expect,
                       aux->arena);
    return finder->has_run = true;
}

static InputSet *run_set(Finder *finder, GPtrArray *params, const SqlValue *values)
{
    Aux *aux = &finder->aux;
    const SqlStatement *statement = finder->statement;
    bool reads = statement->kind == SQL_STATEMENT_SELECT;
    InputSet *set = arena_new(aux->arena, InputSet, 1);
    *set = (InputSet){arena_list(aux->arena), {.sql = finder->sql, .params = params}, .rows = -1};
    if (statement->kind != SQL_STATEMENT_INSERT ||
        (statement->select && !statement->select->queries->rows.count))
        set->rows = finder_count(finder, values);
    if (reads && set->rows > LISTED_ROWS && !yields_one_row(statement->select)) {
        /* Counting its rows has run it. */
        set->test.expect = (CaseExpect){.counts_rows = true, .row_count = set->rows};
        return set;
    }
    if (!reads && set->rows > MOST_WRITTEN)
        return NULL;
    if (finder->only_reads && !aux->failure && run_query(finder, set))
        return set;
    const InputsBench *bench = finder->bench;
    bool ran = false;
    if (finder->rehearses && !aux->failure)
        ran = finder->rehearses = bench->rehearse(set, finder->target->table, ask_seconds(aux), bench->data);
    if (!ran) {
        ran = !aux->failure && bench->run(set, bench->data, &aux->failure);
        reconnect(finder);
    }
    if (!finder->is_stable || (!reads && !set->refusal && set->rows > LISTED_ROWS))
        keep_counts(&set->test.expect);
    finder->last_refusal = set->refusal ? set->refusal : finder->last_refusal;
    return ran ? set : NULL;
}

static bool gives_reason(const char *refusal, const char *reasons)
{
    g_autofree char *message = g_ascii_strdown(refusal, -1);
    g_autofree char *list = g_ascii_strdown(reasons, -1);
    g_auto(GStrv) words = g_strsplit(list, "|", -1);
    for (char **word = words; *word; word++)
        if (strstr(message, *word))
            return true;
    return false;
}

bool finder_offer(Finder *finder, const char *label, const SqlValue *values, Intent intent,
                  const char *reasons)
{
    GPtrArray *params = case_parameters(finder, values);
    InputSet *same = find_same(finder, params);
    InputSet *set = same ? same : run_set(finder, params, values);
    if (!set || (intent == INTENT_ACCEPTED && set->refusal) ||
        (intent == INTENT_REFUSED && !(set->refusal && gives_reason(set->refusal, reasons))))
        return false;
    g_ptr_array_add(set->labels, (void *)label);
    if (!same)
        g_ptr_array_add(finder->inputs->sets, set);
    return true;
}

void finder_expect(Finder *finder, const char *label, bool found)
{
    if (!found)
        g_ptr_array_add(finder->inputs->missing, (void *)label);
}

const char *finder_parameter(Finder *finder, size_t parameter)
{
    const SqlParameter *own = &finder->resolved->parameters->items[parameter];
    const DbField *field = &finder->resolved->parameter_fields[parameter];
    const char *marker = own->uses->len ? ((SqlExpr *)own->uses->pdata[0])->name : "?";
    if (own->name)
        return marker;
    const char *number = arena_printf(finder->aux.arena, "%c%zu", *marker, parameter + 1);
    return field->column ? arena_printf(finder->aux.arena, "%s (%s)", number, field->column->name) : number;
}

int64_t finder_now(const Finder *finder)
{
    int64_t now = 0;
    settings_read_now(finder->bench->settings, &now, NULL);
    return now;
}

static bool is_on_one_column(const DbTable *table, const DbCheck *check)
{
    g_autofree bool *used = g_new0(bool, table->column_count);
    stored_mark_columns(check->expr, used);
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        count += used[i];
    return count == 1;
}

const Solution *finder_solve(Finder *finder, const DbTable *table, const SqlDomain *domains,
                             const DbCheck *broken)
{
    Arena *arena = finder->aux.arena;
    SqlDomain *open = arena_new(arena, SqlDomain, table->column_count);
    for (size_t i = 0; !domains && i < table->column_count; i++)
        open[i] = sql_domain_of(&table->columns[i].type, arena);
    SolveCondition *conditions = arena_new(arena, SolveCondition, table->checks->len);
    size_t count = 0;
    FOR_EACH(const DbCheck, check, table->checks)
        if (domains || is_on_one_column(table, check))
            conditions[count++] = (SolveCondition){check->name, check->expr,
                                                   check == broken ? SQL_FALSE : SQL_TRUE | SQL_UNKNOWN};
    SolveProblem problem = {finder->aux.schema->dialect,
                            table,
                            domains ? domains : open,
                            arena_new(arena, SolveRole, table->column_count),
                            conditions,
                            count,
                            finder_now(finder)};
    return solve(&problem, arena, NULL);
}

/* The configuration wins over a file for TABLE.COLUMN, and that over one for COLUMN. */
static const DataGroups *declared_groups(const Finder *finder, const DbField *field)
{
    const Settings *settings = finder->bench->settings;
    const DataGroups *found = NULL;
    g_autofree char *qualified = g_strconcat(field->table->label, ".", field->column->name, NULL);
    const char *const names[] = {field->column->name, qualified};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        FOR_EACH(const GroupFile, file, settings->group_files)
            found = g_ascii_strcasecmp(file->name, names[i]) == 0 ? file->groups : found;
    FOR_EACH(const TableSettings, table, settings->tables)
        FOR_EACH(const ColumnSettings, column, table->columns)
            if (column->groups && db_schema_find(finder->aux.schema, table->name, NULL) == field->table &&
                db_table_find(field->table, column->name, NULL) == field->column)
                found = column->groups;
    return found;
}

static GArray *add_group(GPtrArray *groups, const char *name, Arena *arena)
{
    ValueGroup *group = arena_new(arena, ValueGroup, 1);
    *group = (ValueGroup){
        name, arena_own(arena, g_array_new(FALSE, FALSE, sizeof(SqlValue)), (GDestroyNotify)g_array_unref)};
    g_ptr_array_add(groups, group);
    return group->values;
}

GPtrArray *finder_groups(Finder *finder, size_t parameter)
{
    Arena *arena = finder->aux.arena;
    const DbField *field = &finder->resolved->parameter_fields[parameter];
    GPtrArray *groups = arena_list(arena);
    if (!field->column || field->type->kind != field->column->type.kind)
        return groups;
    const char *name = finder_parameter(finder, parameter);
    const DataGroups *declared = declared_groups(finder, field);
    for (guint i = 0; declared && i < declared->groups->len; i++) {
        const DataGroup *group = declared->groups->pdata[i];
        GArray *values =
            add_group(groups, arena_printf(arena, "%s is in group %s", name, group->name), arena);
        SqlValue value;
        FOR_EACH(const char, text, group->values)
            if (sql_value_parse(field->type, text, strlen(text), arena, &value))
                g_array_append_val(values, value);
    }
    const Solution *allowed = declared ? NULL : finder_solve(finder, field->table, NULL, NULL);
    const SqlDomain *domain = allowed ? &allowed->domains[field->column->index] : &(SqlDomain){0};
    for (size_t i = 0; domain->listed && domain->value_count <= MOST_LISTED_VALUES && i < domain->value_count;
         i++) {
        const char *label =
            arena_printf(arena, "%s is %s", name, ask_literal(&finder->aux, &domain->values[i]));
        g_array_append_val(add_group(groups, label, arena), domain->values[i]);
    }
    return groups;
}
