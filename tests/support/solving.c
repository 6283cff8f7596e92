#include "support/solving.h"

#include "sql/format.h"
#include "values/drawer.h"

enum { MOST_TRIES = 100, VALID_ROWS = 120, INVALID_ROWS = 6 };

Solving *solving_new(Db *db, const char *definition)
{
    Solving *solving = g_new0(Solving, 1);
    Arena *arena = &solving->arena;
    must_execute(db, arena_printf(arena, "DROP TABLE IF EXISTS t; CREATE TABLE t (%s)", definition));
    solving->db = db;
    solving->schema = must_read_schema(db);
    solving->drawers = g_hash_table_new(NULL, NULL);
    const DbTable *table = solving->table = must_find_table(solving->schema, "t");
    SqlDomain *domains = arena_new(arena, SqlDomain, table->column_count);
    SolveRole *roles = arena_new(arena, SolveRole, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        domains[i] = sql_domain_of(&column->type, arena);
        domains[i].allows_null = !column->not_null;
        roles[i] = g_str_has_prefix(column->name, "fixed") ? SOLVE_FIXED
                   : g_str_has_prefix(column->name, "key") ? SOLVE_KEY
                                                           : SOLVE_FREE;
    }
    solving->conditions = arena_new(arena, SolveCondition, table->checks->len);
    for (guint i = 0; i < table->checks->len; i++) {
        const DbCheck *check = table->checks->pdata[i];
        solving->conditions[i] = (SolveCondition){check->name, check->expr, SQL_TRUE | SQL_UNKNOWN};
    }
    solving->problem = (SolveProblem){db->dialect,        table,      domains, roles, solving->conditions,
                                      table->checks->len, SOLVING_NOW};
    return solving;
}

void solving_free(Solving *solving)
{
    g_hash_table_unref(solving->drawers);
    arena_clear(&solving->arena);
    db_schema_free(solving->schema);
    g_free(solving);
}

bool solving_solve(Solving *solving, GError **error)
{
    solving->solution = solve(&solving->problem, &solving->arena, error);
    return solving->solution != NULL;
}

static SqlValue draw_value(Solving *solving, int column, const SqlDomain *domain, uint64_t row_bits)
{
    uint64_t bits = random_at(row_bits, (uint64_t)column);
    assert_false(sql_domain_is_empty(domain));
    if (!domain->allows_values || (domain->allows_null && random_take(&bits, 6) == 0))
        return sql_null();
    const Drawer *drawer = g_hash_table_lookup(solving->drawers, domain);
    if (!drawer) {
        g_autoptr(GError) error = NULL;
        DrawerSpec spec = {.dialect = solving->db->dialect,
                           .table = solving->table,
                           .column = &solving->table->columns[column],
                           .domain = domain,
                           .now = SOLVING_NOW,
                           .rows = VALID_ROWS};
        drawer = drawer_new(&spec, &solving->arena, &error);
        assert_no_error(error);
        g_hash_table_insert(solving->drawers, (void *)domain, (void *)drawer);
    }
    SqlValue value;
    int tries = 0;
    do
        drawer->draw(drawer, &(Draw){random_next(&bits), row_bits, &solving->arena}, &value);
    while (!drawer->exact && !sql_domain_contains(domain, &value) && ++tries < MOST_TRIES);
    return value;
}

static bool try_branch(Solving *solving, const SolveCluster *cluster, const SolveBranch *branch,
                       SqlValue *row, uint64_t bits)
{
    SqlValue *drawn = arena_new(&solving->arena, SqlValue, cluster->columns.count);
    for (size_t i = 0; i < cluster->columns.count; i++)
        row[cluster->columns.at[i]] = drawn[i] =
            draw_value(solving, cluster->columns.at[i], &branch->domains[i], bits);
    if (branch->program && !solve_settle(branch->program, row, bits, &solving->arena))
        return false;
    for (size_t i = 0; i < cluster->columns.count; i++) {
        int column = cluster->columns.at[i];
        assert_true(sql_domain_contains(&branch->domains[i], &row[column]));
        assert_true(sql_domain_contains(&solving->solution->domains[column], &row[column]));
        assert_true(branch->overwritten[i] || sql_value_compare(&drawn[i], &row[column]) == 0);
        assert_false(branch->overwritten[i] && solving->problem.roles[column] == SOLVE_FIXED);
    }
    return true;
}

SqlValue *solving_row(Solving *solving, uint64_t number)
{
    const Solution *solution = solving->solution;
    SqlValue *row = arena_new(&solving->arena, SqlValue, solving->table->column_count);
    bool *clustered = arena_new(&solving->arena, bool, solving->table->column_count);
    for (size_t i = 0; i < solution->cluster_count; i++) {
        const SolveCluster *cluster = &solution->clusters[i];
        uint64_t tries = 0;
        while (!try_branch(solving, cluster, &cluster->branches[number % cluster->branch_count], row,
                           random_at(number, tries)))
            if (++tries == MOST_TRIES)
                return NULL;
        for (size_t at = 0; at < cluster->columns.count; at++)
            clustered[cluster->columns.at[at]] = true;
    }
    for (int i = 0; i < (int)solving->table->column_count; i++)
        if (!clustered[i] && !solving->table->columns[i].generated_text)
            row[i] = draw_value(solving, i, &solution->domains[i], random_at(number, 0));
    return row;
}

