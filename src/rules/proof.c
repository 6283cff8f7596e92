#include "rules/proof.h"

#include "sql/domain.h"

bool proof_same_value(const Subject *subject, const SqlExpr *a, const SqlExpr *b)
{
    if (sql_is_call(a, "count") && sql_is_call(b, "count"))
        return a == b || (a->length == b->length && !memchr(a->start, '?', a->length) &&
                          memcmp(a->start, b->start, a->length) == 0);
    if (a->kind != SQL_EXPR_COLUMN || b->kind != SQL_EXPR_COLUMN || g_ascii_strcasecmp(a->name, b->name) != 0)
        return false;
    const DbSource *source = subject_field(subject, a)->source;
    return source == subject_field(subject, b)->source &&
           (source || g_strcmp0(a->qualifier, b->qualifier) == 0);
}

/* The conditions that each of the block's rows meets; with `outer_joins`, also those of each row's partners.
 */
static GPtrArray *conditions_of(const Block *block, bool where, bool outer_joins)
{
    GPtrArray *conditions = g_ptr_array_new();
    expr_add_conjuncts(conditions, where ? block->query->where.expr : NULL);
    FOR_EACH(const DbSource, source, block->sources)
        if (source->syntax->join == SQL_JOIN_LEFT ? outer_joins
                                                  : !source->optional && source->syntax->join < SQL_JOIN_LEFT)
            expr_add_conjuncts(conditions, source->syntax->on.expr);
    return conditions;
}

/* Uniqueness. `known` holds each DbSource of which there is one row, and each DbField of one value. */

static const DbField *own_field(const Subject *subject, const SqlExpr *expr)
{
    const DbField *field = subject_field(subject, expr);
    return expr->kind == SQL_EXPR_COLUMN && field->source && field->source->table && field->column
               ? field->source->fields->pdata[field->column->index]
               : NULL;
}

static bool is_known(const Subject *subject, const Block *block, GHashTable *known, const SqlExpr *expr)
{
    const DbField *field = own_field(subject, expr);
    return expr_is_value(expr) ||
           (field && (g_hash_table_contains(known, field) || g_hash_table_contains(known, field->source) ||
                      !g_ptr_array_find(block->sources, field->source, NULL)));
}

/* A field maps to itself if it may be NULL, where a unique key proves nothing. */
static bool has_known_key(const DbSource *source, GHashTable *known)
{
    FOR_EACH(const DbKey, key, source->table->keys) {
        bool whole = !key->where_text && !key->exclusion;
        for (size_t i = 0; whole && i < key->part_count; i++) {
            void *field = key->parts[i].column < 0 ? NULL : source->fields->pdata[key->parts[i].column];
            whole = field && g_hash_table_contains(known, field) && !g_hash_table_lookup(known, field);
        }
        if (whole)
            return true;
    }
    return false;
}

static void follow_equality(const Subject *subject, const Block *block, GHashTable *known,
                            const SqlExpr *condition)
{
    for (int side = 0; condition->kind == SQL_EXPR_COMPARE && condition->op == SQL_OP_EQ && side < 2;
         side++) {
        const DbField *field = own_field(subject, condition->args[side]);
        if (!field || !is_known(subject, block, known, condition->args[!side]))
            continue;
        bool binds = true; /* a left join's condition binds only the source that it joins */
        FOR_EACH(const DbSource, source, block->sources)
            binds &= source == field->source || source->syntax->join != SQL_JOIN_LEFT ||
                     !sql_span_contains(source->syntax->on.span, sql_expr_span(condition));
        if (binds)
            g_hash_table_insert(known, (void *)field, NULL);
    }
}

static void add_key(const Subject *subject, GHashTable *known, const SqlExpr *expr, bool may_be_null)
{
    const DbField *field = own_field(subject, expr);
    may_be_null &= subject_field(subject, expr)->nullable;
    if (field)
        g_hash_table_insert(known, (void *)field, may_be_null ? (void *)field : NULL);
}

static GHashTable *find_known(const Subject *subject, const Block *block, bool grouped, const SqlItem *more,
                              size_t count, const SqlExpr *value)
{
    GHashTable *known = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) conditions = conditions_of(block, true, true);
    const SqlItemList *group = &block->query->group;
    for (size_t i = 0; grouped && i < group->count; i++)
        add_key(subject, known, block_group_key(subject, block, group->items[i].expr), true);
    for (size_t i = 0; i < count; i++)
        add_key(subject, known, more[i].expr, true);
    if (value)
        add_key(subject, known, value, false);
    for (guint size = G_MAXUINT; size != g_hash_table_size(known);) {
        size = g_hash_table_size(known);
        FOR_EACH(const SqlExpr, condition, conditions)
            follow_equality(subject, block, known, condition);
        FOR_EACH(DbSource, source, block->sources)
            if (source->table && has_known_key(source, known))
                g_hash_table_add(known, source);
    }
    return known;
}

