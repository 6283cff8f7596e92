/* Moments are drawn in order within the years before now. One that must lie elsewhere, as in a partition or
 * a configured range, takes the others along through conditions. */
#include "generate/draft.h"

#include "sql/format.h"

enum { USUAL_DAYS = 3 * 365 };

typedef enum { MOMENT_NONE, MOMENT_FREE, MOMENT_MOVED } Freedom;

static Freedom freedom_of(const Draft *draft, int column)
{
    const Fill *fill = draft->fill;
    const SqlDomain *domain = &draft->solution->domains[column];
    const ColumnSettings *settings = fill->settings[column];
    if (fill->omitted[column] || !domain->allows_values ||
        (domain->kind != SQL_DATE && domain->kind != SQL_TIMESTAMP))
        return MOMENT_NONE;
    int64_t day = domain->kind == SQL_DATE ? 1 : SQL_DAY;
    int64_t today = sql_floor_divide(fill->run->now, SQL_DAY) * day;
    SqlRange span = sql_domain_span(domain);
    if (domain->listed || span.low > today - USUAL_DAYS * day || span.high < today - day ||
        (settings && (settings->distribution != DISTRIBUTION_NATURAL || (settings->min && settings->max))))
        return MOMENT_MOVED;
    return fill_in_key(fill, column) || fill_in_link(fill, column) ? MOMENT_NONE : MOMENT_FREE;
}

static bool has_kind(const Fill *fill, int column, const char *const *kinds)
{
    const ColumnSettings *settings = fill->settings[column];
    return g_strv_contains(kinds, settings && settings->kind
                                      ? settings->kind
                                      : values_guess_kind(fill->table, &fill->table->columns[column]));
}

static void add_order(const Draft *draft, const DbColumn *first, const DbColumn *later, GArray *conditions)
{
    DbSchema *schema = draft->fill->run->schema;
    g_autoptr(GString) sql = g_string_new(NULL);
    sql_append_name(sql, schema->dialect, first->name);
    sql_append_name(g_string_append(sql, " <= "), schema->dialect, later->name);
    const char *text = arena_strdup(&schema->arena, sql->str);
    SolveCondition order = {text, db_table_parse(schema, draft->fill->table, text, NULL),
                            SQL_TRUE | SQL_UNKNOWN};
    if (order.expr)
        g_array_append_val(conditions, order);
}

void draft_order_moments(Draft *draft, const SqlDomain *domains, const GArray *conditions)
{
    static const char *const firsts[] = {"created", NULL};
    static const char *const laters[] = {"started", "moment", "ended", "updated", "deleted", NULL};
    const Fill *fill = draft->fill;
    const DbColumn *columns = fill->table->columns;
    int width = (int)fill->table->column_count, first = 0;
    while (first < width && !(freedom_of(draft, first) && has_kind(fill, first, firsts)))
        first++;
    if (first == width || draft->spec->pinned || fill->run->settings->heuristics & HEURISTIC_BOUNDARY)
        return;
    GArray *more = arena_own(draft->arena, g_array_copy((GArray *)conditions), (GDestroyNotify)g_array_unref);
    for (int i = 0; i < width; i++) {
        Freedom freedom = freedom_of(draft, i);
        if (freedom && freedom != freedom_of(draft, first) && has_kind(fill, i, laters) &&
            columns[i].type.kind == columns[first].type.kind &&
            columns[i].type.with_zone == columns[first].type.with_zone)
            add_order(draft, &columns[first], &columns[i], more);
    }
    const Solution *ordered = more->len > conditions->len ? batch_solve(fill, domains, more, NULL) : NULL;
    if (ordered && ordered->needs_engine == draft->solution->needs_engine)
        draft->solution = ordered;
}