bool solving_meets_conditions(Solving *solving, const SqlValue *row)
{
    for (size_t i = 0; i < solving->problem.condition_count; i++) {
        const SolveCondition *condition = &solving->conditions[i];
        if (!(sql_eval_truth(condition->expr, &(SqlEvalContext){row, SOLVING_NOW, &solving->arena}) &
              (condition->outcomes | SQL_UNDECIDED)))
            return false;
    }
    return true;
}

bool solving_insert(Solving *solving, const SqlValue *row, GError **error)
{
    g_autoptr(GString) sql = g_string_new("INSERT INTO t (");
    g_autoptr(GString) values = g_string_new(NULL);
    for (size_t i = 0; i < solving->table->column_count; i++) {
        const DbColumn *column = &solving->table->columns[i];
        if (column->generated_text)
            continue;
        g_string_append(sql, values->len ? ", " : "");
        g_string_append(values, values->len ? ", " : "");
        sql_append_name(sql, solving->db->dialect, column->name);
        sql_append_literal(values, solving->db->dialect, &row[i]);
    }
    g_string_append_printf(sql, ") VALUES (%s)", values->str);
    if (db_execute(solving->db, sql->str, error))
        return true;
    g_prefix_error(error, "%s: ", sql->str);
    return false;
}

static SolvedBy solved_by(const Solution *solution)
{
    for (size_t i = 0; i < solution->cluster_count && !solution->needs_engine; i++)
        for (size_t branch = 0; branch < solution->clusters[i].branch_count; branch++)
            if (solution->clusters[i].branches[branch].program)
                return SOLVED_BY_PROGRAM;
    return solution->needs_engine ? SOLVED_BY_ENGINE : SOLVED_BY_DOMAINS;
}

static bool fill(Solving *solving, const SolvingCase *wanted, GError **error)
{
    if (!solving_solve(solving, error))
        return false;
    if (solved_by(solving->solution) != wanted->by)
        return error_set(error, ERROR_FAILURE, "solved by means %d", solved_by(solving->solution));
    for (uint64_t number = 0; number < VALID_ROWS; number++) {
        const SqlValue *row = solving_row(solving, number);
        if (!row)
            return error_set(error, ERROR_FAILURE, "row %d does not settle", (int)number);
        bool may_fail = wanted->by == SOLVED_BY_ENGINE;
        if (!solving_insert(solving, row, may_fail ? NULL : error) && !may_fail)
            return false;
        if (!may_fail && !solving_meets_conditions(solving, row))
            return error_set(error, ERROR_FAILURE, "the evaluator refuses row %d", (int)number);
    }
    g_auto(GStrv) conditions = g_strsplit(wanted->occurring ? wanted->occurring : "1 = 1", ";", -1);
    for (char **condition = conditions; *condition; condition++) {
        int64_t count;
        if (!db_query_integer(solving->db,
                              arena_printf(&solving->arena, "SELECT count(*) FROM t WHERE %s", *condition),
                              &count, error))
            return false;
        if (count == 0)
            return error_set(error, ERROR_FAILURE, "no row has %s", *condition);
    }
    return true;
}

static bool break_each(Solving *solving, GError **error)
{
    for (size_t i = 0; i < solving->problem.condition_count; i++) {
        solving->conditions[i].outcomes = SQL_FALSE;
        bool is_proven = solving_solve(solving, NULL) && !solving->solution->needs_engine;
        for (uint64_t number = 0; is_proven && number < INVALID_ROWS; number++) {
            const SqlValue *row = solving_row(solving, number);
            if (row && (!solving_meets_conditions(solving, row) || solving_insert(solving, row, NULL)))
                return error_set(error, ERROR_FAILURE, "row %d does not break %s alone", (int)number,
                                 solving->conditions[i].name);
        }
        solving->conditions[i].outcomes = SQL_TRUE | SQL_UNKNOWN;
    }
    return true;
}

void assert_solves(SqlDialect dialect, const SolvingCase *cases, size_t count)
{
    Db *db = open_scratch_with(dialect, "");
    int failures = 0;
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Solving) solving = solving_new(db, cases[i].definition);
        if (!fill(solving, &cases[i], &error) || !break_each(solving, &error)) {
            print_error("%s\n    %s\n", cases[i].definition, error->message);
            failures++;
        }
    }
    db_close(db);
    assert_int_equal(failures, 0);
}
