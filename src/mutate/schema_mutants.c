#include "mutate/schema_mutants.h"

#include "base/random.h"
#include "solve/solve.h"
#include "sql/rewrite.h"

#include <inttypes.h>

enum { MOST_PER_CHECK = 100, MOST_WIDENINGS = 3 };
enum {
    DROP_NOT_NULL,
    DROP_KEY,
    DROP_REFERENCE,
    DROP_CHECK,
    WIDEN_KEY,
    WEAKEN_CHECK,
    NARROW_KEY,
    TIGHTEN_CHECK,
    ADD_NOT_NULL,
    ADD_KEY
};

static const MutationOperator operators[] = {
    {"drop-not-null", "remove", "Removes a NOT NULL", true},
    {"drop-key", "remove", "Removes a primary key, a unique key or an exclusion constraint", true},
    {"drop-foreign-key", "remove", "Removes a foreign key", true},
    {"drop-check", "remove", "Removes a CHECK", true},
    {"widen-key", "weaken", "Adds a column to a key", true},
    {"weaken-check", "weaken", "Lets a CHECK take a bound, or drops one of its demands", true},
    {"narrow-key", "tighten", "Takes a column out of a key", true},
    {"tighten-check", "tighten", "Makes a CHECK refuse a bound, an alternative or an element of a list",
     true},
    {"add-not-null", "tighten", "Adds a NOT NULL", true},
    {"add-key", "tighten", "Makes a column unique", false},
};

const MutationOperator *schema_operators(size_t *count)
{
    *count = G_N_ELEMENTS(operators);
    return operators;
}

typedef struct {
    DbSchema *schema;
    const DbTable *table;
    const DbCheck *check;
    guint first; /* of the check's mutants */
    GPtrArray *mutants;
    GHashTable *ids;
    Arena *arena;
} Maker;

static void add(Maker *maker, int op, const char *before, const char *after, DbAlteration alteration)
{
    uint64_t hash = random_stream(random_stream(random_stream(0, maker->table->label), before), after);
    alteration.table = maker->table;
    SchemaMutant mutant = {
        arena_printf(maker->arena, "schema:%s:%012" PRIx64, operators[op].name, hash >> 16), &operators[op],
        before, after, alteration};
    if (g_hash_table_add(maker->ids, (void *)mutant.id))
        g_ptr_array_add(maker->mutants, arena_copy(maker->arena, &mutant, sizeof mutant));
}

/* Whether the table's CHECKs, but for `skipped`, allow a row that meets the `extra` conditions. In that row
 * the column `nulled` is NULL. In doubt they do. */
static bool allows_row(const Maker *maker, const DbCheck *skipped, const SolveCondition *extra, size_t count,
                       const DbColumn *nulled)
{
    const DbTable *table = maker->table;
    g_auto(Arena) arena = {0};
    SqlDomain *domains = arena_new(&arena, SqlDomain, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        const DbColumn *column = &table->columns[i];
        domains[i] = sql_domain_of(&column->type, &arena);
        domains[i].allows_null = !column->not_null || column == nulled;
        domains[i].allows_values &= column != nulled;
    }
    SolveCondition *conditions = arena_new(&arena, SolveCondition, table->checks->len + count);
    for (size_t i = 0; i < count; i++)
        conditions[i] = extra[i];
    FOR_EACH(const DbCheck, check, table->checks)
        if (check != skipped && check->expr)
            conditions[count++] = (SolveCondition){check->name, check->expr, SQL_TRUE | SQL_UNKNOWN};
    SolveProblem problem = {maker->schema->dialect,
                            table,
                            domains,
                            arena_new(&arena, SolveRole, table->column_count),
                            conditions,
                            count,
                            g_get_real_time()};
    return !count || solve(&problem, &arena, NULL);
}

