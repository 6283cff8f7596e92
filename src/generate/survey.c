#include "generate/survey.h"

#include "generate/batch.h"

static bool is_blocked(const Fill *fill)
{
    const DbTable *table = fill->table;
    return table->unfillable && !(table->unfillable_by_trigger && fill->run->settings->no_triggers);
}

/* Why the table gets no rows even if a child needs them, or NULL. */
static const char *reason_to_leave(const Fill *fill)
{
    if (fill->run->sparing)
        return NULL;
    if (fill->table->bookkeeping)
        return "a migration tool's";
    if (fill->keep || fill->skip)
        return fill->keep ? "kept" : "skipped";
    if (fill->initial > 0 && !(fill->run->settings->append && fill->chosen))
        return fill->chosen ? "holds rows; --append adds more" : "holds rows";
    return fill->goal == 0 && !fill->per_parent && fill->pinned->len == 0 ? "no rows asked for" : NULL;
}

static void want(Fill *fill)
{
    if (fill->wanted)
        return;
    fill->reason = reason_to_leave(fill);
    fill->wanted = !fill->reason;
    if (!fill->wanted)
        return;
    FOR_EACH(const Link, link, fill->links)
        for (size_t i = 0; i < link->origin_count; i++)
            if (link->origins[i].parent && (link->nullable.count == 0 || link == fill->per_parent_link))
                want(link->origins[i].parent);
}

static void add_checks(Fill *fill)
{
    FOR_EACH(const DbCheck, check, fill->table->checks) {
        SolveCondition condition = {check->name, check->expr,
                                    check->routes ? SQL_TRUE : SQL_TRUE | SQL_UNKNOWN};
        if (check->expr)
            g_array_append_val(fill->conditions, condition);
        else
            fill->needs_engine = true;
    }
    fill->check_count = fill->conditions->len;
}

/* As with DEFAULT current_user and a row policy owner = current_user: only the engine knows the value. */
static bool must_be_default(const Fill *fill, const DbColumn *column)
{
    if (!column->default_expr || sql_is_supported(column->default_expr) || fill->pinned->len > 0 ||
        fill->settings[column->index] || fill->groups[column->index])
        return false;
    FOR_EACH(const DbCheck, check, fill->table->checks) {
        g_autofree bool *used = g_new0(bool, fill->table->column_count);
        fill_mark_columns(fill, check->expr, used);
        if (used[column->index] && strstr(check->text, " = ") && strstr(check->text, column->default_text))
            return true;
    }
    return false;
}

static void choose_written_columns(Fill *fill)
{
    const DbTable *table = fill->table;
    bool *written = arena_new(&fill->run->arena, bool, table->column_count);
    bool *constrained = arena_new(&fill->run->arena, bool, table->column_count);
    FOR_EACH(const DbCheck, check, table->checks)
        fill_mark_columns(fill, check->expr, constrained);
    FOR_EACH(const DbKey, key, table->keys) {
        fill_mark_key_columns(fill, key, constrained);
        for (size_t i = 0; i < key->part_count; i++)
            if (key->parts[i].prefix > 0 && key->parts[i].column >= 0)
                sql_domain_keep_lengths(&fill->domains[key->parts[i].column], 0, key->parts[i].prefix,
                                        &fill->run->arena);
    }
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        bool left_out = column->engine_fills || (fill->settings[i] && fill->settings[i]->use_default) ||
                        must_be_default(fill, column);
        fill->omitted[i] = left_out || column->generated_text;
        written[i] = !fill->omitted[i];
        fill->needs_engine |= left_out && constrained[i] && !column->serial;
        fill->needs_engine |= column->generated_text && column->not_null;
        fill->needs_engine |= fill->omitted[i] && fill_in_link(fill, (int)i);
    }
    fill->written = fill_column_list(fill, written);
}

