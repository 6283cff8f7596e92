/* Recognises the refusals that look the new row up in one other table. */
#include "sql/trigger/reader.h"

/* SELECT result FROM source WHERE column = NEW.x AND ... AND filter */
typedef struct {
    SqlTriggerLookup lookup;
    const SqlSource *source;
    const SqlExpr *result;
    const char *filter;
} Probe;

static void flatten(const SqlExpr *expr, GPtrArray *conjuncts)
{
    if (expr->kind != SQL_EXPR_AND) {
        g_ptr_array_add(conjuncts, (SqlExpr *)expr);
        return;
    }
    for (size_t i = 0; i < expr->arg_count; i++)
        flatten(expr->args[i], conjuncts);
}

/* What an expression holds, outside its subqueries. */
typedef struct {
    bool uses_new;
    size_t subquery_count;
    const SqlExpr *subquery;
} Contents;

static bool note_contents(const SqlExpr *expr, void *data)
{
    Contents *contents = data;
    contents->uses_new |= is_new_column(expr);
    if (expr->select) {
        contents->subquery_count++;
        contents->subquery = expr;
    }
    return !expr->select;
}

static Contents contents_of(const SqlExpr *expr)
{
    Contents contents = {0};
    sql_expr_walk(expr, note_contents, &contents);
    return contents;
}

static bool is_of_source_alone(const SqlExpr *expr)
{
    Contents contents = contents_of(expr);
    return !contents.uses_new && !contents.subquery;
}

/* In parentheses, and without the qualifiers that name the source. */
static const char *unqualified(Reader *reader, const Probe *probe, const SqlExpr *expr)
{
    g_autoptr(GString) out = g_string_new("(");
    const char *copied = expr->start,
               *own = probe->source->alias ? probe->source->alias : probe->source->name;
    SqlLexer lexer = reader_lexer(reader, sql_expr_span(expr));
    for (SqlToken token = sql_lex(&lexer); token.length; token = sql_lex(&lexer)) {
        if (sql_token_is_name(token) &&
            g_ascii_strcasecmp(sql_token_text(reader->dialect, token, &reader->scratch), own) == 0 &&
            sql_lex_if(&lexer, ".")) {
            g_string_append_len(out, copied, token.start - copied);
            copied = lexer.at;
        }
    }
    g_string_append_len(out, copied, lexer.end - copied);
    return arena_strdup(&reader->scratch, g_string_append_c(out, ')')->str);
}

static bool add_pair(Probe *probe, const SqlExpr *own, const SqlExpr *other)
{
    if (!is_new_column(own) || other->kind != SQL_EXPR_COLUMN || is_new_column(other))
        return false;
    g_ptr_array_add(probe->lookup.columns, (char *)own->name);
    g_ptr_array_add(probe->lookup.source_columns, (char *)other->name);
    return true;
}

static bool read_probe(Reader *reader, const SqlSelect *select, Probe *probe)
{
    const SqlQuery *query = select->queries;
    if (select->query_count > 1 || select->with.count || select->limit.offset || !query->results.count ||
        query->from.count != 1 || !query->from.sources->name || query->group.count || query->having.expr)
        return false;
    *probe =
        (Probe){.lookup = {query->from.sources->name, arena_list(reader->arena), arena_list(reader->arena)},
                .source = query->from.sources,
                .result = query->results.items->expr,
                .filter = ALWAYS};
    g_autoptr(GPtrArray) conjuncts = g_ptr_array_new();
    if (query->where.expr)
        flatten(query->where.expr, conjuncts);
    for (guint i = 0; i < conjuncts->len; i++) {
        const SqlExpr *test = conjuncts->pdata[i];
        if (test->kind == SQL_EXPR_COMPARE && test->op == SQL_OP_EQ &&
            (add_pair(probe, test->args[0], test->args[1]) || add_pair(probe, test->args[1], test->args[0])))
            continue;
        if (!is_of_source_alone(test))
            return false;
        probe->filter = condition_and(reader, probe->filter, unqualified(reader, probe, test));
    }
    return true;
}

static bool is_literal(const SqlExpr *expr, SqlValueKind kind, int64_t integer)
{
    return expr->kind == SQL_EXPR_LITERAL && expr->value.kind == kind && expr->value.integer == integer;
}

/* An aggregate gives a row where there is none. */
static bool is_simple(const SqlExpr *result)
{
    return result->kind == SQL_EXPR_COLUMN || result->kind == SQL_EXPR_LITERAL ||
           result->kind == SQL_EXPR_STAR;
}

static const SqlExpr *strip_nots(const SqlExpr *test, bool *negated)
{
    for (; test->kind == SQL_EXPR_NOT; test = test->args[0])
        *negated = !*negated;
    return test;
}

