/* Reads the rows off a solution. */
#include "cover/model.h"

static int64_t integer_of(const Model *model, Z3_model solution, Z3_ast term)
{
    Z3_ast value;
    int64_t integer = 0;
    if (Z3_model_eval(model->z3, solution, term, true, &value))
        Z3_get_numeral_int64(model->z3, value, &integer);
    return integer;
}

static SqlValue value_of(Model *model, Z3_model solution, const Cell *cell)
{
    const SqlDomain *domain = cell->domain;
    if (f_holds(model, solution, cell->null))
        return sql_null();
    if (cell->count)
        return sql_domain_value(domain,
                                integer_of(model, solution, cell->count) * domain->step + domain->remainder);
    Z3_ast code = f_number(model, integer_of(model, solution, cell->value));
    FOR_EACH(const SqlValue, choice, cell->choices)
        if (f_value(model, choice) == code)
            return sql_value_copy(choice, &model->search->arena);
    return sql_null();
}

/* The cells that the query reads of a row, and of those that are the same as it. */
static GivenRow read_row(Model *model, Z3_model solution, const Row *row, const int64_t *ids)
{
    Search *search = model->search;
    const DbTable *table = row->table;
    SqlValue *values = arena_new(&search->arena, SqlValue, table->column_count);
    GivenRow given = {"a rule", table, {arena_new(&search->arena, int, table->column_count), 0}, values};
    for (int i = 0; (size_t)i < table->column_count; i++) {
        const Cell *cell = row->cells[i];
        bool is_given = false;
        FOR_EACH(const Row, other, model->rows[table->index])
            is_given |= cell && ids[other_at] == row->index && other->cells[i]->given;
        if (!is_given || ((const Fill *)search->cover->run->fills->pdata[table->index])->omitted[i])
            continue;
        Refuted refuted = {&table->columns[i], value_of(model, solution, cell)};
        values[given.columns.count] = refuted.value;
        given.columns.at[given.columns.count++] = i;
        if (row->copy < FAR_COPY && cell->wish && !f_holds(model, solution, cell->wish))
            g_ptr_array_add(search->proposed, arena_copy(&search->arena, &refuted, sizeof refuted));
    }
    return given;
}

/* The values of some columns, if all are given and none is NULL. */
static SqlValue *project(const GivenRow *row, const DbColumnList *columns, Arena *arena)
{
    SqlValue *values = arena_new(arena, SqlValue, columns->count);
    for (size_t i = 0; i < columns->count; i++) {
        for (size_t j = 0; j < row->columns.count; j++)
            if (row->columns.at[j] == columns->at[i])
                values[i] = row->values[j];
        if (values[i].kind == SQL_NULL)
            return NULL;
    }
    return values;
}

static const char *matching(Search *search, const DbTable *table, const DbColumnList *columns,
                            const SqlValue *values)
{
    g_autoptr(GString) where = g_string_new(NULL);
    fill_append_match(where, search->cover->run->fills->pdata[table->index], columns, values);
    return arena_strdup(&search->arena, where->str);
}

static bool is_stored(Search *search, const DbTable *table, const char *where)
{
    const GPtrArray *found = search_ask(search, "SELECT 1 FROM %s%s LIMIT 1", table->sql_rows, where);
    return found && found->len;
}

/* The condition that finds the stored row with one of its keys, or NULL. */
static const char *stored_twin(Search *search, const GivenRow *row)
{
    FOR_EACH(const DbKey, key, row->table->keys) {
        DbColumnList columns = key_columns(key, &search->arena);
        const SqlValue *values = project(row, &columns, &search->arena);
        const char *where = values ? matching(search, row->table, &columns, values) : NULL;
        if (where && is_stored(search, row->table, where))
            return where;
    }
    return NULL;
}

/* The generator takes a table's rows in order, and adds no parents within it. */
static void add_after_parents(Search *search, GArray *given, GArray *waiting, GivenRow row)
{
    FOR_EACH(const DbForeignKey, key, row.table->foreign_keys) {
        SqlValue *values = key->parent == row.table ? project(&row, &key->columns, &search->arena) : NULL;
        if (!values)
            continue;
        const char *where = matching(search, row.table, &key->parent_columns, values);
        GivenRow parent = {row.origin, row.table, key->parent_columns, values};
        bool is_there = false;
        for (guint i = 0; i < given->len + waiting->len + 1 && !is_there; i++) {
            guint at = i - given->len;
            const GivenRow *other = i < given->len      ? &g_array_index(given, GivenRow, i)
                                    : at < waiting->len ? &g_array_index(waiting, GivenRow, at)
                                                        : &row;
            const SqlValue *own =
                other->table == row.table ? project(other, &key->parent_columns, &search->arena) : NULL;
            if (!own || !g_str_equal(where, matching(search, row.table, &key->parent_columns, own)))
                continue;
            is_there = true;
            if (i >= given->len && at < waiting->len) {
                parent = *other;
                add_after_parents(search, given, g_array_remove_index(waiting, at), parent);
            }
        }
        if (!is_there && !is_stored(search, row.table, where))
            g_array_append_val(given, parent);
    }
    g_array_append_val(given, row);
}

bool solution_rows(Model *model, Z3_model solution, GArray *given)
{
    Search *search = model->search;
    g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(GivenRow));
    bool is_informed = true;
    g_ptr_array_set_size(search->proposed, 0);
    FOR_EACH(const DbTable, table, search->cover->schema->tables) {
        const GPtrArray *rows = model->rows[table->index];
        if (!rows || search->cover->closed[table->index])
            continue;
        int64_t *ids = arena_new(model->arena, int64_t, rows->len);
        FOR_EACH(const Row, row, rows)
            ids[row_at] = f_holds(model, solution, row->present) ? integer_of(model, solution, row->id) : -1;
        FOR_EACH(const Row, row, rows) {
            if (ids[row_at] != row->index)
                continue;
            GivenRow values = read_row(model, solution, row, ids);
            const char *twin = stored_twin(search, &values);
            if (!twin)
                g_array_append_val(waiting, values);
            else if (!f_holds(model, solution, row->is_stored) && search_load_rows(search, table, twin))
                is_informed = false;
        }
    }
    while (waiting->len) {
        GivenRow row = g_array_index(waiting, GivenRow, 0);
        add_after_parents(search, given, g_array_remove_index(waiting, 0), row);
    }
    return is_informed;
}