static bool is_in_primary_key(const DbTable *table, const DbColumn *column)
{
    const DbKey *key = db_table_primary_key(table);
    for (size_t i = 0; key && i < key->part_count; i++)
        if (key->parts[i].column == column->index)
            return true;
    return false;
}

static bool is_within(const DbColumnList *inner, const DbColumnList *outer)
{
    for (size_t i = 0; i < inner->count; i++)
        if (!db_columns_contain(outer, inner->at[i]))
            return false;
    return inner->count;
}

/* Whether a key other than `skipped` makes these columns unique. */
static bool is_unique(const Maker *maker, const DbColumnList *columns, const DbKey *skipped)
{
    FOR_EACH(const DbKey, key, maker->table->keys) {
        DbColumnList own = db_plain_key(maker->table, key, maker->arena);
        if (key != skipped && is_within(&own, columns))
            return true;
    }
    return false;
}

static const char *describe(const Maker *maker, const char *start, const DbColumnList *columns)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < columns->count; i++)
        g_string_append(g_string_append(names, i ? ", " : ""), maker->table->columns[columns->at[i]].name);
    return arena_printf(maker->arena, "%s (%s)", start, names->str);
}

static bool can_be_key(const DbColumn *column)
{
    SqlTypeKind kind = column->type.kind;
    return !column->generated_text && kind != SQL_TYPE_OTHER && kind != SQL_TYPE_BINARY &&
           (kind <= SQL_TYPE_UUID || kind == SQL_TYPE_ENUM);
}

static void mutate_column(Maker *maker, const DbColumn *column)
{
    DbColumnList alone = {arena_copy(maker->arena, &column->index, sizeof(int)), 1};
    if (can_be_key(column) && !is_unique(maker, &alone, NULL))
        add(maker, ADD_KEY, "", describe(maker, "UNIQUE", &alone),
            (DbAlteration){.kind = DB_UNIQUE, .new_key = alone});
    if (column->generated_text || column->serial || is_in_primary_key(maker->table, column) ||
        !allows_row(maker, NULL, NULL, 0, column))
        return;
    const char *strict = arena_printf(maker->arena, "%s NOT NULL", column->name);
    add(maker, column->not_null ? DROP_NOT_NULL : ADD_NOT_NULL, column->not_null ? strict : column->name,
        column->not_null ? column->name : strict, (DbAlteration){.kind = DB_NOT_NULL, .column = column});
}

/* No engine has a foreign key without its parent's key. */
static bool is_referred_to(const Maker *maker, const DbColumnList *columns)
{
    FOR_EACH(const DbTable, child, maker->schema->tables)
        FOR_EACH(const DbForeignKey, key, child->foreign_keys)
            if (key->parent == maker->table && is_within(columns, &key->parent_columns) &&
                columns->count == key->parent_columns.count)
                return true;
    return false;
}

static void mutate_key(Maker *maker, const DbKey *key)
{
    const DbTable *table = maker->table;
    DbColumnList columns = db_plain_key(table, key, maker->arena),
                 whole = {arena_new(maker->arena, int, key->part_count), 0};
    if (is_referred_to(maker, &columns))
        return;
    for (size_t i = 0; i < key->part_count; i++)
        if (key->parts[i].column >= 0 && !key->exclusion && !key->nulls_equal && !key->parts[i].prefix &&
            key->parts[i].ignores_case == table->columns[key->parts[i].column].type.ignores_case)
            whole.at[whole.count++] = key->parts[i].column;
    const char *word = key->primary ? "PRIMARY KEY" : "UNIQUE";
    const char *before = columns.count ? describe(maker, word, &columns) : key->name;
    DbAlteration change = {.kind = DB_UNIQUE, .key = key};
    bool is_implied = is_unique(maker, &whole, key);
    if (!is_implied)
        add(maker, DROP_KEY, before, "", change);
    for (int i = 0, count = 0;
         !is_implied && columns.count && i < (int)table->column_count && count < MOST_WIDENINGS; i++) {
        change.new_key = (DbColumnList){arena_new(maker->arena, int, columns.count + 1), columns.count + 1};
        memcpy(change.new_key.at, columns.at, columns.count * sizeof(int));
        change.new_key.at[columns.count] = i;
        /* With another key within it, it would be as good as dropped. */
        if (db_columns_contain(&columns, i) || !can_be_key(&table->columns[i]) ||
            is_unique(maker, &change.new_key, key))
            continue;
        add(maker, WIDEN_KEY, before, describe(maker, word, &change.new_key), change);
        count++;
    }
    for (size_t gone = 0; columns.count > 1 && gone < columns.count; gone++) {
        change.new_key = (DbColumnList){arena_new(maker->arena, int, columns.count), 0};
        for (size_t i = 0; i < columns.count; i++)
            if (i != gone)
                change.new_key.at[change.new_key.count++] = columns.at[i];
        if (!is_unique(maker, &change.new_key, key))
            add(maker, NARROW_KEY, before, describe(maker, word, &change.new_key), change);
    }
}