/* A table whose conditions cannot be met keeps its wide domains here, and is reported when it is planned. */
static void narrow_hull(Fill *fill)
{
    fill->hull = fill->domains;
    if (fill->conditions->len == 0)
        return;
    const Solution *solution = batch_solve(fill, fill->domains, fill->conditions, NULL);
    if (!solution && fill->conditions->len > fill->check_count) {
        g_array_set_size(fill->conditions, (guint)fill->check_count);
        narrow_hull(fill);
    } else if (solution) {
        fill->hull = solution->domains;
        fill->needs_engine |= solution->needs_engine;
    }
}

static void note_unusable_group_values(Fill *fill, int column)
{
    const DataGroups *groups = fill->groups[column];
    const SqlDomain *domain = &fill->hull[column];
    FOR_EACH(const DataGroup, group, groups->groups) {
        FOR_EACH(const char, text, group->values) {
            SqlValue value;
            if (sql_value_parse(domain->type, text, strlen(text), &fill->run->arena, &value) &&
                !sql_domain_contains(domain, &value))
                run_note(fill->run, "%s: %s.%s cannot hold \"%s\", so it is left out", groups->origin,
                         fill->table->label, fill->table->columns[column].name, text);
        }
    }
}

/* Otherwise such a column would be NULL throughout, or its table unfilled, with no word of the setting. */
static bool check_setting(const Fill *fill, int column, GError **error)
{
    const ColumnSettings *settings = fill->settings[column];
    if (!settings || !(settings->min || settings->max || settings->pattern || settings->groups) ||
        !fill->domains[column].allows_values ||
        (fill->hull != fill->domains && fill->hull[column].allows_values))
        return true;
    Arena *arena = &fill->run->arena;
    SqlDomain *domains = arena_new(arena, SqlDomain, fill->table->column_count);
    for (size_t i = 0; i < fill->table->column_count; i++)
        domains[i] = sql_domain_of(&fill->table->columns[i].type, arena);
    if (!batch_solve(fill, domains, fill->conditions, NULL))
        return true;
    domains[column] = fill->domains[column];
    domains[column].allows_null = false;
    g_autoptr(GError) failure = NULL;
    return batch_solve(fill, domains, fill->conditions, &failure) ||
           error_set(error, ERROR_INPUT, "%s: %s: %s with these values of %s", settings->origin,
                     fill->table->label, failure->message, settings->name);
}

bool survey_table(Fill *fill, GError **error)
{
    if (fill->surveyed)
        return true;
    fill->surveyed = true;
    if (!survey_links(fill, error))
        return false;
    add_checks(fill);
    if (!fill->run->settings->no_triggers && !is_blocked(fill))
        survey_triggers(fill);
    choose_written_columns(fill);
    narrow_hull(fill);
    survey_nullable_links(fill);
    for (size_t i = 0; i < fill->table->column_count; i++) {
        if (fill->conditions->len > 0 && !check_setting(fill, (int)i, error))
            return false;
        if (fill->groups[i])
            note_unusable_group_values(fill, (int)i);
    }
    return true;
}

static int by_table(const void *a, const void *b)
{
    return (*(Fill *const *)a)->table->index - (*(Fill *const *)b)->table->index;
}

bool survey(Run *run, GError **error)
{
    FOR_EACH(Fill, fill, run->fills)
        if ((fill->chosen || !run->sparing) && !survey_table(fill, error))
            return false;
    g_ptr_array_sort(run->fills, by_table);
    FOR_EACH(Fill, fill, run->fills)
        if (fill->chosen)
            want(fill);
    FOR_EACH(Fill, fill, run->fills) {
        fill->blocked = is_blocked(fill);
        if (!fill->wanted && !fill->reason)
            fill->reason = "not chosen";
        if (!fill->wanted || fill->blocked)
            continue;
        FOR_EACH(Fill, written, fill->trigger_writes)
            written->written_by_triggers = true;
    }
    survey_order(run);
    for (guint i = run->order->len; i-- > 0;) {
        Fill *fill = run->order->pdata[i];
        if (fill->wanted && !fill->blocked)
            survey_parents(fill);
    }
    return true;
}
