#include "inputs/stored.h"

#include "inputs/rows_query.h"
#include "values/drawer.h"

enum { CHOICES = 50, SETTLE_TRIES = 40, DISTINCT_VALUES = 100000000 };

/* One row of the write. Arrays are by column. */
typedef struct {
    Finder *finder;
    Aux *aux;
    const DbTable *table;
    size_t round; /* which row of a VALUES list */
    size_t attempt;
    uint64_t random;
    const SqlExpr **stores; /* NULL if the statement leaves it alone */
    int *parameters;        /* that are ours to choose, or -1 */
    SqlValue *cells, *old;
    bool *known;
} Row;

static const SqlExpr *nth_store(const Finder *finder, int column, size_t round)
{
    FOR_EACH(const DbStore, store, finder->resolved->stores)
        if (store->column == &finder->target->table->columns[column] && round-- == 0)
            return store->value;
    return NULL;
}

static int free_parameter(const Finder *finder, const SqlExpr *store)
{
    const SqlParameters *parameters = finder->resolved->parameters;
    FOR_EACH(const SqlExpr, use, parameters->uses) {
        int index = sql_parameter_index(parameters, use);
        if (store && sql_span_contains(sql_expr_span(store), sql_expr_span(use)) && !finder->filters[index])
            return index;
    }
    return -1;
}

int stored_parameter(const Finder *finder, int column)
{
    return free_parameter(finder, nth_store(finder, column, 0));
}

static bool mark_column(const SqlExpr *expr, void *used)
{
    if (expr->kind == SQL_EXPR_COLUMN && expr->column >= 0)
        ((bool *)used)[expr->column] = true;
    return !expr->select;
}

void stored_mark_columns(const SqlExpr *expr, bool *used)
{
    sql_expr_walk(expr, mark_column, used);
}

bool *stored_key_columns(Finder *finder, const DbKey *key)
{
    bool *used = arena_new(finder->aux.arena, bool, finder->target->table->column_count);
    for (size_t i = 0; i < key->part_count; i++)
        if (key->parts[i].column >= 0)
            used[key->parts[i].column] = true;
        else
            stored_mark_columns(key->parts[i].expr, used);
    return used;
}

static const char *column_name(const Row *row, size_t column)
{
    return ask_name(row->aux, row->table->columns[column].name);
}

static void set_cell(const Row *row, size_t column, SqlValue value)
{
    row->cells[column] = value;
    row->known[column] = true;
}

static bool is_open(const Row *row, size_t column)
{
    return row->parameters[column] >= 0 && !row->known[column];
}

static const SqlValue *pick(Row *row, const GPtrArray *rows)
{
    return rows->len ? rows->pdata[random_below(random_next(&row->random), rows->len)] : NULL;
}

/* Asks what the cells that we do not choose will hold. */
static void read_given(Row *row, const SqlValue *values)
{
    const Finder *finder = row->finder;
    Arena *arena = row->aux->arena;
    bool updates = finder->statement->kind == SQL_STATEMENT_UPDATE;
    SqlRewrite *rewrite = sql_rewrite_new(row->aux->schema->dialect, finder->statement, arena);
    g_autoptr(GString) columns = g_string_new(NULL);
    for (size_t i = 0; i < row->table->column_count; i++) {
        const DbColumn *column = &row->table->columns[i];
        const SqlExpr *store = row->parameters[i] < 0 ? row->stores[i] : NULL;
        if (store && !(store->kind == SQL_EXPR_CALL && g_str_equal(store->name, "default")))
            append_part(columns, ", ", "%s", sql_rewrite_operand(rewrite, store));
        else if (updates)
            append_part(columns, ", ", "%s.%s", ask_name(row->aux, finder->target->name),
                        column_name(row, i));
        else
            append_part(columns, ", ", "%s",
                        column->default_text && !column->serial ? column->default_text : "NULL");
    }
    const char *text = updates ? rows_query(row->aux, finder->statement, columns->str, NULL)
                               : arena_printf(arena, "SELECT %s", columns->str);
    const SqlStatement *select = sql_parse_statement(row->aux->schema->dialect, text, arena, NULL);
    const SqlValue *given =
        select ? pick(row, ask(row->aux, "%s LIMIT 1", ask_bind(row->aux, select, values))) : NULL;
    for (size_t i = 0; given && i < row->table->column_count; i++) {
        const DbColumn *column = &row->table->columns[i];
        row->old[i] = updates ? given[i] : sql_null();
        if (row->parameters[i] < 0 && !column->generated_text && (updates || !column->serial))
            set_cell(row, i, given[i]);
    }
}

