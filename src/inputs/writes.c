/* Parameter sets for INSERT, UPDATE and DELETE that succeed, and that break each constraint. */
#include "inputs/rows_query.h"
#include "inputs/stored.h"

enum { ATTEMPTS = 8, LONGEST_TEXT = 1000 };

static bool offer_wish(Finder *finder, const char *label, Wish wish, const GPtrArray *answers, Intent intent,
                       const char *reasons)
{
    const SqlValue *last = NULL;
    for (size_t attempt = 0; attempt < ATTEMPTS && answers->len && !finder->aux.failure; attempt++) {
        const AuxAnswer *base = answers->pdata[attempt % answers->len];
        const SqlValue *values = stored_draw(finder, &wish, base->values, attempt);
        if (!values || (last && memcmp(last, values, finder->count * sizeof *values) == 0))
            continue;
        if (finder_offer(finder, label, values, intent, reasons))
            return true;
        last = values;
    }
    return false;
}

bool writes_offer(Finder *finder, const char *label, const SqlValue *values, Intent intent)
{
    if (!finder->target)
        return finder_offer(finder, label, values, INTENT_ACCEPTED, NULL);
    g_autoptr(GPtrArray) answers = g_ptr_array_new();
    g_ptr_array_add(answers, &(AuxAnswer){finder_copy(finder, values), NULL});
    return offer_wish(finder, label, (Wish){0}, answers, intent, NULL);
}

static void offer_breach(Finder *finder, const char *name, Wish wish, const GPtrArray *answers,
                         const char *reasons)
{
    const char *label = arena_printf(finder->aux.arena, "breaks %s", name);
    finder_expect(finder, label, offer_wish(finder, label, wish, answers, INTENT_REFUSED, reasons));
}

/* In a row that the engine accepts, if there is one. */
static void offer_value(Finder *finder, const char *label, Wish wish, const GPtrArray *answers,
                        bool is_allowed)
{
    finder_expect(finder, label,
                  (is_allowed && offer_wish(finder, label, wish, answers, INTENT_ACCEPTED, NULL)) ||
                      offer_wish(finder, label, wish, answers, INTENT_ANY, NULL));
}

static bool chooses_any(const Finder *finder, const bool *columns)
{
    for (size_t i = 0; i < finder->target->table->column_count; i++)
        if (columns[i] && stored_parameter(finder, (int)i) >= 0)
            return true;
    return false;
}

static bool handles_conflicts(const Finder *finder)
{
    SqlSpan verb = finder->statement->verb;
    g_autofree char *words = g_ascii_strdown(verb.start, (gssize)verb.length);
    return finder->statement->conflict_count || finder->target->table->hides_conflicts ||
           strstr(words, "replace") || strstr(words, "ignore");
}

static void break_constraints(Finder *finder, const GPtrArray *answers)
{
    Arena *arena = finder->aux.arena;
    const DbTable *table = finder->target->table;
    FOR_EACH(const DbKey, key, table->keys) {
        if (!chooses_any(finder, stored_key_columns(finder, key)))
            continue;
        if (handles_conflicts(finder))
            offer_value(finder, arena_printf(arena, "conflicts on %s", key->name), (Wish){.key = key},
                        answers, true);
        else
            offer_breach(finder, key->name, (Wish){.key = key}, answers, "unique|duplicate|exclusion");
    }
    FOR_EACH(const DbForeignKey, link, table->foreign_keys) {
        bool *columns = arena_new(arena, bool, table->column_count);
        for (size_t i = 0; i < link->columns.count; i++)
            columns[link->columns.at[i]] = true;
        if (link->parent && !link->mismatched && chooses_any(finder, columns))
            offer_breach(finder, link->name, (Wish){.orphan = link}, answers, "foreign key");
    }
    FOR_EACH(const DbCheck, check, table->checks) {
        bool *columns = arena_new(arena, bool, table->column_count);
        stored_mark_columns(check->expr, columns);
        if (chooses_any(finder, columns))
            offer_breach(finder, check->name, (Wish){.check = check}, answers,
                         "check|constraint `|partition");
    }
}

/* The limits that CHECKs and declared lengths set; not those of a number's type. */
static void try_limits(Finder *finder, const DbColumn *column, const SqlDomain *domain,
                       const GPtrArray *answers)
{
    Arena *arena = finder->aux.arena;
    const char *name = column->name;
    SqlDomain open = sql_domain_of(&column->type, arena);
    if (!domain->allows_values || domain->listed)
        return;
    for (int side = -1; side <= 1 && sql_domain_is_counted(domain) && sql_domain_is_counted(&open);
         side += 2) {
        SqlRange span = sql_domain_span(domain), whole = sql_domain_span(&open);
        SqlValue limit = sql_domain_value(domain, side < 0 ? span.low : span.high);
        SqlValue end = sql_domain_value(&open, side < 0 ? whole.low : whole.high);
        SqlValue past = value_next(&column->type, limit, side, arena);
        if (past.kind == SQL_NULL || sql_value_compare(&past, &end) * side >= 0)
            continue;
        const char *which = side < 0 ? "lower" : "upper";
        offer_value(finder, arena_printf(arena, "%s is at the %s limit", name, which),
                    (Wish){.column = column, .value = limit}, answers, true);
        offer_value(finder, arena_printf(arena, "%s is past the %s limit", name, which),
                    (Wish){.column = column, .value = past}, answers, false);
    }
    bool has_length =
        column->type.kind == SQL_TYPE_TEXT && domain->max_length <= LONGEST_TEXT && !domain->pattern_count;
    for (int64_t extra = 0; has_length && extra <= 1; extra++) {
        char *text = arena_own(arena, g_strnfill((size_t)(domain->max_length + extra), 'x'), g_free);
        offer_value(finder, arena_printf(arena, "%s is %s its greatest length", name, extra ? "past" : "at"),
                    (Wish){.column = column, .value = sql_text(text)}, answers, !extra);
    }
}

