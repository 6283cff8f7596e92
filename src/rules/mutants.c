#include "rules/mutator.h"

#include "sql/format.h"

static const MutationOperator operators[] = {
    {"distinct", "clause", "Removes DISTINCT, from a query or an aggregate", true},
    {"add-distinct", "clause", "Adds DISTINCT, to a query or an aggregate", false},
    {"join-type", "clause", "Turns an inner join into a left one, and an outer join into an inner one", true},
    {"quantifier", "clause", "Swaps ANY and ALL", true},
    {"group-key", "clause", "Drops a key of GROUP BY that is not selected", false},
    {"aggregate", "clause", "Swaps min and max, and sum and avg", true},
    {"union-all", "clause", "Swaps UNION and UNION ALL", true},
    {"set-operation", "clause", "Turns INTERSECT or EXCEPT into UNION, and UNION into EXCEPT", false},
    {"order", "clause", "Reverses a key of ORDER BY", true},
    {"order-key", "clause", "Drops a key of ORDER BY", false},
    {"limit", "clause", "Adds one to LIMIT or OFFSET", false},
    {"boundary", "operator", "Swaps < and <=, or > and >=, and leaves out an end of BETWEEN", true},
    {"negate", "operator", "Negates a comparison, BETWEEN, IN, LIKE, IS or EXISTS", true},
    {"relational", "operator", "Puts each other comparison in the place of one", false},
    {"and-or", "operator", "Swaps AND and OR", true},
    {"drop-condition", "operator", "Drops an operand of AND or OR, or a whole WHERE or HAVING", true},
    {"arithmetic", "operator", "Swaps + and -, and * and /, and turns % into *", true},
    {"like", "operator", "Lets LIKE match more at the start or the end, or only the pattern itself", false},
    {"null-passes", "null", "Makes a comparison true where its column is NULL", false},
    {"coalesce", "null", "Lets a NULL through COALESCE", true},
    {"count-nulls", "null", "Turns count(x) into count(*)", false},
    {"null-result", "null", "Selects 0 or an empty text in the place of NULL", false},
    {"column", "replacement", "Puts another column of the same table and type in the place of one", false},
    {"value", "replacement", "Adds one to a number or a letter to a text, in a constant or a parameter",
     false},
    {"drop-assignment", "write", "Leaves a column of SET as it was", true},
    {"skip-statement", "write", "Makes a write change no row", true},
    {"rollback", "write", "Turns COMMIT into ROLLBACK", true},
};

const MutationOperator *mutation_operators(size_t *count)
{
    *count = G_N_ELEMENTS(operators);
    return operators;
}

struct MutantSet {
    Subject subject;
    GPtrArray *mutants; /* FullMutant */
};

const char *mutator_text(const Mutator *mutator, SqlSpan span)
{
    return arena_strndup(&mutator->subject->arena, span.start, span.length);
}

const char *mutator_splice(const Mutator *mutator, SqlSpan whole, SqlSpan part, const char *text)
{
    const char *rest = part.start + part.length;
    return arena_printf(&mutator->subject->arena, "%.*s %s %.*s", (int)(part.start - whole.start),
                        whole.start, text, (int)(whole.start + whole.length - rest), rest);
}

const char *mutator_operand(const Mutator *mutator, const SqlExpr *expr)
{
    bool alone = expr->kind <= SQL_EXPR_STAR || expr->kind == SQL_EXPR_SUBQUERY ||
                 expr->kind == SQL_EXPR_ROW ||
                 (expr->kind == SQL_EXPR_CALL &&
                  (expr->keyword.start == expr->start || sql_is_call(expr, "interval")));
    return arena_printf(&mutator->subject->arena, alone ? "%.*s" : "(%.*s)", (int)expr->length, expr->start);
}

bool mutator_has_parameter(const Mutator *mutator, SqlSpan span)
{
    FOR_EACH(const SqlExpr, use, mutator->subject->resolved->parameters->uses)
        if (sql_span_contains(span, sql_expr_span(use)))
            return true;
    return false;
}

void mutator_add(Mutator *mutator, Change change)
{
    Subject *subject = mutator->subject;
    if (mutator->mutants->len >= MUTANTS_MOST)
        return;
    const MutationOperator *op = operators;
    while (!g_str_equal(op->name, change.op))
        op++;
    const char *shown = change.shown ? change.shown : change.text;
    FullMutant full = {
        {arena_printf(&subject->arena, "%s:%s:%d.%d.%d", subject->shape.key, op->name,
                      mutator->block ? mutator->block->number : 0, change.place, change.variant),
         op, subject_brief(subject, change.span), subject_brief(subject, (SqlSpan){shown, strlen(shown)})},
        change.span,
        change.text,
        NULL};
    g_ptr_array_add(mutator->mutants, arena_copy(&subject->arena, &full, sizeof full));
}

