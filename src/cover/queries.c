/* Queries as formulas: their sources, joins and groups. */
#include "cover/model.h"

enum { DEEPEST = 8, MOST_ROWS = 1000, MOST_COMBINATIONS = 32 };

/* No combination of symbolic rows meets the conditions of `scopes`, but those. If `source` is set, it is
 * about the partners that an outer join finds there. */
typedef struct {
    GPtrArray *scopes;
    const DbSource *source;
} Closure;

static const Block *block_of(const Model *model, const SqlQuery *query)
{
    FOR_EACH(const Block, block, model->subject->blocks)
        if (block->query == query)
            return block;
    return NULL;
}

static Instance *instance_of(const Scope *scope, const DbSource *source)
{
    guint index;
    for (; scope; scope = scope->outer)
        if (g_ptr_array_find(scope->block->sources, source, &index))
            return &scope->instances[index];
    return NULL;
}

static Symbol instance_value(Model *model, const Instance *instance, guint index)
{
    Symbol symbol = symbol_fresh(model, SQL_NULL);
    if (instance->row)
        symbol = row_value(model, instance->row, (int)index);
    for (guint i = instance->outputs ? instance->outputs->len : 0, last = i - 1; i-- > 0;) {
        const Scope *output = instance->outputs->pdata[i];
        Symbol value = encode_result(model, output, index);
        symbol = i == last ? value : symbol_if(model, output->active, value, symbol);
    }
    if (instance->matched)
        symbol.null = f_or(model, symbol.null, f_not(model, instance->matched));
    return symbol;
}

Symbol encode_column(Model *model, const Scope *scope, const SqlExpr *column)
{
    if (scope->row)
        return column->column >= 0 ? row_value(model, scope->row, column->column)
                                   : symbol_fresh(model, SQL_NULL);
    const DbField *field = subject_field(model->subject, column);
    const Instance *instance = field->source ? instance_of(scope, field->source) : NULL;
    guint index;
    if (instance &&
        g_ptr_array_find(field->source->fields, db_source_field(field->source, column->name), &index))
        return instance_value(model, instance, index);
    bool is_alias = !field->source && field->expr && field->expr->start < column->start;
    return is_alias ? encode_value(model, scope, field->expr) : symbol_fresh(model, SQL_NULL);
}

Symbol encode_result(Model *model, const Scope *output, size_t index)
{
    const SqlItemList *results = &output->block->query->results;
    for (const SqlItem *item = results->items; item < results->items + results->count; item++) {
        if (item->expr->kind != SQL_EXPR_STAR && !index--)
            return encode_value(model, output, item->expr);
        for (guint i = 0; item->expr->kind == SQL_EXPR_STAR && i < output->block->sources->len; i++) {
            const DbSource *source = output->block->sources->pdata[i];
            if (item->expr->qualifier &&
                g_ascii_strcasecmp(item->expr->qualifier, source->name ? source->name : ""))
                continue;
            if (index < source->fields->len)
                return instance_value(model, &output->instances[i], (guint)index);
            index -= source->fields->len;
        }
    }
    return symbol_fresh(model, SQL_NULL);
}

static Z3_ast join_condition(Model *model, const Scope *scope, const SqlSource *syntax)
{
    Z3_ast condition = encode_filter(model, scope, syntax->on.expr);
    const DbSource *right = db_resolved_source(model->subject->resolved, syntax);
    for (size_t i = 0; right && i < (syntax->natural ? right->fields->len : syntax->using_columns.count);
         i++) {
        const char *name =
            syntax->natural ? ((DbField *)right->fields->pdata[i])->name : syntax->using_columns.items[i];
        FOR_EACH(const DbSource, left, scope->block->sources) {
            if (left == right || !name)
                break;
            if (!db_source_field(left, name))
                continue;
            condition =
                f_and(model, condition,
                      encode_truth(model, scope, subject_equate(model->subject, left, right, name)).is_true);
            break;
        }
    }
    return condition;
}

