/* Symbolic rows, and what the schema and the stored rows demand of them. */
#include "cover/model.h"

#include "sql/format.h"

enum { MOST_LISTED = 60 };

static const Fill *fill_of(const Model *model, const DbTable *table)
{
    return model->search->cover->run->fills->pdata[table->index];
}

Row *row_new(Model *model, const DbTable *table, Z3_ast present, Row *first_copy, int copy)
{
    GPtrArray **rows = &model->rows[table->index];
    *rows = *rows ? *rows : arena_list(model->arena);
    Row *row = arena_new(model->arena, Row, 1);
    *row = (Row){.table = table,
                 .index = (int)(*rows)->len,
                 .copy = copy,
                 .first_copy = first_copy,
                 .present = present,
                 .cells = arena_new(model->arena, Cell *, table->column_count)};
    row->id = row->index ? f_fresh_real(model) : f_number(model, 0);
    Z3_ast own = f_eq(model, row->id, f_number(model, row->index)), any = own;
    row->is_new = f_and(model, present, own);
    FOR_EACH(const Row, earlier, *rows)
        if (earlier->copy < FAR_COPY)
            any = f_or(model, any,
                       f_and(model, earlier->is_new, f_eq(model, row->id, f_number(model, earlier->index))));
    f_require(model, NULL, any);
    if (first_copy)
        first_copy->same_wish =
            f_wish(model, WISH_FEW_ROWS, first_copy->same_wish,
                   f_or(model, f_not(model, present), f_eq(model, row->id, first_copy->id)));
    g_ptr_array_add(*rows, row);
    model->row_count++;
    return row;
}

/* The column that a foreign key's column refers to in the end, which may be itself. */
static const DbTable *root_of(const DbTable *table, int *column, int depth)
{
    FOR_EACH(const DbForeignKey, key, table->foreign_keys) {
        for (size_t i = 0; key->parent && !key->mismatched && depth < 8 && i < key->columns.count; i++) {
            if (key->columns.at[i] == *column) {
                *column = key->parent_columns.at[i];
                return root_of(key->parent, column, depth + 1);
            }
        }
    }
    return table;
}

static const SqlDomain *domain_of(Model *model, const DbTable *table, int column)
{
    const SqlDomain *own = &fill_of(model, table)->hull[column];
    const DbTable *root = root_of(table, &column, 0);
    const SqlDomain *parent = &fill_of(model, root)->hull[column];
    if (parent == own || parent->kind != own->kind)
        return own;
    Cover *cover = model->search->cover;
    SqlDomain *both = g_hash_table_lookup(cover->domains, own);
    if (!both) {
        both = arena_copy(&cover->arena, own, sizeof *own);
        sql_domain_intersect(both, parent, &cover->arena);
        both->allows_null = own->allows_null;
        g_hash_table_insert(cover->domains, (void *)own, both);
    }
    return both;
}

static Z3_ast count_value(Model *model, const SqlDomain *domain, int64_t count)
{
    SqlValue value = sql_domain_value(domain, count);
    return f_value(model, &value);
}

static Cell *cell_at(Model *model, Row *row, int column)
{
    if (row->cells[column])
        return row->cells[column];
    const SqlDomain *domain = domain_of(model, row->table, column);
    Cell *cell = row->cells[column] = arena_new(model->arena, Cell, 1);
    *cell =
        (Cell){.row = row,
               .column = column,
               .domain = domain,
               .value = f_fresh_real(model),
               .null = domain->allows_null && domain->allows_values ? f_fresh_bool(model)
                                                                    : f_bool(model, !domain->allows_values),
               .hints = arena_list(model->arena),
               .choices = arena_list(model->arena)};
    if (!domain->allows_values || !sql_domain_is_counted(domain))
        return cell;
    cell->count = Z3_mk_fresh_const(model->z3, "n", Z3_mk_int_sort(model->z3));
    Z3_ast steps = f_apply(model, SQL_OP_MULTIPLY, count_value(model, domain, domain->step),
                           Z3_mk_int2real(model->z3, cell->count));
    cell->value = f_apply(model, SQL_OP_ADD, steps, count_value(model, domain, domain->remainder));
    Z3_ast within = f_bool(model, false);
    for (size_t i = 0; i < domain->range_count; i++)
        within = f_or(
            model, within,
            f_and(
                model,
                f_apply(model, SQL_OP_GE, cell->value, count_value(model, domain, domain->ranges[i].low)),
                f_apply(model, SQL_OP_LE, cell->value, count_value(model, domain, domain->ranges[i].high))));
    f_require(model, NULL, within);
    return cell;
}