static void mutate_commit(Mutator *mutator, const char *text)
{
    SqlLexer lexer = sql_lexer(mutator->subject->dialect, text, strlen(text));
    SqlToken verb = sql_lex(&lexer);
    if (sql_token_in(verb, "commit end") && !sql_token_is(sql_lex(&lexer), "prepared")) {
        mutator_add(mutator, (Change){"rollback", 0, 0, {verb.start, verb.length}, "ROLLBACK", NULL});
        FullMutant *added = mutator->mutants->pdata[0];
        added->replacement = mutator_splice(mutator, (SqlSpan){text, strlen(text)}, added->span, "ROLLBACK");
    }
}

MutantSet *mutants_new(const DbSchema *schema, SqlDialect dialect, const char *text, GError **error)
{
    g_autoptr(MutantSet) set = g_new0(MutantSet, 1);
    Subject *subject = &set->subject;
    subject_init(subject, dialect, text);
    set->mutants = arena_list(&subject->arena);
    Mutator mutator = {.subject = subject, .mutants = set->mutants};
    if (subject->shape.kind == SHAPE_TRANSACTION)
        mutate_commit(&mutator, text);
    if (!shape_is_scored(&subject->shape))
        return g_steal_pointer(&set);
    if (!subject_parse(subject, schema, text, error))
        return NULL;
    mutate_statement(&mutator);
    return g_steal_pointer(&set);
}

void mutants_free(MutantSet *set)
{
    if (set)
        arena_clear(&set->subject.arena);
    g_free(set);
}

size_t mutants_count(const MutantSet *set)
{
    return set->mutants->len;
}

const SqlMutant *mutants_at(const MutantSet *set, size_t index)
{
    return set->mutants->pdata[index];
}

const SqlMutant *mutants_find(const MutantSet *set, const char *id)
{
    FOR_EACH(const SqlMutant, mutant, set->mutants)
        if (g_str_equal(mutant->id, id))
            return mutant;
    return NULL;
}

/* What the engine calls a result that has no alias. */
static const char *implied_name(Subject *subject, const SqlItem *item)
{
    const SqlExpr *expr = item->expr;
    if (subject->dialect != SQL_POSTGRES)
        return expr->kind == SQL_EXPR_COLUMN
                   ? expr->name
                   : arena_strndup(&subject->arena, item->span.start, item->span.length);
    if (expr->kind == SQL_EXPR_SUBQUERY && expr->select->queries->results.count) {
        const SqlItem *inner = expr->select->queries->results.items;
        return inner->alias ? inner->alias : implied_name(subject, inner);
    }
    if (expr->kind == SQL_EXPR_COLUMN || expr->kind == SQL_EXPR_CALL)
        return expr->name;
    if (expr->kind != SQL_EXPR_CAST && expr->kind != SQL_EXPR_COLLATE && expr->kind != SQL_EXPR_CASE)
        return expr->kind == SQL_EXPR_EXISTS ? "exists" : "?column?";
    const char *inner = implied_name(subject, &(SqlItem){.expr = expr->args[expr->arg_count - 1]});
    const SqlType *type = subject_field(subject, expr)->type;
    if (!g_str_equal(inner, "?column?"))
        return inner;
    return expr->kind == SQL_EXPR_CASE ? "case" : expr->kind == SQL_EXPR_CAST && type ? type->name : inner;
}

/* Adds the result of the list that holds `span`, if it has no alias. */
static void add_renamed(GPtrArray *renamed, const SqlItemList *results, SqlSpan span)
{
    for (size_t i = 0; i < results->count; i++)
        if (!results->items[i].alias && span.length && sql_span_contains(results->items[i].span, span))
            g_ptr_array_insert(renamed, 0, &results->items[i]);
}