static void vary_column(Finder *finder, const DbColumn *column, const Solution *allowed,
                        const GPtrArray *answers)
{
    Arena *arena = finder->aux.arena;
    int parameter = stored_parameter(finder, column->index);
    if (parameter < 0)
        return;
    const char *name = finder_parameter(finder, (size_t)parameter);
    const char *breach = arena_printf(arena, "breaks NOT NULL (%s)", column->name);
    Wish null = {.column = column, .value = sql_null()};
    if (!column->not_null || column->serial ||
        !offer_wish(finder, breach, null, answers, INTENT_REFUSED, "null"))
        offer_value(finder, arena_printf(arena, "%s is NULL", name), null, answers, !column->not_null);
    if (allowed)
        try_limits(finder, column, &allowed->domains[column->index], answers);
    const GPtrArray *groups = finder_groups(finder, (size_t)parameter);
    FOR_EACH(const ValueGroup, group, groups) {
        Wish wish = {.column = column};
        bool found = false;
        for (guint i = 0; i < MIN(group->values->len, ATTEMPTS) && !found; i++) {
            wish.value = g_array_index(group->values, SqlValue, i);
            found = offer_wish(finder, group->name, wish, answers, INTENT_ACCEPTED, NULL);
        }
        if (!found && group->values->len)
            offer_value(finder, group->name, wish, answers, false);
    }
}

/* "EXISTS (a child of the written row)", if the write takes that child's parent away; else NULL. */
static const char *has_child(Finder *finder, const DbTable *child, const DbForeignKey *link)
{
    Aux *aux = &finder->aux;
    const DbTableUse *use = finder->resolved->writes->len ? finder->resolved->writes->pdata[0] : NULL;
    if (!use || link->parent != use->table || link->cascades || link->mismatched ||
        finder->statement->kind == SQL_STATEMENT_INSERT)
        return NULL;
    g_autoptr(GString) same = g_string_new(NULL);
    bool changes = false;
    for (size_t i = 0; i < link->columns.count; i++) {
        changes |= use->columns[link->parent_columns.at[i]];
        append_part(same, " AND ", "dbassay_child.%s = %s.%s",
                    ask_name(aux, child->columns[link->columns.at[i]].name),
                    ask_name(aux, finder->target->name),
                    ask_name(aux, link->parent->columns[link->parent_columns.at[i]].name));
    }
    return changes ? arena_printf(aux->arena, "EXISTS (SELECT 1 FROM %s dbassay_child WHERE %s)",
                                  child->sql_name, same->str)
                   : NULL;
}

static const GPtrArray *rows_where(Finder *finder, const char *condition)
{
    AuxGoal goal = {rows_query(&finder->aux, finder->statement, "1", condition), .min_rows = 1,
                    .max_rows = AUX_ANY, .wanted = 2};
    return finder_search(finder, goal);
}

static bool label_success(const Finder *finder)
{
    FOR_EACH(const InputSet, set, finder->inputs->sets) {
        if (set->rows > 0 && !set->refusal) {
            g_ptr_array_add(set->labels, (void *)"succeeds");
            return true;
        }
    }
    return false;
}

void writes_explore(Finder *finder, const GPtrArray *answers)
{
    const DbTable *table = finder->target->table;
    g_autoptr(GString) childless = g_string_new(NULL);
    FOR_EACH(const DbTable, child, finder->aux.schema->tables) {
        FOR_EACH(const DbForeignKey, link, child->foreign_keys) {
            const char *condition = has_child(finder, child, link);
            if (!condition)
                continue;
            append_part(childless, " AND ", "NOT %s", condition);
            offer_breach(finder, arena_printf(finder->aux.arena, "%s of %s", link->name, child->label),
                         (Wish){0}, rows_where(finder, condition), "foreign key");
        }
    }
    bool succeeds =
        label_success(finder) || offer_wish(finder, "succeeds", (Wish){0}, answers, INTENT_ACCEPTED, NULL);
    if (!succeeds && childless->len) {
        answers = rows_where(finder, childless->str);
        succeeds = offer_wish(finder, "succeeds", (Wish){0}, answers, INTENT_ACCEPTED, NULL);
    }
    finder_expect(finder, "succeeds", succeeds);
    break_constraints(finder, answers);
    const Solution *allowed = finder_solve(finder, table, NULL, NULL);
    for (size_t i = 0; i < table->column_count; i++)
        vary_column(finder, &table->columns[i], allowed, answers);
}