static Symbol symbol_of(Cell *cell)
{
    return (Symbol){cell->null, cell->value, cell->domain->kind, NULL, cell};
}

Symbol row_value(Model *model, Row *row, int column)
{
    const DbColumn *declared = &row->table->columns[column];
    if (declared->generated_text)
        return declared->generated_expr ? encode_value(model, &(Scope){.row = row}, declared->generated_expr)
                                        : symbol_fresh(model, SQL_NULL);
    Cell *cell = cell_at(model, row, column);
    cell->given |= !model->is_finishing;
    return symbol_of(cell);
}

/* The CHECKs that tie a given column to others. Those on one column are in its domain. */
static void add_checks(Model *model, Row *row)
{
    const Fill *fill = fill_of(model, row->table);
    FOR_EACH(const DbCheck, check, row->table->checks) {
        g_autofree bool *used = g_new0(bool, row->table->column_count);
        fill_mark_columns(fill, check->expr, used);
        size_t count = 0;
        bool is_given = false;
        for (size_t i = 0; i < row->table->column_count; i++) {
            count += used[i];
            is_given |= used[i] && row->cells[i] && row->cells[i]->given;
        }
        if (count > 1 && is_given)
            f_wish(model, WISH_VALID, NULL,
                   f_not(model, encode_truth(model, &(Scope){.row = row}, check->expr).is_false));
    }
}

static bool has_cells(const Row *row, const DbColumnList *columns, bool given)
{
    for (size_t i = 0; i < columns->count; i++)
        if (columns->at[i] < 0 || !row->cells[columns->at[i]] ||
            (given && !row->cells[columns->at[i]]->given))
            return false;
    return true;
}

static Z3_ast cells_match(Model *model, const Row *a, const DbColumnList *of_a, const Row *b,
                          const DbColumnList *of_b)
{
    Z3_ast all = f_bool(model, true);
    for (size_t i = 0; i < of_a->count; i++)
        all = f_and(model, all,
                    symbol_compare(model, symbol_of(a->cells[of_a->at[i]]), SQL_OP_EQ,
                                   symbol_of(b->cells[of_b->at[i]]))
                        .is_true);
    return all;
}

DbColumnList key_columns(const DbKey *key, Arena *arena)
{
    DbColumnList columns = {arena_new(arena, int, key->part_count), key->part_count};
    for (size_t i = 0; i < key->part_count; i++)
        columns.at[i] = key->where_text || key->exclusion ? -1 : key->parts[i].column;
    return columns;
}

/* Rows that are the same have the same cells, and others have other keys. */
static void relate_rows(Model *model, const GPtrArray *rows)
{
    const DbTable *table = ((const Row *)rows->pdata[0])->table;
    FOR_EACH(const Row, row, rows) {
        for (int e = 0; e < row->index; e++) {
            const Row *earlier = rows->pdata[e];
            for (size_t i = 0; earlier->copy < FAR_COPY && i < table->column_count; i++)
                if (row->cells[i])
                    f_require(model, f_eq(model, row->id, f_number(model, e)),
                              symbol_same(model, symbol_of(row->cells[i]), symbol_of(earlier->cells[i])));
            FOR_EACH(const DbKey, key, table->keys) {
                DbColumnList columns = key_columns(key, model->arena);
                if (has_cells(row, &columns, false))
                    f_require(model, f_and(model, row->is_new, earlier->is_new),
                              f_not(model, cells_match(model, row, &columns, earlier, &columns)));
            }
        }
    }
}

/* A foreign key makes the generator add the parent, so where the query looks at parents, it should be one of
 * theirs. */
static void add_parents(Model *model, const Row *row)
{
    FOR_EACH(const DbForeignKey, key, row->table->foreign_keys) {
        const GPtrArray *parents = key->parent && !key->mismatched ? model->rows[key->parent->index] : NULL;
        if (!parents || row->copy >= FAR_COPY || !has_cells(row, &key->columns, true) ||
            !has_cells(parents->pdata[0], &key->parent_columns, false))
            continue;
        Z3_ast any = f_not(
            model, f_and(model, row->present, cells_match(model, row, &key->columns, row, &key->columns)));
        FOR_EACH(const Row, parent, parents)
            if (parent != row && parent->copy < FAR_COPY)
                any = f_or(model, any,
                           f_and(model, parent->present,
                                 cells_match(model, row, &key->columns, parent, &key->parent_columns)));
        if (parents->len > 1 || parents->pdata[0] != row)
            f_wish(model, key->parent == row->table ? WISH_FRESH : WISH_VALID, NULL, any);
    }
}