static void add_closure(Model *model, GPtrArray *scopes, const DbSource *source)
{
    if (!model->is_closing)
        g_ptr_array_add(model->closures,
                        arena_copy(model->arena, &(Closure){scopes, source}, sizeof(Closure)));
}

/* Gives the source its rows. Returns whether it has one. */
static Z3_ast instantiate(Model *model, Scope *scope, const DbSource *source, const Scope *first, int copy)
{
    Instance *instance = instance_of(scope, source);
    Z3_ast present = scope->present;
    if (source->syntax->join == SQL_JOIN_LEFT) {
        present = f_fresh_bool(model);
        f_require(model, present, scope->present);
        f_wish(model, WISH_FEW_ROWS, NULL, f_not(model, present));
    }
    const SqlSelect *select = source->common ? source->common->statement->select : source->syntax->select;
    if (source->table)
        instance->row =
            row_new(model, source->table, present, first ? instance_of(first, source)->row : NULL, copy);
    if (!select)
        return present;
    instance->outputs = encode_select(model, source->syntax->lateral ? scope : scope->outer, select, false);
    Z3_ast any = f_bool(model, !instance->outputs->len && select->queries->rows.count);
    FOR_EACH(const Scope, output, instance->outputs)
        any = f_or(model, any, output->active);
    return any;
}

/* With `first` as the scope itself, the sources have their rows already. Right and full joins count as inner.
 */
static Z3_ast encode_from(Model *model, Scope *scope, const SqlFrom *from, const Scope *first, int copy)
{
    Z3_ast all = f_bool(model, true);
    for (const SqlSource *syntax = from->sources; syntax < from->sources + from->count; syntax++) {
        const DbSource *source = db_resolved_source(model->subject->resolved, syntax);
        Z3_ast joined = f_bool(model, true);
        if (syntax->group)
            joined = encode_from(model, scope, syntax->group, first, copy);
        else if (source && first != scope)
            joined = instantiate(model, scope, source, first, copy);
        if (source && syntax->join == SQL_JOIN_LEFT && first == scope)
            continue;
        joined = f_and(model, joined, join_condition(model, scope, syntax));
        if (!source || syntax->join != SQL_JOIN_LEFT) {
            all = f_and(model, all, joined);
            continue;
        }
        instance_of(scope, source)->matched = joined;
        GPtrArray *scopes = arena_list(model->arena);
        g_ptr_array_add(scopes, scope);
        if (source->table && copy < FAR_COPY)
            add_closure(model, scopes, source);
    }
    return all;
}

/* Its joins and WHERE hold, and it lies in the group of `first`. */
static Z3_ast encode_conditions(Model *model, Scope *scope, const Scope *from_first, const Scope *first,
                                int copy)
{
    const Block *block = scope->block;
    Z3_ast holds = encode_from(model, scope, &block->query->from, from_first, copy);
    holds = f_and(model, holds, encode_filter(model, scope, block->query->where.expr));
    for (size_t i = 0; first && i < block->query->group.count; i++) {
        const SqlExpr *key = block_group_key(model->subject, block, block->query->group.items[i].expr);
        holds = f_and(model, holds,
                      symbol_same(model, encode_value(model, scope, key), encode_value(model, first, key)));
    }
    return holds;
}

static Z3_ast same_rows(const Model *model, const Scope *a, const Scope *b)
{
    Z3_ast same = f_bool(model, true);
    for (guint i = 0; i < a->block->sources->len; i++) {
        const Instance *left = &a->instances[i], *right = &b->instances[i];
        Z3_ast equal = left->row ? f_eq(model, left->row->id, right->row->id)
                                 : f_bool(model, left->outputs == right->outputs);
        if (left->matched && right->matched)
            equal =
                f_if(model, left->matched, f_and(model, right->matched, equal), f_not(model, right->matched));
        same = f_and(model, same, equal);
    }
    return same;
}