static void mutate_reference(Maker *maker, const DbForeignKey *key)
{
    FOR_EACH(const DbForeignKey, other, maker->table->foreign_keys)
        if (other != key && other->parent == key->parent && is_within(&key->columns, &other->columns) &&
            is_within(&key->parent_columns, &other->parent_columns))
            return;
    if (key->parent && !key->mismatched)
        add(maker, DROP_REFERENCE,
            arena_printf(maker->arena, "%s REFERENCES %s", describe(maker, "FOREIGN KEY", &key->columns),
                         key->parent->label),
            "", (DbAlteration){.kind = DB_FOREIGN_KEY, .reference = key});
}

/* Puts `text` in place of a part of the check. */
static void edit_check(Maker *maker, bool weakens, SqlSpan span, const char *text)
{
    const DbCheck *check = maker->check;
    const char *rest = span.start + span.length, *source = check->text;
    if (maker->mutants->len - maker->first >= MOST_PER_CHECK)
        return;
    const char *edited =
        arena_printf(maker->arena, "%.*s%s%s", (int)(span.start - source), source, text, rest);
    const SqlExpr *expr = db_table_parse(maker->schema, maker->table, edited, NULL);
    SolveCondition apart[] = {{"", weakens ? expr : check->expr, SQL_TRUE | SQL_UNKNOWN},
                              {"", weakens ? check->expr : expr, SQL_FALSE}};
    if (expr && allows_row(maker, check, apart, 2, NULL))
        add(maker, weakens ? WEAKEN_CHECK : TIGHTEN_CHECK,
            arena_printf(maker->arena, "CHECK (%s)", check->text),
            arena_printf(maker->arena, "CHECK (%s)", edited),
            (DbAlteration){.kind = DB_CHECK, .check = check, .new_check = edited});
}

static const char *text_of(const Maker *maker, const SqlExpr *expr)
{
    return arena_printf(maker->arena, expr->kind <= SQL_EXPR_COLUMN ? "%.*s" : "(%.*s)", (int)expr->length,
                        expr->start);
}

static void drop_elements(Maker *maker, const SqlExpr *list, size_t first, bool weakens)
{
    /* Naming its neighbour twice leaves commas and parentheses as they are. */
    for (size_t i = first; list->arg_count > first + 1 && i < list->arg_count; i++)
        edit_check(maker, weakens, sql_expr_span(list->args[i]),
                   text_of(maker, list->args[i > first ? i - 1 : i + 1]));
}