static bool compares_to_none(const SqlExpr *test, bool negated)
{
    static const struct {
        SqlOp op;
        int number;
        bool negated;
    } forms[] = {{SQL_OP_EQ, 0, false}, {SQL_OP_LE, 0, false}, {SQL_OP_LT, 1, false}, {SQL_OP_NE, 1, false},
                 {SQL_OP_NE, 0, true},  {SQL_OP_GT, 0, true},  {SQL_OP_GE, 1, true},  {SQL_OP_EQ, 1, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        if (test->op == forms[i].op && negated == forms[i].negated &&
            is_literal(test->args[1], SQL_INT, forms[i].number))
            return true;
    return false;
}

/* Whether `test` is true when its subquery finds no row. */
static bool says_missing(const SqlExpr *test, Probe *probe)
{
    bool negated = false;
    test = strip_nots(test, &negated);
    if (test->kind == SQL_EXPR_EXISTS)
        return negated && is_simple(probe->result);
    if (test->kind == SQL_EXPR_IN && test->select)
        return negated != test->negated && add_pair(probe, test->args[0], probe->result);
    if (test->arg_count != 2 || test->args[0]->kind != SQL_EXPR_SUBQUERY)
        return false;
    if (test->kind == SQL_EXPR_IS)
        return negated == test->negated && is_literal(test->args[1], SQL_NULL, 0) && is_simple(probe->result);
    return test->kind == SQL_EXPR_COMPARE && is_count(probe->result) && compares_to_none(test, negated);
}

static bool is_key(const Probe *probe, const SqlExpr *expr)
{
    return expr->kind == SQL_EXPR_COLUMN &&
           g_ptr_array_find_with_equal_func(probe->lookup.source_columns, expr->name, g_str_equal, NULL);
}

/* If `test` objects to something about the row that it finds, turns the filter into what it accepts. */
static bool read_objection(Reader *reader, const SqlExpr *test, const SqlExpr *subquery, Probe *probe)
{
    const char *objection = probe->filter;
    if (test->kind != SQL_EXPR_EXISTS) {
        if (subquery->kind != SQL_EXPR_SUBQUERY || contents_of(test).uses_new ||
            probe->result->kind == SQL_EXPR_CALL || probe->result->kind == SQL_EXPR_STAR ||
            is_key(probe, probe->result) || !is_of_source_alone(probe->result) ||
            (!condition_is(objection, ALWAYS) && test != subquery))
            return false;
        const char *before = reader_text(reader, span_between(test->start, subquery->start));
        const char *after =
            reader_text(reader, span_between(subquery->start + subquery->length, test->start + test->length));
        objection = condition_and(reader, objection,
                                  arena_printf(&reader->scratch, "%s%s%s", before,
                                               unqualified(reader, probe, probe->result), after));
    }
    probe->filter = arena_printf(&reader->scratch, "(%s) IS NOT TRUE", objection);
    return !condition_is(objection, ALWAYS) && !condition_is(objection, NEVER) &&
           (test->kind == SQL_EXPR_EXISTS || probe->result->kind != SQL_EXPR_LITERAL);
}

/* NEW.x IS NOT NULL for a column of the lookup, which a foreign key takes for granted too. */
static bool is_null_guard(const SqlExpr *test, const SqlTriggerLookup *lookup)
{
    bool negated = false;
    test = strip_nots(test, &negated);
    return test->kind == SQL_EXPR_IS && negated != test->negated && is_literal(test->args[1], SQL_NULL, 0) &&
           is_new_column(test->args[0]) &&
           g_ptr_array_find_with_equal_func(lookup->columns, test->args[0]->name, g_str_equal, NULL);
}

static bool read_conjunct(Reader *reader, const GPtrArray *conjuncts, const SqlExpr *test)
{
    Contents contents = contents_of(test);
    Probe probe;
    if (contents.subquery_count != 1 || !read_probe(reader, contents.subquery->select, &probe))
        return false;
    bool needed = says_missing(test, &probe);
    if (!probe.lookup.columns->len || (!needed && !read_objection(reader, test, contents.subquery, &probe)))
        return false;
    SqlTriggerLookup *lookup = arena_copy(reader->arena, &probe.lookup, sizeof probe.lookup);
    lookup->filter = condition_is(probe.filter, ALWAYS) ? NULL : arena_strdup(reader->arena, probe.filter);
    for (guint i = 0; i < conjuncts->len; i++)
        lookup->conditional |= conjuncts->pdata[i] != test && !is_null_guard(conjuncts->pdata[i], lookup);
    g_ptr_array_add(needed && !lookup->conditional ? reader->facts.lookups : reader->facts.remedies, lookup);
    return true;
}

void lookups_read(Reader *reader, const SqlExpr *refusal)
{
    if (refusal->kind == SQL_EXPR_OR) {
        for (size_t i = 0; i < refusal->arg_count; i++)
            lookups_read(reader, refusal->args[i]);
        return;
    }
    g_autoptr(GPtrArray) conjuncts = g_ptr_array_new();
    flatten(refusal, conjuncts);
    for (guint i = conjuncts->len; i > 0; i--)
        if (read_conjunct(reader, conjuncts, conjuncts->pdata[i - 1]))
            return;
}
