/* The rules of each block as a whole, and of its groups. */
#include "rules/derive.h"

#include "db/names.h"
#include "rules/proof.h"

/* Bounds the work, and the length of a probe, for conditions with very many terms. */
enum { MOST_TERMS = 10000 };

static const struct {
    const char *kind;
    int weight;
} weights[] = {
    {"row", 100},
    {"true", 80},
    {"false", 80},
    {"no-partner", 70},
    {"partner", 70},
    {"arm", 65},
    {"group-of-many", 60},
    {"subquery-null", 60},
    {"null", 50},
    {"no-row", 50},
    {"duplicates", 40},
    {"aggregate-null", 40},
    {"boundary", 35},
    {"group-of-one", 30},
    {"aggregate-values", 30},
    {"aggregate-duplicates", 25},
    {"near-boundary", 15},
};

bool derive_is_full(const Deriver *deriver)
{
    return deriver->rules->len >= RULES_MOST || deriver->size > MOST_TERMS;
}

void derive_add(Deriver *deriver, Situation situation, Origin origin, const char *kind, int variant,
                const char *format, ...)
{
    Subject *subject = deriver->subject;
    Arena *arena = &subject->arena;
    if (derive_is_full(deriver))
        return;
    uint64_t hash = situation_hash(&situation, &deriver->size);
    if (!g_hash_table_add(deriver->hashes, arena_copy(arena, &hash, sizeof hash)) ||
        proof_impossible(subject, &situation))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *rest = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FullRule rule = {{arena_printf(arena, "sql:%s:%d.%d.%s.%d", subject->shape.key, situation.block->number,
                                   origin.place, kind, variant),
                      kind, 1},
                     situation,
                     arena_printf(arena, "no test has %s %s", origin.noun, rest)};
    for (size_t i = 0; i < G_N_ELEMENTS(weights); i++)
        if (g_str_equal(weights[i].kind, kind))
            rule.rule.weight = weights[i].weight;
    g_ptr_array_add(deriver->rules, arena_copy(arena, &rule, sizeof rule));
}

const char *derive_noun(Deriver *deriver, const DbSource *source)
{
    Arena *arena = &deriver->subject->arena;
    if (!source || !source->syntax->name || source->common)
        return source && source->name ? arena_printf(arena, "a row of %s", source->name) : "a row";
    Words words = words_of_name(db_class_name(&(DbTable){.name = source->syntax->name}, arena), arena);
    if (!words.count)
        return "a row";
    bool vowel =
        strchr("aeio", *words.at[0]) || (*words.at[0] == 'u' && !g_str_has_prefix(words.at[0], "us") &&
                                         !g_str_has_prefix(words.at[0], "uni"));
    const char *noun = vowel ? "an" : "a";
    for (size_t i = 0; i < words.count; i++)
        noun = arena_printf(arena, "%s %s", noun, words.at[i]);
    return noun;
}

Origin derive_origin(Deriver *deriver, const Situation *situation, const DbSource *source)
{
    const GPtrArray *sources = situation->block->sources;
    if (!source && sources->len == 1)
        source = sources->pdata[0];
    return (Origin){++deriver->places, situation->on_groups ? "a group" : derive_noun(deriver, source)};
}

static const char *list_text(Subject *subject, const Block *block, const SqlItemList *list)
{
    const char *text = "";
    for (size_t i = 0; i < list->count; i++) {
        const SqlExpr *key = block_group_key(subject, block, list->items[i].expr);
        if (!expr_is_value(key))
            text = arena_printf(&subject->arena, "%s%s%s", text, *text ? ", " : "",
                                sql_rewrite_text(subject->rewrite, sql_expr_span(key)));
    }
    return text;
}

Situation derive_all_rows(Deriver *deriver, const Block *block)
{
    Subject *subject = deriver->subject;
    Situation all = {.block = block,
                     .from = block_from_text(subject, block),
                     .group = list_text(subject, block, &block->query->group)};
    if (block_is_correlated(subject, block)) {
        all.outer = g_hash_table_lookup(deriver->contexts, block->holder);
        if (!all.outer) {
            Situation outer = derive_all_rows(deriver, block->outer);
            all.outer = arena_copy(&subject->arena, &outer, sizeof outer);
        }
    }
    return all;
}

static void derive_groups(Deriver *deriver, Situation rows)
{
    Subject *subject = deriver->subject;
    const Block *block = rows.block;
    const SqlItemList *keys = &block->query->group;
    Situation groups = rows;
    groups.on_groups = true;
    Origin origin = derive_origin(deriver, &groups, NULL);
    if (!*rows.group)
        return;
    const char *by = subject_brief(subject, keys->span);
    if (!proof_unique(subject, block, true, NULL, 0)) {
        derive_add(deriver, situation_with_text(subject, groups, "count(*) = 1", SQL_TRUE, NULL), origin,
                   "group-of-one", 0, "of one row in %s", by);
        derive_add(deriver, situation_with_text(subject, groups, "count(*) > 1", SQL_TRUE, NULL), origin,
                   "group-of-many", 0, "of several rows in %s", by);
    }
    for (size_t i = 0; i < keys->count; i++) {
        const SqlExpr *key = block_group_key(subject, block, keys->items[i].expr);
        if (key->kind == SQL_EXPR_COLUMN)
            derive_null(deriver, rows, origin.place, (int)i, key);
    }
}