/* An active copy follows an active one, and differs from all before it. */
static void set_apart(Model *model, const GPtrArray *earlier, const Scope *scope)
{
    f_require(model, scope->active, ((const Scope *)earlier->pdata[earlier->len - 1])->active);
    for (guint i = 0; earlier->len < FAR_COPY && i < earlier->len; i++)
        f_require(model, scope->active, f_not(model, same_rows(model, scope, earlier->pdata[i])));
    Z3_ast any_new = f_bool(model, earlier->len < FAR_COPY);
    for (guint i = 0; i < scope->block->sources->len; i++) {
        const Instance *instance = &scope->instances[i];
        Z3_ast is_new = instance->row ? instance->row->is_new : f_bool(model, true);
        any_new = f_or(model, any_new, instance->matched ? f_and(model, instance->matched, is_new) : is_new);
    }
    f_require(model, scope->active, any_new);
}

static GPtrArray *encode_rows(Model *model, const Scope *outer, const Block *block, int count, bool required)
{
    GPtrArray *scopes = arena_list(model->arena);
    for (int copy = 0; copy < count && (!copy || (model->row_count < MOST_ROWS && block->sources->len));
         copy++) {
        const Scope *first = copy ? scopes->pdata[0] : NULL;
        Scope *scope = arena_new(model->arena, Scope, 1);
        *scope = (Scope){.block = block,
                         .outer = outer,
                         .first = first,
                         .copy = copy,
                         .instances = arena_new(model->arena, Instance, block->sources->len)};
        scope->present =
            (required && !copy) || !block->sources->len ? f_bool(model, true) : f_fresh_bool(model);
        if (scope->present != f_bool(model, true))
            f_wish(model, WISH_FEW_ROWS, NULL, f_not(model, scope->present));
        scope->active = f_and(model, scope->present, encode_conditions(model, scope, first, first, copy));
        if (copy)
            set_apart(model, scopes, scope);
        if (copy >= FAR_COPY)
            f_require(model, scope->present, scope->active);
        g_ptr_array_add(scopes, scope);
    }
    return scopes;
}

static void add_outputs(Model *model, GPtrArray *outputs, const Scope *outer, const Block *block,
                        bool required)
{
    bool is_grouped = block->query->group.count > 0;
    bool has_windows = false;
    for (size_t i = 0; i < block->query->results.count; i++)
        has_windows |= expr_has_window(block->query->results.items[i].expr);
    int count = block->aggregated || has_windows ? model->width
                : block->holder                  ? 1 + (model->search->attempt > 0)
                                                 : 1;
    GPtrArray *scopes = encode_rows(model, outer, block, model->is_closing ? MIN(count, 2) : count,
                                    required && (is_grouped || !block->aggregated));
    if (block->aggregated || block->outer)
        add_closure(model, scopes, NULL);
    if (!block->aggregated) {
        FOR_EACH(Scope, scope, scopes) {
            scope->active =
                f_and(model, scope->active, encode_truth(model, scope, block->query->having.expr).is_true);
            if (has_windows && scope_at + 1 < scopes->len) /* the last copy stands for the query */
                scope->active =
                    f_and(model, scope->active, f_not(model, ((Scope *)scopes->pdata[scope_at + 1])->active));
        }
        g_ptr_array_extend(outputs, scopes, NULL, NULL);
        return;
    }
    Scope *group = arena_copy(model->arena, scopes->pdata[0], sizeof *group);
    group->group = scopes;
    encode_fresh_group(model, group);
    group->active = f_and(model, is_grouped ? group->active : f_bool(model, true),
                          encode_truth(model, group, block->query->having.expr).is_true);
    g_ptr_array_add(outputs, group);
}

/* What INTERSECT and EXCEPT take away is left to the engine. */
GPtrArray *encode_select(Model *model, const Scope *outer, const SqlSelect *select, bool required)
{
    GPtrArray *outputs = arena_list(model->arena);
    model->depth++;
    for (size_t i = 0; model->depth < DEEPEST && model->row_count < MOST_ROWS && i < select->query_count;
         i++) {
        const SqlQuery *query = &select->queries[i];
        const Block *block = block_of(model, query);
        if (query->nested)
            g_ptr_array_extend(outputs, encode_select(model, outer, query->nested, false), NULL, NULL);
        else if (block && query->set_op <= SQL_SET_UNION && !(block->recursive && i && model->depth > 3))
            add_outputs(model, outputs, outer, block, required && select->query_count == 1);
    }
    model->depth--;
    return outputs;
}