const char *mutant_text(MutantSet *set, const SqlMutant *mutant)
{
    Subject *subject = &set->subject;
    const FullMutant *full = (const FullMutant *)mutant;
    if (!subject->statement)
        return full->replacement;
    g_autoptr(GPtrArray) renamed = g_ptr_array_new(); /* inner ones first */
    add_renamed(renamed, &subject->statement->returning, full->span);
    FOR_EACH(const Block, block, subject->blocks)
        if (block->select && block->query->results.count && !block->holder)
            add_renamed(renamed, &block->query->results, full->span);
    SqlSpan whole = subject->statement->span;
    g_autoptr(GString) out = g_string_new_len(whole.start, full->span.start - whole.start);
    g_string_append_printf(out, " %s ", full->replacement);
    const char *at = full->span.start + full->span.length;
    FOR_EACH(const SqlItem, item, renamed) {
        const char *end = MAX(at, item->span.start + item->span.length);
        g_string_append(g_string_append_len(out, at, end - at), " AS ");
        sql_append_name(out, subject->dialect, implied_name(subject, item));
        at = end;
    }
    g_string_append_len(out, at, MAX(whole.start + whole.length - at, 0));
    return arena_strdup(&subject->arena, out->str);
}

/* The query with numbered parameters, without its locks, and with a LIMIT that keeps its order in force. */
static const char *embeddable(Subject *subject, const char *text)
{
    const SqlStatement *statement = sql_parse_statement(subject->dialect, text, &subject->arena, NULL);
    if (!statement)
        return NULL;
    SqlRewrite *rewrite = sql_rewrite_new(subject->dialect, statement, &subject->arena);
    const SqlSelect *select = statement->select;
    if (select->order.count && !select->limit.span.length)
        sql_rewrite_replace(rewrite, select->limit.span, "LIMIT 9223372036854775807");
    if (select->locking.length)
        sql_rewrite_replace(rewrite, select->locking, "");
    return sql_rewrite_statement(rewrite);
}

static const char *write_difference(MutantSet *set, const SqlMutant *mutant)
{
    /* Values are compared as text, since some types have no equality and some collations ignore case. */
    static const char *const exact[][2] = {[SQL_SQLITE] = {"quote(", ")"},
                                           [SQL_POSTGRES] = {"CAST(", " AS text)"},
                                           [SQL_MARIADB] = {"CAST(", " AS BINARY)"},
                                           [SQL_MYSQL] = {"CAST(", " AS BINARY)"}};
    Subject *subject = &set->subject;
    if (!subject->shape.read_only || subject->shape.is_volatile || !subject->statement ||
        !subject->resolved->results->len)
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values =
        g_string_new(subject->statement->select->order.count ? "row_number() OVER ()" : "0");
    g_string_append(values, " AS place");
    FOR_EACH(const DbField, result, subject->resolved->results) {
        if (result->expr && result->expr->kind == SQL_EXPR_STAR)
            return NULL;
        g_string_append_printf(names, "%sc%u", result_at ? ", " : "", result_at);
        g_string_append_printf(values, ", %sc%u%s AS c%u", exact[subject->dialect][0], result_at,
                               exact[subject->dialect][1], result_at);
    }
    SqlSpan whole = subject->statement->span;
    const char *original = embeddable(subject, arena_strndup(&subject->arena, whole.start, whole.length));
    const char *mutated = embeddable(subject, mutant_text(set, mutant));
    if (!original || !mutated)
        return NULL;
    return arena_printf(
        &subject->arena,
        "WITH dbassay_original (%s) AS (%s), dbassay_mutant (%s) AS (%s) SELECT 1 FROM "
        "(SELECT 1 AS side, %s FROM dbassay_original UNION ALL SELECT -1, %s FROM dbassay_mutant) "
        "dbassay_both GROUP BY place, %s HAVING sum(side) <> 0",
        names->str, original, names->str, mutated, values->str, values->str, names->str);
}

static const char *difference_of(MutantSet *set, const SqlMutant *mutant)
{
    FullMutant *full = (FullMutant *)mutant;
    if (!full->difference)
        full->difference = write_difference(set, mutant);
    return full->difference;
}

DerivedSql mutant_difference(MutantSet *set, const SqlMutant *mutant)
{
    const char *text = difference_of(set, mutant);
    return text ? subject_derive(&set->subject, text, &set->subject.arena) : (DerivedSql){0};
}

DerivedSql mutants_differences(MutantSet *set, const guint *indexes, size_t count, Arena *arena)
{
    g_autoptr(GString) select = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        const char *text = difference_of(set, mutants_at(set, indexes[i]));
        if (!text)
            return (DerivedSql){0};
        g_string_append_printf(select, "%s CASE WHEN EXISTS (%s) THEN 1 END", i ? "," : "SELECT", text);
    }
    return subject_derive(&set->subject, select->str, arena);
}