static bool knows_all(const Block *block, GHashTable *known)
{
    FOR_EACH(const DbSource, source, block->sources)
        if (!g_hash_table_contains(known, source))
            return false;
    return true;
}

bool proof_unique(const Subject *subject, const Block *block, bool grouped, const SqlItem *more, size_t count)
{
    g_autoptr(GHashTable) known = find_known(subject, block, grouped, more, count, NULL);
    return knows_all(block, known);
}

bool proof_distinct(const Subject *subject, const Block *block, const SqlExpr *value)
{
    g_autoptr(GHashTable) known = find_known(subject, block, true, NULL, 0, value);
    return knows_all(block, known);
}

bool proof_determined(const Subject *subject, const Block *block, const SqlExpr *value)
{
    g_autoptr(GHashTable) known = find_known(subject, block, true, NULL, 0, NULL);
    return is_known(subject, block, known, value);
}

enum { MOST_JOINED_COLUMNS = 8, LONGEST_CHAIN = 4 };

/* Whether the table's `columns` lead to the `wanted` ones of `parent`, by foreign keys that cannot be NULL.
 */
static bool refers_to(const DbTable *table, const int *columns, const DbTable *parent, const int *wanted,
                      size_t count, int depth)
{
    if (table == parent && memcmp(columns, wanted, count * sizeof *columns) == 0)
        return true;
    FOR_EACH(const DbForeignKey, key, table->foreign_keys) {
        int next[MOST_JOINED_COLUMNS];
        size_t found = 0;
        bool binds = key->parent && !key->mismatched && !key->assumed && depth < LONGEST_CHAIN;
        for (size_t k = 0; binds && k < key->columns.count; k++) {
            binds = table->columns[key->columns.at[k]].not_null;
            for (size_t i = 0; i < count; i++) {
                if (columns[i] == key->columns.at[k]) {
                    next[i] = key->parent_columns.at[k];
                    found++;
                }
            }
        }
        if (binds && found == count && refers_to(key->parent, next, parent, wanted, count, depth + 1))
            return true;
    }
    return false;
}

bool proof_always_joins(const Subject *subject, const GPtrArray *conditions, const DbSource *parent)
{
    int columns[MOST_JOINED_COLUMNS], wanted[MOST_JOINED_COLUMNS];
    const DbSource *child = NULL;
    FOR_EACH(const SqlExpr, condition, conditions) {
        if (condition->kind != SQL_EXPR_COMPARE || condition->op != SQL_OP_EQ ||
            condition_at == MOST_JOINED_COLUMNS)
            return false;
        bool side = subject_field(subject, condition->args[0])->source == parent;
        const DbField *from = own_field(subject, condition->args[side]),
                      *to = own_field(subject, condition->args[!side]);
        if (!from || !to || to->source != parent || from->source == parent ||
            (child && from->source != child) || subject_field(subject, condition->args[side])->nullable)
            return false;
        child = from->source;
        columns[condition_at] = from->column->index;
        wanted[condition_at] = to->column->index;
    }
    return child && refers_to(child->table, columns, parent->table, wanted, conditions->len, 0);
}

/* Impossibility: the values that the conditions leave to one column or count. */

typedef struct {
    const Subject *subject;
    const SqlExpr *value;
    int checked; /* within a CHECK, the column's index; else -1 */
    Arena *arena;
} Narrowing;

static bool is_target(const Narrowing *narrowing, const SqlExpr *expr)
{
    return narrowing->checked < 0 ? proof_same_value(narrowing->subject, narrowing->value, expr)
                                  : expr->kind == SQL_EXPR_COLUMN && expr->column == narrowing->checked;
}

static bool is_usable(const Narrowing *narrowing, const SqlDomain *domain, const SqlExpr *expr)
{
    SqlValue converted;
    if (expr->kind != SQL_EXPR_LITERAL || !domain->allows_values)
        return false;
    if (domain->type->kind == SQL_TYPE_TEXT || domain->type->kind == SQL_TYPE_ENUM)
        return expr->value.kind == SQL_TEXT;
    return sql_domain_is_counted(domain) &&
           ((domain->kind == SQL_INT && expr->value.kind == SQL_DECIMAL) ||
            sql_domain_convert(domain, &expr->value, narrowing->arena, &converted));
}