static Z3_ast holds_values(Model *model, const Row *row, const DbColumnList *columns, const SqlValue *stored)
{
    Z3_ast all = f_bool(model, true);
    for (size_t i = 0; i < (columns ? columns->count : row->table->column_count); i++) {
        Cell *cell = row->cells[columns ? (size_t)columns->at[i] : i];
        if (!cell)
            continue;
        Symbol value =
            symbol_beside(model, symbol_constant(model, &stored[cell->column]), cell->domain->kind);
        if (!columns && value.kind != SQL_NULL && cell->sampled)
            g_ptr_array_add(cell->choices, (void *)value.constant);
        all = f_and(model, all,
                    columns ? symbol_compare(model, symbol_of(cell), SQL_OP_EQ, value).is_true
                            : symbol_same(model, symbol_of(cell), value));
    }
    return all;
}

/* A row with a stored row's key is that row. A closed table has no others. */
static void add_stored_rows(Model *model, Row *row)
{
    const GPtrArray *stored = model->search->stored[row->table->index];
    Z3_ast any = f_bool(model, false), keyed = any;
    for (guint i = 0; stored && i < stored->len; i++) {
        Z3_ast same = holds_values(model, row, NULL, stored->pdata[i]);
        any = f_or(model, any, same);
        FOR_EACH(const DbKey, key, row->table->keys) {
            DbColumnList columns = key_columns(key, model->arena);
            if (!has_cells(row, &columns, false))
                continue;
            Z3_ast has_key = f_and(model, row->present, holds_values(model, row, &columns, stored->pdata[i]));
            f_require(model, has_key, same);
            keyed = f_or(model, keyed, has_key);
        }
    }
    row->is_stored = keyed;
    if (model->search->cover->closed[row->table->index])
        f_require(model, row->present, any);
    else
        f_wish(model, WISH_FRESH, NULL, f_not(model, keyed));
}

/* A whole number for a key that no stored row has, and the highest that one has. False for other cells. */
static bool fresh_key(Model *model, const Cell *cell, int64_t *highest, SqlValue *fresh)
{
    int column = cell->column;
    const DbTable *root = root_of(cell->row->table, &column, 0);
    if (cell->domain->kind != SQL_INT || !fill_in_key(fill_of(model, root), column))
        return false;
    g_autoptr(GString) name = g_string_new(NULL);
    sql_append_name(name, model->subject->dialect, root->columns[column].name);
    const GPtrArray *rows = search_ask(model->search, "SELECT max(%s) FROM %s", name->str, root->sql_rows);
    const SqlValue *most = rows && rows->len ? rows->pdata[0] : NULL;
    *highest = most && most->kind == SQL_INT ? CLAMP(most->integer, 0, INT64_MAX / 2) : 0;
    int *taken = &model->fresh_keys[root->index];
    bool is_own = root == cell->row->table && column == cell->column;
    guint owners = model->rows[root->index] ? model->rows[root->index]->len : 0;
    *fresh = sql_int(*highest + 1 + (is_own ? cell->row->index : (int)owners + (*taken)++));
    return true;
}

/* A key to a closed table takes one of its values. */
static void keep_to_closed_parent(Model *model, Cell *cell)
{
    int column = cell->column;
    const DbTable *root = root_of(cell->row->table, &column, 0);
    const GPtrArray *stored = model->search->stored[root->index];
    if (root == cell->row->table || !model->search->cover->closed[root->index] || !stored)
        return;
    Z3_ast any = cell->null;
    FOR_EACH(const SqlValue, row, stored)
        any = f_or(model, any, symbol_same(model, symbol_of(cell), symbol_constant(model, &row[column])));
    f_wish(model, WISH_VALID, NULL, any);
}

static void wish_values(Model *model, Cell *cell)
{
    Row *row = cell->row;
    int64_t highest;
    SqlValue fresh;
    bool is_key = fresh_key(model, cell, &highest, &fresh);
    sample_choose(model, cell, is_key ? &fresh : NULL);
    keep_to_closed_parent(model, cell);
    /* The wishes of far copies give way together, which saves a round of solving for each. */
    Cell *leader = row->copy >= FAR_COPY ? row->first_copy->cells[cell->column] : NULL;
    Z3_ast own[3] = {0}, *shared = leader ? leader->far_wishes : own;
    if (is_key && highest)
        shared[0] = f_wish(model, WISH_FRESH, shared[0],
                           f_apply(model, SQL_OP_GT, cell->value, f_number(model, highest)));
    if (cell->given)
        shared[1] = f_wish(model, WISH_NOT_NULL, shared[1], f_not(model, cell->null));
    if (cell->choices->len && (cell->given || is_key))
        cell->wish = shared[2] = f_wish(model, WISH_VALUE, shared[2],
                                        f_eq(model, cell->value, f_value(model, cell->choices->pdata[0])));
    FOR_EACH(const Refuted, refuted, model->search->refuted)
        if (!leader && refuted->column == &row->table->columns[cell->column])
            f_wish(
                model, WISH_CHANGE, NULL,
                f_not(model, symbol_same(model, symbol_of(cell), symbol_constant(model, &refuted->value))));
}