static bool repeat_key(Row *row, const DbKey *key)
{
    const bool *used = stored_key_columns(row->finder, key);
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) same = g_string_new(key->where_text ? key->where_text : "1 = 1");
    g_autoptr(GString) other = g_string_new(NULL);
    g_string_append_c(g_string_prepend_c(same, '('), ')');
    for (size_t i = 0; i < row->table->column_count; i++) {
        const char *name = column_name(row, i);
        append_part(columns, ", ", "%s", used[i] ? name : "NULL");
        if (used[i] && row->known[i])
            g_string_append_printf(same, " AND %s = %s", name, ask_literal(row->aux, &row->cells[i]));
        else if (used[i])
            g_string_append_printf(same, " AND %s IS NOT NULL", name);
        if (used[i] && !row->known[i] && row->old[i].kind != SQL_NULL)
            append_part(other, " OR ", "%s <> %s", name, ask_literal(row->aux, &row->old[i]));
    }
    const SqlValue *twin =
        pick(row, ask(row->aux, "SELECT %s FROM %s WHERE %s AND (%s) LIMIT %d", columns->str,
                      row->table->sql_name, same->str, other->len ? other->str : "1 = 1", CHOICES));
    for (size_t i = 0; twin && i < row->table->column_count; i++)
        if (used[i] && is_open(row, i))
            set_cell(row, i, twin[i]);
    return twin != NULL;
}

static const char *parent_column(const Row *row, const DbForeignKey *link, size_t at)
{
    return arena_printf(row->aux->arena, "p.%s",
                        ask_name(row->aux, link->parent->columns[link->parent_columns.at[at]].name));
}

/* If this parent completes a unique key, it must be one that no row has taken. */
static void avoid_taken(const Row *row, const DbForeignKey *link, const DbKey *key, GString *conditions)
{
    g_autoptr(GString) same = g_string_new(NULL);
    bool completes = false;
    for (size_t i = 0; i < key->part_count; i++) {
        int column = key->parts[i].column;
        const char *value =
            column >= 0 && row->known[column] ? ask_literal(row->aux, &row->cells[column]) : NULL;
        for (size_t at = 0; at < link->columns.count && !value; at++) {
            value = link->columns.at[at] == column ? parent_column(row, link, at) : NULL;
            completes |= value != NULL;
        }
        if (!value)
            return;
        append_part(same, " AND ", "c.%s = %s", column_name(row, (size_t)column), value);
    }
    if (completes)
        g_string_append_printf(conditions, " AND NOT EXISTS (SELECT 1 FROM %s c WHERE %s)",
                               row->table->sql_name, same->str);
}

static void choose_parent(Row *row, const DbForeignKey *link)
{
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) conditions = g_string_new("1 = 1");
    bool open = false;
    for (size_t at = 0; at < link->columns.count; at++) {
        size_t column = (size_t)link->columns.at[at];
        open |= is_open(row, column);
        append_part(columns, ", ", "%s", parent_column(row, link, at));
        if (row->known[column] && row->cells[column].kind != SQL_NULL)
            g_string_append_printf(conditions, " AND %s = %s", parent_column(row, link, at),
                                   ask_literal(row->aux, &row->cells[column]));
    }
    if (!open)
        return;
    size_t untaken = conditions->len;
    FOR_EACH(const DbKey, key, row->table->keys)
        avoid_taken(row, link, key, conditions);
    const SqlValue *parent = NULL;
    for (int tries = 0; tries < 2 && !parent; tries++, g_string_truncate(conditions, untaken))
        parent = pick(row, ask(row->aux, "SELECT %s FROM %s p WHERE %s LIMIT %d", columns->str,
                               link->parent->sql_name, conditions->str, CHOICES));
    for (size_t at = 0; at < link->columns.count; at++) {
        size_t column = (size_t)link->columns.at[at];
        if (is_open(row, column) && (parent || !row->table->columns[column].not_null))
            set_cell(row, column, parent ? parent[at] : sql_null());
    }
}

static SqlValue beyond_column(const Row *row, const DbTable *table, int column)
{
    DbField field = {.table = table, .column = &table->columns[column], .type = &table->columns[column].type};
    return value_beyond(row->aux, &field, 1);
}

/* Wider keys choose first: they leave the narrower ones no choice. */
static void choose_parents(Row *row, const DbForeignKey *orphan)
{
    for (size_t width = row->table->column_count; width > 0; width--)
        FOR_EACH(const DbForeignKey, link, row->table->foreign_keys)
            if (link->parent && !link->mismatched && link->columns.count == width)
                choose_parent(row, link);
    for (size_t at = orphan ? orphan->columns.count : 0; at-- > 0;) {
        if (row->parameters[orphan->columns.at[at]] >= 0) {
            set_cell(row, (size_t)orphan->columns.at[at],
                     beyond_column(row, orphan->parent, orphan->parent_columns.at[at]));
            return;
        }
    }
}