static void derive_distinct(Deriver *deriver, Situation rows)
{
    Subject *subject = deriver->subject;
    const SqlQuery *query = rows.block->query;
    Origin origin = derive_origin(deriver, &rows, NULL);
    if (!query->distinct.length || query->distinct_on.count || rows.block->aggregated)
        return;
    for (size_t i = 0; i < query->results.count; i++)
        if (query->results.items[i].expr->kind == SQL_EXPR_STAR ||
            expr_has_window(query->results.items[i].expr))
            return;
    rows.group = list_text(subject, rows.block, &query->results);
    rows.on_groups = true;
    origin.noun = "two rows";
    if (!proof_unique(subject, rows.block, false, query->results.items, query->results.count))
        derive_add(deriver, situation_with_text(subject, rows, "count(*) > 1", SQL_TRUE, NULL), origin,
                   "duplicates", 0, "with the same %s for DISTINCT to merge",
                   subject_brief(subject, query->results.span));
}

/* NOT IN and ALL are never true once their subquery holds a NULL. */
static void derive_subquery_null(Deriver *deriver, Situation rows)
{
    Subject *subject = deriver->subject;
    const Block *block = rows.block;
    const SqlExpr *holder = block->holder;
    Origin origin = derive_origin(deriver, &rows, NULL);
    if (!holder || holder->select != block->select || !holder->arg_count || block->query->results.count != 1)
        return;
    const SqlExpr *result = block->query->results.items[0].expr;
    if (result->kind != SQL_EXPR_COLUMN || !subject_field(subject, result)->nullable)
        return;
    derive_add(deriver, situation_is_null(subject, rows, result), origin, "subquery-null", 0,
               "whose %s puts a NULL into the subquery of %s", result->name,
               subject_brief(subject, sql_expr_span(holder->args[0])));
}

static void derive_block(Deriver *deriver, const Block *block)
{
    Subject *subject = deriver->subject;
    const SqlQuery *query = block->query;
    deriver->places = 0;
    Situation all = derive_all_rows(deriver, block);
    Situation rows = situation_with(subject, all, query->where.expr, SQL_TRUE), groups = rows;
    groups.on_groups = block->aggregated;
    Situation kept = situation_with(subject, groups, query->having.expr, SQL_TRUE);
    Origin origin = derive_origin(deriver, query->having.expr ? &kept : &rows, NULL);
    const char *reader = !block->select                                ? "statement changes"
                         : block->select == subject->statement->select ? "query selects"
                                                                       : "subquery selects";
    if (block->sources->len)
        derive_add(deriver, kept, origin, "row", 0, "that the %s", reader);
    derive_subquery_null(deriver, rows);
    derive_joins(deriver, all);
    derive_condition(deriver, all, query->where.expr);
    derive_groups(deriver, rows);
    derive_distinct(deriver, rows);
    derive_condition(deriver, groups, query->having.expr);
    for (size_t i = 0; i < query->results.count; i++) {
        const SqlExpr *result = query->results.items[i].expr;
        derive_value(deriver, expr_has_aggregate(result) ? groups : rows, result);
    }
}

typedef struct {
    Subject *subject;
    const Block *block;
    bool in_having;
} Spelling;

/* A rule has a select list of its own, so it cannot use the statement's aliases. */
static bool spell_out_alias(const SqlExpr *expr, void *data)
{
    const Spelling *spelling = data;
    Subject *subject = spelling->subject;
    const SqlExpr *meant = expr;
    if (spelling->in_having)
        meant = block_having_name(subject, spelling->block, expr);
    else if (expr->kind == SQL_EXPR_COLUMN && !((DbSource *)spelling->block->sources->pdata[0])->opaque)
        meant = block_group_key(subject, spelling->block, expr);
    if (meant != expr)
        sql_rewrite_replace(subject->rewrite, sql_expr_span(expr),
                            sql_rewrite_operand(subject->rewrite, meant));
    for (size_t i = 0; expr->select && i < expr->arg_count; i++)
        sql_expr_walk(expr->args[i], spell_out_alias, data);
    return !expr->select && !db_is_aggregate(expr);
}

GPtrArray *derive_rules(Subject *subject)
{
    g_autoptr(GHashTable) hashes = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GHashTable) contexts = g_hash_table_new(NULL, NULL);
    Deriver deriver = {subject, arena_list(&subject->arena), hashes, contexts, 0, 0};
    if (subject->nests_write || subject->shape.is_volatile)
        return deriver.rules;
    for (guint i = subject->blocks->len; i-- > 0;) {
        const Block *block = subject->blocks->pdata[i];
        if (block->select && block->select->locking.length)
            sql_rewrite_replace(subject->rewrite, block->select->locking, "");
        if (subject->dialect == SQL_SQLITE && block->sources->len)
            sql_expr_walk(block->query->where.expr, spell_out_alias, &(Spelling){subject, block, false});
        sql_expr_walk(block->query->having.expr, spell_out_alias, &(Spelling){subject, block, true});
    }
    FOR_EACH(const Block, block, subject->blocks)
        if (!derive_is_full(&deriver))
            derive_block(&deriver, block);
    return deriver.rules;
}