/* `is_positive` unless an odd number of NOTs stand over it. */
static void mutate_condition(Maker *maker, const SqlExpr *expr, bool is_positive)
{
    static const char *const other_bound[] = {[SQL_OP_LT] = "<=", "<", ">=", ">"};
    bool is_and = expr->kind == SQL_EXPR_AND;
    for (size_t i = 0; (is_and || expr->kind == SQL_EXPR_OR) && i < expr->arg_count; i++) {
        edit_check(maker, is_and == is_positive, sql_expr_span(expr->args[i]), is_and ? "1 = 1" : "1 = 0");
        mutate_condition(maker, expr->args[i], is_positive);
    }
    for (size_t i = 0; expr->kind == SQL_EXPR_CASE && i < expr->arg_count; i++)
        if (i % 2 || i + 1 == expr->arg_count)
            mutate_condition(maker, expr->args[i], is_positive);
    if (expr->kind == SQL_EXPR_NOT)
        mutate_condition(maker, expr->args[0], !is_positive);
    if (expr->kind == SQL_EXPR_COMPARE && expr->op >= SQL_OP_LT && expr->op <= SQL_OP_GE)
        edit_check(maker, (expr->op == SQL_OP_LT || expr->op == SQL_OP_GT) == is_positive, expr->keyword,
                   other_bound[expr->op]);
    bool narrows_outside = expr->negated == is_positive;
    for (int end = 0; expr->kind == SQL_EXPR_BETWEEN && end < 2; end++) {
        const char *value = text_of(maker, expr->args[0]), *low = text_of(maker, expr->args[1]),
                   *high = text_of(maker, expr->args[2]);
        const char *sign = expr->negated ? "NOT " : "";
        edit_check(maker, narrows_outside, sql_expr_span(expr),
                   arena_printf(maker->arena, "%s(%s %s %s AND %s %s %s)", sign, value, end ? ">=" : ">", low,
                                value, end ? "<" : "<=", high));
        edit_check(
            maker, !narrows_outside, sql_expr_span(expr),
            arena_printf(maker->arena, "%s(%s %s %s)", sign, value, end ? ">=" : "<=", end ? low : high));
    }
    if (expr->kind == SQL_EXPR_IN && !expr->select)
        drop_elements(maker, expr, 1, narrows_outside);
    const SqlExpr *list =
        expr->kind == SQL_EXPR_ANY || expr->kind == SQL_EXPR_ALL ? expr->args[expr->arg_count - 1] : NULL;
    list = list && list->kind == SQL_EXPR_CAST ? list->args[0] : list;
    if (list && list->kind == SQL_EXPR_ARRAY)
        drop_elements(maker, list, 0, (expr->kind == SQL_EXPR_ALL) == is_positive);
}

static void mutate_check(Maker *maker, const DbCheck *check)
{
    if (check->routes)
        return;
    if (!check->expr || allows_row(maker, check, &(SolveCondition){"", check->expr, SQL_FALSE}, 1, NULL))
        add(maker, DROP_CHECK, arena_printf(maker->arena, "CHECK (%s)", check->text), "",
            (DbAlteration){.kind = DB_CHECK, .check = check});
    maker->check = check;
    maker->first = maker->mutants->len;
    SqlLexer lexer = sql_lexer(maker->schema->dialect, check->text, strlen(check->text));
    const SqlExpr *expr = check->expr ? sql_parse_expr_at(&lexer, maker->arena, NULL) : NULL;
    if (expr)
        mutate_condition(maker, expr, true);
}

GPtrArray *schema_mutants(DbSchema *schema, Arena *arena)
{
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    Maker maker = {schema, .mutants = arena_list(arena), .ids = ids, .arena = arena};
    FOR_EACH(const DbTable, table, schema->tables) {
        if (table->bookkeeping)
            continue;
        maker.table = table;
        for (size_t i = 0; i < table->column_count; i++)
            mutate_column(&maker, &table->columns[i]);
        FOR_EACH(const DbKey, key, table->keys)
            mutate_key(&maker, key);
        FOR_EACH(const DbForeignKey, key, table->foreign_keys)
            mutate_reference(&maker, key);
        FOR_EACH(const DbCheck, check, table->checks)
            mutate_check(&maker, check);
    }
    return maker.mutants;
}