static bool is_in_key(const Row *row, size_t column)
{
    FOR_EACH(const DbKey, key, row->table->keys)
        if (stored_key_columns(row->finder, key)[column])
            return true;
    return false;
}

static SqlValue draw_cell(Row *row, size_t column, const SqlDomain *domain)
{
    Arena *arena = row->aux->arena;
    if (!domain->allows_values)
        return sql_null();
    bool distinct = is_in_key(row, column);
    if (distinct && domain->kind == SQL_INT) {
        SqlValue next = beyond_column(row, row->table, (int)column);
        next.integer = (int64_t)((uint64_t)next.integer + row->round);
        if (sql_domain_contains(domain, &next))
            return next;
    }
    DrawerSpec spec = {row->aux->schema->dialect,      row->table,
                       &row->table->columns[column],   domain,
                       .now = finder_now(row->finder), .seed = row->random,
                       .rows = DISTINCT_VALUES,        .distinct = distinct && row->attempt > 0};
    const Drawer *drawer = drawer_new(&spec, arena, NULL);
    SqlValue value = value_plain(domain->type, arena);
    Draw draw = {random_next(&row->random), random_next(&row->random), arena};
    if (drawer && drawer->nth && spec.distinct)
        drawer->nth(drawer, random_below(random_next(&row->random), MIN(drawer->capacity, DISTINCT_VALUES)),
                    &draw, &value);
    else if (drawer)
        drawer->draw(drawer, &draw, &value);
    return value;
}

static SqlDomain *cell_domains(const Row *row)
{
    Arena *arena = row->aux->arena;
    SqlDomain *domains = arena_new(arena, SqlDomain, row->table->column_count);
    for (size_t i = 0; i < row->table->column_count; i++) {
        SqlDomain domain = domains[i] = sql_domain_of(&row->table->columns[i].type, arena);
        domains[i].allows_null = !row->table->columns[i].not_null;
        domain.allows_null = row->cells[i].kind == SQL_NULL;
        sql_domain_keep_only(&domain, &row->cells[i], domain.allows_null ? 0 : 1, arena);
        if (row->known[i] && !sql_domain_is_empty(&domain))
            domains[i] = domain;
    }
    return domains;
}

static bool settle_cluster(Row *row, const SolveCluster *cluster, SqlValue *cells)
{
    for (int tries = 0; tries < SETTLE_TRIES; tries++) {
        const SolveBranch *branch =
            &cluster->branches[random_below(random_next(&row->random), cluster->branch_count)];
        for (size_t at = 0; at < cluster->columns.count; at++)
            cells[cluster->columns.at[at]] =
                draw_cell(row, (size_t)cluster->columns.at[at], &branch->domains[at]);
        if (!branch->program ||
            solve_settle(branch->program, cells, random_next(&row->random), row->aux->arena))
            return true;
    }
    return false;
}

/* A wished value that no valid row can hold goes into a row that is otherwise valid. */
static bool draw_open_cells(Row *row, const Wish *wish)
{
    const Solution *solution = finder_solve(row->finder, row->table, cell_domains(row), wish->check);
    if (!solution && wish->column) {
        row->known[wish->column->index] = false;
        solution = finder_solve(row->finder, row->table, cell_domains(row), NULL);
        row->known[wish->column->index] = true;
    }
    if (!solution && !wish->check)
        solution = finder_solve(row->finder, row->table, NULL, NULL);
    if (!solution)
        return false;
    SqlValue *cells = arena_new(row->aux->arena, SqlValue, row->table->column_count);
    for (size_t i = 0; i < row->table->column_count; i++)
        if (is_open(row, i))
            cells[i] = draw_cell(row, i, &solution->domains[i]);
    for (size_t i = 0; i < solution->cluster_count; i++)
        if (!settle_cluster(row, &solution->clusters[i], cells))
            return false;
    for (size_t i = 0; i < row->table->column_count; i++)
        if (is_open(row, i))
            set_cell(row, i, cells[i]);
    return true;
}

/* The query for the rows in which an UPDATE makes the cell as it was drawn. */
static const char *rows_storing(const Row *row, size_t column)
{
    Arena *arena = row->aux->arena;
    SqlRewrite *rewrite = sql_rewrite_new(row->aux->schema->dialect, row->finder->statement, arena);
    const char *condition = arena_printf(arena, "%s = %s", sql_rewrite_operand(rewrite, row->stores[column]),
                                         ask_literal(row->aux, &row->cells[column]));
    return rows_query(row->aux, row->finder->statement, "1", condition);
}