static void keep_compared(const Narrowing *narrowing, SqlDomain *domain, SqlOp op, const SqlExpr *other)
{
    if (!is_usable(narrowing, domain, other))
        return;
    if (op == SQL_OP_EQ)
        sql_domain_keep_only(domain, &other->value, 1, narrowing->arena);
    else if (op == SQL_OP_NE)
        sql_domain_exclude(domain, &other->value, narrowing->arena);
    else if (sql_domain_is_counted(domain) && op <= SQL_OP_LE)
        sql_domain_keep_to(domain, &other->value, op == SQL_OP_LE, narrowing->arena);
    else if (sql_domain_is_counted(domain))
        sql_domain_keep_from(domain, &other->value, op == SQL_OP_GE, narrowing->arena);
}

static void keep_listed(const Narrowing *narrowing, SqlDomain *domain, const SqlExpr *in, bool within)
{
    enum { LONGEST = 100 };
    if (in->select || in->arg_count > LONGEST)
        return;
    SqlValue *values = arena_new(narrowing->arena, SqlValue, in->arg_count);
    for (size_t i = 1; i < in->arg_count; i++) {
        if (within && !is_usable(narrowing, domain, in->args[i]))
            return;
        values[i] = in->args[i]->value;
        if (!within)
            keep_compared(narrowing, domain, SQL_OP_NE, in->args[i]);
    }
    if (within)
        sql_domain_keep_only(domain, values + 1, in->arg_count - 1, narrowing->arena);
}

static void keep_between(const Narrowing *narrowing, SqlDomain *domain, const SqlExpr *between, bool within)
{
    SqlDomain above = *domain;
    keep_compared(narrowing, domain, within ? SQL_OP_GE : SQL_OP_LT, between->args[1]);
    keep_compared(narrowing, within ? domain : &above, within ? SQL_OP_LE : SQL_OP_GT, between->args[2]);
    if (!within)
        sql_domain_unite(domain, &above, narrowing->arena);
}

static void narrow_atom(const Narrowing *narrowing, SqlDomain *domain, const SqlExpr *atom, unsigned outcomes)
{
    bool truth = (outcomes & SQL_TRUE) ? !atom->negated : atom->negated;
    bool mirrored = atom->kind == SQL_EXPR_COMPARE && is_target(narrowing, atom->args[1]);
    if (atom->kind < SQL_EXPR_COMPARE || atom->kind > SQL_EXPR_MATCH ||
        !is_target(narrowing, atom->args[mirrored])) {
        domain->allows_null &= (outcomes & SQL_UNKNOWN) || !is_target(narrowing, atom);
        return;
    }
    if (atom->kind == SQL_EXPR_IS && expr_is_null(atom->args[1]))
        *(truth ? &domain->allows_values : &domain->allows_null) = false;
    if (atom->kind != SQL_EXPR_IS && atom->arg_count > 1 && atom->kind != SQL_EXPR_ANY &&
        atom->kind != SQL_EXPR_ALL)
        domain->allows_null &= (outcomes & SQL_UNKNOWN) != 0;
    SqlOp op = mirrored ? sql_op_mirrored(atom->op) : atom->op;
    if (atom->kind == SQL_EXPR_COMPARE)
        keep_compared(narrowing, domain, truth ? op : sql_op_negated(op), atom->args[!mirrored]);
    else if (atom->kind == SQL_EXPR_IN)
        keep_listed(narrowing, domain, atom, truth);
    else if (atom->kind == SQL_EXPR_BETWEEN)
        keep_between(narrowing, domain, atom, truth);
}

static void narrow(const Narrowing *narrowing, SqlDomain *domain, const SqlExpr *expr, unsigned outcomes)
{
    if (!expr)
        return;
    if (expr->kind == SQL_EXPR_NOT) {
        narrow(narrowing, domain, expr->args[0], outcomes_negated(outcomes));
    } else if (expr->kind == (outcomes & SQL_TRUE ? SQL_EXPR_AND : SQL_EXPR_OR)) {
        for (size_t i = 0; i < expr->arg_count; i++)
            narrow(narrowing, domain, expr->args[i], outcomes);
    } else if (expr->kind == SQL_EXPR_AND || expr->kind == SQL_EXPR_OR) {
        SqlDomain whole = *domain;
        narrow(narrowing, domain, expr->args[0], outcomes);
        for (size_t i = 1; i < expr->arg_count; i++) {
            SqlDomain part = whole;
            narrow(narrowing, &part, expr->args[i], outcomes);
            sql_domain_unite(domain, &part, narrowing->arena);
        }
    } else {
        narrow_atom(narrowing, domain, expr, outcomes);
    }
}