static Scope *copy_scope(const Model *model, const Scope *scope)
{
    Scope *copy = arena_copy(model->arena, scope, sizeof *scope);
    copy->instances =
        arena_copy(model->arena, scope->instances, scope->block->sources->len * sizeof(Instance));
    return copy;
}

static void close_join(Model *model, const Scope *scope, const DbSource *source, const guint *row_counts)
{
    const Instance *own = instance_of(scope, source);
    for (guint i = 0; i < MIN(row_counts[source->table->index], MOST_COMBINATIONS); i++) {
        Row *row = model->rows[source->table->index]->pdata[i];
        if (row == own->row)
            continue;
        Scope *other = copy_scope(model, scope);
        *instance_of(other, source) = (Instance){.row = row};
        f_require(model, f_and(model, scope->active, f_not(model, own->matched)),
                  f_not(model, f_and(model, row->is_new, join_condition(model, other, source->syntax))));
    }
}

/* Only the sources in the bits of `varied` take other rows than in the first scope. */
static void close_combination(Model *model, const GPtrArray *scopes, const guint *row_counts, uint64_t varied,
                              guint number)
{
    const Scope *first = scopes->pdata[0];
    Scope *other = copy_scope(model, first);
    Z3_ast holds = first->block->query->group.count ? first->active : f_bool(model, true);
    for (guint i = 0; i < first->block->sources->len; i++) {
        Instance *instance = &other->instances[i];
        if (varied >> i & 1) {
            const DbTable *table = instance->row->table;
            instance->row = model->rows[table->index]->pdata[number % row_counts[table->index]];
            number /= row_counts[table->index];
            holds = f_and(model, holds, instance->row->is_new);
        } else if (!instance->matched) {
            holds = f_and(model, holds, first->present);
        }
    }
    Z3_ast among = f_bool(model, false);
    FOR_EACH(const Scope, scope, scopes)
        among = f_or(model, among, f_and(model, scope->active, same_rows(model, scope, other)));
    f_require(model, f_and(model, holds, encode_conditions(model, other, other, first, 0)), among);
}

static void close_block(Model *model, const GPtrArray *scopes, const guint *row_counts)
{
    const Scope *first = scopes->pdata[0];
    uint64_t all = 0, combinations = 1;
    bool has_others = false;
    for (guint i = 0; i < MIN(first->block->sources->len, 63); i++) {
        const Instance *instance = &first->instances[i];
        if (!instance->row || instance->matched)
            continue;
        all |= UINT64_C(1) << i;
        combinations = MIN(combinations * row_counts[instance->row->table->index], G_MAXUINT);
        has_others |= row_counts[instance->row->table->index] > scopes->len;
    }
    if (!has_others && !(all & (all - 1)))
        return;
    for (guint number = 0; combinations <= MOST_COMBINATIONS && number < combinations; number++)
        close_combination(model, scopes, row_counts, all, number);
    for (guint i = 0; combinations > MOST_COMBINATIONS && i < 63; i++) {
        guint count = all >> i & 1 ? row_counts[first->instances[i].row->table->index] : 0;
        for (guint number = 0; count > scopes->len && number < MIN(count, MOST_COMBINATIONS); number++)
            close_combination(model, scopes, row_counts, UINT64_C(1) << i, number);
    }
}

void encode_closures(Model *model)
{
    guint table_count = model->search->cover->schema->tables->len;
    guint *row_counts = arena_new(model->arena, guint, table_count);
    for (guint i = 0; i < table_count; i++)
        row_counts[i] = model->rows[i] ? model->rows[i]->len : 0;
    model->is_closing = true;
    FOR_EACH(const Closure, closure, model->closures) {
        if (closure->source)
            close_join(model, closure->scopes->pdata[0], closure->source, row_counts);
        else
            close_block(model, closure->scopes, row_counts);
    }
}