/* Texts may take the values of other cells and of constants too. */
static void add_choices(Model *model, Cell *cell)
{
    const SqlDomain *domain = cell->domain;
    for (size_t i = 0; domain->listed && i < MIN(domain->value_count, MOST_LISTED); i++)
        g_ptr_array_add(cell->choices, (void *)&domain->values[i]);
    bool is_plain = domain->type->kind == SQL_TYPE_TEXT || domain->type->kind == SQL_TYPE_ANY ||
                    domain->type->kind == SQL_TYPE_UUID || domain->type->kind == SQL_TYPE_BINARY ||
                    domain->listed;
    for (guint i = 0; !cell->count && i < model->texts->len; i++) {
        const SqlValue *text = model_text_at(model, i);
        SqlValue converted;
        if ((is_plain || !cell->sampled) && text->kind == domain->kind && sql_domain_contains(domain, text) &&
            sql_domain_convert(domain, text, model->arena, &converted))
            g_ptr_array_add(cell->choices, (void *)text);
    }
}

static void keep_to_choices(Model *model, Cell *cell)
{
    Z3_ast any = cell->null;
    for (guint i = 0; (!cell->count || cell->domain->listed) && i < cell->choices->len; i++)
        any = f_or(model, any, f_eq(model, cell->value, f_value(model, cell->choices->pdata[i])));
    if (!cell->count || cell->domain->listed)
        f_require(model, cell->row->present, any);
}

static void each_cell(Model *model, void (*visit)(Model *, Cell *))
{
    FOR_EACH(const DbTable, table, model->search->cover->schema->tables)
        for (guint r = 0; model->rows[table->index] && r < model->rows[table->index]->len; r++)
            for (size_t i = 0; i < table->column_count; i++)
                if (((Row *)model->rows[table->index]->pdata[r])->cells[i])
                    visit(model, ((Row *)model->rows[table->index]->pdata[r])->cells[i]);
}

/* All rows of a table have cells for the same columns. */
static void spread_cell(Model *model, Cell *cell)
{
    const GPtrArray *rows = model->rows[cell->row->table->index];
    if (cell->row->index == 0 || !((Row *)rows->pdata[0])->cells[cell->column])
        FOR_EACH(Row, row, rows)
            cell_at(model, row, cell->column);
}

/* A parent that the generator picks may be one whose children a kept rule has counted. */
static void give_own_parents(Model *model, Row *row)
{
    FOR_EACH(const DbForeignKey, key, row->table->foreign_keys)
        for (size_t i = 0; key->parent && key->parent != row->table && i < key->columns.count; i++)
            if (row->table->columns[key->columns.at[i]].not_null &&
                !model->search->cover->closed[key->parent->index])
                row_value(model, row, key->columns.at[i]);
}

/* The generator would leave them NULL or at their defaults, which hides a mutant's effect. */
static void give_shown_columns(Model *model, Row *row)
{
    FOR_EACH(const DbTableUse, use, model->search->cover->shown)
        for (int i = 0; use->table == row->table && (size_t)i < row->table->column_count; i++)
            if (use->columns[i] && !fill_in_link(fill_of(model, row->table), i))
                row_value(model, row, i);
}

static void each_row(Model *model, void (*visit)(Model *, Row *))
{
    FOR_EACH(const DbTable, table, model->search->cover->schema->tables)
        for (guint r = 0; model->rows[table->index] && r < model->rows[table->index]->len; r++)
            visit(model, model->rows[table->index]->pdata[r]);
}

static void relate_row(Model *model, Row *row)
{
    if (row->index == 0)
        relate_rows(model, model->rows[row->table->index]);
    add_parents(model, row);
    add_stored_rows(model, row);
}

void rows_finish(Model *model)
{
    if (model->search->isolates)
        each_row(model, give_own_parents);
    if (model->search->cover->shown)
        each_row(model, give_shown_columns);
    model->is_finishing = true;
    each_row(model, add_checks);
    each_cell(model, spread_cell);
    each_cell(model, wish_values);
    each_row(model, relate_row);
    each_cell(model, add_choices);
    each_cell(model, keep_to_choices);
    FOR_EACH(const Sample, sample, model->samples)
        sample_define(model, sample);
}