static SqlDomain schema_domain(Narrowing narrowing, const Situation *situation)
{
    static const SqlType unknown = {.kind = SQL_TYPE_OTHER, .name = ""};
    const Subject *subject = narrowing.subject;
    const SqlExpr *value = narrowing.value;
    const DbField *field = subject_field(subject, value);
    bool counts = sql_is_call(value, "count");
    SqlDomain domain = sql_domain_of(field->column || counts ? field->type : &unknown, narrowing.arena);
    domain.allows_null = field->nullable;
    domain.max_length = SQL_ANY_LENGTH; /* SQLite does not enforce it */
    if (counts) {
        const SqlExpr *counted = value->arg_count ? value->args[0] : NULL;
        bool has_rows =
            *situation->group && !(value->detail && value->detail->filter.expr) &&
            (!counted || counted->kind == SQL_EXPR_STAR || !subject_field(subject, counted)->nullable);
        SqlValue least = sql_int(has_rows), one = sql_int(1);
        sql_domain_keep_from(&domain, &least, true, narrowing.arena);
        if (db_is_aggregate(value) && proof_unique(subject, situation->block, true, NULL, 0))
            sql_domain_keep_to(&domain, &one, true, narrowing.arena);
    }
    for (guint i = 0; field->column && i < field->table->checks->len; i++) {
        const DbCheck *check = field->table->checks->pdata[i];
        narrowing.checked = field->column->index;
        narrow(&narrowing, &domain, check->assumed ? NULL : check->expr, NOT_FALSE);
    }
    domain.allows_null |= field->source && field->source->optional && field->nullable;
    return domain;
}

typedef struct {
    const Subject *subject;
    GPtrArray *values;
} Gathering;

static bool gather_value(const SqlExpr *expr, void *data)
{
    const Gathering *gathering = data;
    if (expr->kind != SQL_EXPR_COLUMN && !sql_is_call(expr, "count"))
        return !expr->select && !db_is_aggregate(expr);
    FOR_EACH(const SqlExpr, other, gathering->values)
        if (proof_same_value(gathering->subject, expr, other))
            return false;
    g_ptr_array_add(gathering->values, (void *)expr);
    return false;
}

/* As ORMs write it: 1 = 1, 0 = 1, TRUE. */
static bool is_refuted_constant(const Term *term)
{
    const SqlExpr *expr = term->expr;
    bool wanted = term->outcomes & SQL_TRUE;
    if (expr->kind == SQL_EXPR_LITERAL && (expr->value.kind == SQL_BOOL || expr->value.kind == SQL_INT))
        return (expr->value.integer != 0) != wanted;
    if (expr->kind != SQL_EXPR_COMPARE || expr->op > SQL_OP_NE)
        return false;
    const SqlExpr *left = expr->args[0], *right = expr->args[1];
    if (expr_is_null(left) || expr_is_null(right))
        return !(term->outcomes & SQL_UNKNOWN);
    return left->value.kind == SQL_INT && right->value.kind == SQL_INT &&
           (left->value.integer == right->value.integer) != (wanted == (expr->op == SQL_OP_EQ));
}

bool proof_impossible(Subject *subject, const Situation *situation)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    g_autoptr(GPtrArray) present = g_ptr_array_new();
    g_autoptr(GPtrArray) absent = g_ptr_array_new();
    g_autoptr(GPtrArray) joins = conditions_of(situation->block, false, false);
    if (situation->is_partial)
        g_ptr_array_set_size(joins, 0);
    for (const Term *term = situation->terms; term; term = term->previous) {
        if (term->expr && is_refuted_constant(term))
            return true;
        sql_expr_walk(term->expr, gather_value, &(Gathering){subject, values});
    }
    FOR_EACH(const SqlExpr, value, values) {
        Narrowing narrowing = {subject, value, -1, &arena};
        SqlDomain domain = schema_domain(narrowing, situation);
        FOR_EACH(const SqlExpr, join, joins)
            narrow(&narrowing, &domain, join, SQL_TRUE);
        for (const Term *term = situation->terms; term; term = term->previous)
            narrow(&narrowing, &domain, term->expr, term->outcomes);
        if (sql_domain_is_empty(&domain))
            return true;
        const DbField *field = own_field(subject, value);
        if (field && (!domain.allows_null || (!domain.allows_values && field->column->not_null)))
            g_ptr_array_add(domain.allows_null ? absent : present, (void *)field->source);
    }
    FOR_EACH(const DbSource, source, absent)
        if (g_ptr_array_find(present, source, NULL))
            return true;
    return situation->outer && proof_impossible(subject, situation->outer);
}