/* In "SET stock = stock - ?" the value is the one that makes the cell come out as drawn. */
static void solve_for_cell(const Row *row, size_t column, SqlValue *values)
{
    Finder *finder = row->finder;
    Arena *arena = row->aux->arena;
    size_t parameter = (size_t)row->parameters[column];
    bool *fixed = arena_new(arena, bool, finder->count);
    for (size_t i = 0; i < finder->count; i++)
        fixed[i] = i != parameter;
    AuxGoal goal = {rows_storing(row, column), .min_rows = 1, .max_rows = AUX_ANY, .start = values,
                    .fixed = fixed};
    const GPtrArray *answers = finder_search(finder, goal);
    if (answers->len)
        values[parameter] = ((AuxAnswer *)answers->pdata[0])->values[parameter];
}

/* Whether a cell that an expression computes comes out as wished. */
static bool comes_out(const Row *row, size_t column, const SqlValue *values)
{
    const SqlStatement *statement = row->finder->statement;
    const SqlExpr *store = row->stores[column];
    const SqlValue *cell = &row->cells[column];
    store = store->kind == SQL_EXPR_CAST ? store->args[0] : store;
    if (store->kind == SQL_EXPR_PARAMETER || cell->kind == SQL_NULL || cell->kind == SQL_TEXT ||
        statement->kind != SQL_STATEMENT_UPDATE)
        return true;
    const SqlStatement *select =
        sql_parse_statement(row->aux->schema->dialect, rows_storing(row, column), row->aux->arena, NULL);
    return select && ask(row->aux, "%s LIMIT 1", ask_bind(row->aux, select, values))->len > 0;
}

static bool draw_row(Row *row, const Wish *wish, SqlValue *values)
{
    read_given(row, values);
    if (wish->column)
        set_cell(row, (size_t)wish->column->index, wish->value);
    if (wish->key && !repeat_key(row, wish->key))
        return false;
    choose_parents(row, wish->orphan);
    if (!draw_open_cells(row, wish))
        return false;
    bool is_ordinary = !wish->check && !wish->key && !wish->orphan && !wish->column && row->attempt == 0;
    for (size_t i = 0; i < row->table->column_count; i++) {
        /* One parameter may go into several columns. */
        bool yields = wish->column && (size_t)wish->column->index != i &&
                      row->parameters[i] == row->parameters[wish->column->index];
        if (row->parameters[i] < 0 || yields)
            continue;
        bool computes =
            row->stores[i]->kind == SQL_EXPR_BINARY && row->finder->statement->kind == SQL_STATEMENT_UPDATE;
        if (computes && is_ordinary)
            continue;
        values[row->parameters[i]] = row->cells[i];
        if (computes && row->cells[i].kind != SQL_NULL)
            solve_for_cell(row, i, values);
    }
    return !wish->column || comes_out(row, (size_t)wish->column->index, values);
}

SqlValue *stored_draw(Finder *finder, const Wish *wish, const SqlValue *base, size_t attempt)
{
    Arena *arena = finder->aux.arena;
    const DbTable *table = finder->target->table;
    size_t width = table->column_count;
    SqlValue *values = finder_copy(finder, base);
    bool *chosen = arena_new(arena, bool, finder->count); /* by parameter: in an earlier row */
    for (size_t round = 0;; round++) {
        uint64_t seed = random_stream(finder->bench->settings->seed, "inputs");
        Row row = {finder,
                   &finder->aux,
                   table,
                   round,
                   attempt,
                   random_at(random_at(seed, attempt), round),
                   arena_new(arena, const SqlExpr *, width),
                   arena_new(arena, int, width),
                   arena_new(arena, SqlValue, width),
                   arena_new(arena, SqlValue, width),
                   arena_new(arena, bool, width)};
        bool stores = false, chooses = false;
        for (size_t i = 0; i < width; i++) {
            row.stores[i] = nth_store(finder, (int)i, round);
            row.parameters[i] = free_parameter(finder, row.stores[i]);
            if (row.parameters[i] >= 0 && chosen[row.parameters[i]])
                row.parameters[i] = -1;
            stores |= row.stores[i] != NULL;
            chooses |= row.parameters[i] >= 0;
        }
        if (!stores)
            return values;
        if (chooses && !draw_row(&row, round ? &(Wish){0} : wish, values))
            return NULL;
        for (size_t i = 0; i < width; i++)
            if (row.parameters[i] >= 0)
                chosen[row.parameters[i]] = true;
    }
}
