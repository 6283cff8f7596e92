/* Terms as SQL. */
#include "explore/question_parts.h"

#include <math.h>

static bool is_leaf(const Term *term, uint64_t *hash)
{
    Stretch stretch;
    if ((term->op != TRACE_INPUT && term->op != TRACE_SLICE && term->op != TRACE_NUMBER) ||
        !term_stretch(term, &stretch))
        return false;
    *hash = stretch_hash(stretch);
    return true;
}

static Unknown *find_unknown(const GPtrArray *unknowns, uint64_t hash)
{
    FOR_EACH(Unknown, unknown, unknowns)
        if (unknown->hash == hash)
            return unknown;
    return NULL;
}

bool reads_only_unknowns(const Builder *builder, const Term *term)
{
    uint64_t hash;
    if (!term || !term->inputs)
        return true;
    if (is_leaf(term, &hash))
        return find_unknown(builder->question.unknowns, hash);
    return term->a && reads_only_unknowns(builder, term->a) && reads_only_unknowns(builder, term->b) &&
           reads_only_unknowns(builder, term->c);
}

/* Whether SQL can solve it for its one input. */
static bool is_invertible(const Term *term)
{
    uint64_t hash;
    bool is_linear = term->op == TRACE_ADD || term->op == TRACE_SUBTRACT ||
                     (term->op == TRACE_MULTIPLY && term->width != TRACE_REAL);
    bool keeps_value = term->op == TRACE_ESCAPED || term->op == TRACE_UPPER || term->op == TRACE_LOWER ||
                       ((term->op == TRACE_CAST || term->op == TRACE_UNSIGNED_CAST) &&
                        (term->a->width != TRACE_REAL || term->width == TRACE_REAL));
    if (is_linear && (!term->a->inputs || !term->b->inputs))
        return is_invertible(term->a->inputs ? term->a : term->b);
    return keeps_value ? is_invertible(term->a) : is_leaf(term, &hash);
}

static const char *write_value(Builder *builder, const Term *term)
{
    SqlValue value = term_value(term, builder->arena);
    if (value.kind == SQL_REAL && !isfinite(value.real))
        value.real = value.real < 0 ? -1e300 : 1e300;
    return ask_literal(builder->aux, &value);
}

static Unknown *unknown_for(Builder *builder, const Term *term, uint64_t hash)
{
    Unknown *unknown = find_unknown(builder->question.unknowns, hash);
    if (unknown)
        return unknown;
    const Unknown *fixed = find_unknown(builder->spec->fixed, hash);
    unknown = arena_new(builder->arena, Unknown, 1);
    *unknown = (Unknown){term, hash, .value = fixed ? fixed->value : term_value(term, builder->arena),
                         .is_fixed = fixed || builder->spec->keeps_others};
    g_ptr_array_add(builder->question.unknowns, unknown);
    unknown->text = unknown->is_fixed ? ask_literal(builder->aux, &unknown->value)
                                      : PRINT("$%u", builder->question.unknowns->len);
    builder->free_inputs |= unknown->is_fixed ? 0 : term->inputs;
    return unknown;
}

/* NULL if the term is to be written from its parts. */
static const char *write_whole(Builder *builder, const Term *term)
{
    uint64_t hash = term->hash;
    if (term->from_rows)
        return NULL;
    if (!term->inputs || builder->phase == PHASE_SUPPOSING)
        return write_value(builder, term);
    if (!is_leaf(term, &hash)) {
        if (is_invertible(term))
            return NULL;
        if (builder->phase == PHASE_LEAVES)
            return write_value(builder, term);
        if (!find_unknown(builder->question.unknowns, hash) && reads_only_unknowns(builder, term))
            return NULL;
    }
    const Unknown *unknown = unknown_for(builder, term, hash);
    for (const Scope *scope = builder->scope; scope && !unknown->is_fixed; scope = scope->outer)
        if (scope->view)
            scope->view->has_open_totals = true;
    bool is_number = unknown->term->width != TRACE_TEXT || (unknown->field && unknown->field->type &&
                                                            unknown->field->type->kind == SQL_TYPE_INTEGER);
    return term->width != TRACE_TEXT && !is_number ? PRINT("CAST(%s AS NUMERIC)", unknown->text)
                                                   : unknown->text;
}

static const char *write_text(Builder *builder, const Term *term);

/* A cell or an unknown may have any type. */
static const char *write_as_text(Builder *builder, const Term *term)
{
    return term_varies(term) ? PRINT("CAST(%s AS TEXT)", write_text(builder, term))
                             : write_text(builder, term);
}

static const char *write_text(Builder *builder, const Term *term)
{
    const char *whole = write_whole(builder, term);
    switch (whole ? TRACE_CONSTANT : term->op) {
    case TRACE_CELL:
        return write_fact(builder, term);
    case TRACE_ESCAPED:
        return write_text(builder, term->a);
    case TRACE_WRITTEN:
        return PRINT("CAST(%s AS TEXT)", write_number(builder, term->a));
    case TRACE_UPPER:
    case TRACE_LOWER:
        return PRINT("%s(%s)", term->op == TRACE_UPPER ? "upper" : "lower", write_as_text(builder, term->a));
    case TRACE_JOIN:
        return PRINT("(%s || %s)", write_as_text(builder, term->a), write_as_text(builder, term->b));
    case TRACE_SLICE:
        return term->y == TRACE_TO_END
                   ? PRINT("substr(%s, %u)", write_as_text(builder, term->a), term->x + 1)
                   : PRINT("substr(%s, %u, %u)", write_as_text(builder, term->a), term->x + 1, term->y);
    case TRACE_CHOICE:
        return PRINT("CASE WHEN %s THEN %s ELSE %s END", write_condition(builder, term->a, true),
                     write_text(builder, term->b), write_text(builder, term->c));
    default:
        return whole ? whole : write_value(builder, term);
    }
}

static const char *write_cell_number(Builder *builder, const Term *cell)
{
    const Statement *statement = query_statement(builder->aux, cell->query);
    const GPtrArray *results = statement ? statement->rows->resolved->results : NULL;
    const DbField *field = results && cell->y < results->len ? results->pdata[cell->y] : NULL;
    SqlTypeKind kind = field && field->type ? field->type->kind : SQL_TYPE_ANY;
    const char *text = write_fact(builder, cell);
    if (kind == SQL_TYPE_TEXT || kind == SQL_TYPE_BOOLEAN)
        text = PRINT("CAST(%s AS %s)", text, kind == SQL_TYPE_TEXT ? "NUMERIC" : "INTEGER");
    return !field || field->nullable ? PRINT("coalesce(%s, 0)", text) : text;
}

static const char *write_arithmetic(Builder *builder, const Term *term)
{
    static const char *const symbols[] = {[TRACE_ADD] = "+",
                                          [TRACE_SUBTRACT] = "-",
                                          [TRACE_MULTIPLY] = "*",
                                          [TRACE_DIVIDE] = "/",
                                          [TRACE_UNSIGNED_DIVIDE] = "/",
                                          [TRACE_REMAINDER] = "%",
                                          [TRACE_UNSIGNED_REMAINDER] = "%",
                                          [TRACE_AND] = "&",
                                          [TRACE_OR] = "|",
                                          [TRACE_SHIFT_LEFT] = "<<",
                                          [TRACE_SHIFT_RIGHT] = ">>",
                                          [TRACE_UNSIGNED_SHIFT_RIGHT] = ">>"};
    const char *a = write_number(builder, term->a), *b = write_number(builder, term->b);
    if (term->op == TRACE_XOR)
        return PRINT("((%s | %s) - (%s & %s))", a, b, a, b);
    bool divides = term->op >= TRACE_DIVIDE && term->op <= TRACE_UNSIGNED_REMAINDER;
    return PRINT("(%s%s %s %s)", a, divides && term->width == TRACE_REAL ? " * 1.0" : "", symbols[term->op],
                 divides && term_varies(term->b) ? PRINT("nullif(%s, 0)", b) : b);
}

static const char *write_ordered(Builder *builder, const Term *order, const Term *side)
{
    if (order->x == TRACE_TO_END || (!term_varies(side) && strlen(side->text) <= order->x))
        return write_text(builder, side);
    return PRINT("substr(%s, 1, %u)", write_as_text(builder, side), order->x);
}

static const char *write_character(Builder *builder, const Term *term)
{
    return PRINT("substr(%s, %u, 1)", write_as_text(builder, term->a), term->x + 1);
}

const char *write_number(Builder *builder, const Term *term)
{
    if (term->width == 1)
        return PRINT("CASE WHEN %s THEN 1 ELSE 0 END", write_condition(builder, term, true));
    const char *whole = write_whole(builder, term);
    switch (whole ? TRACE_CONSTANT : term->op) {
    case TRACE_CELL:
        return write_cell_number(builder, term);
    case TRACE_ROWS:
        return write_fact(builder, term);
    case TRACE_ACCUMULATE:
        return write_total(builder, term);
    case TRACE_NUMBER:
        return term->a->op == TRACE_CELL ? write_cell_number(builder, term->a)
                                         : PRINT("CAST(%s AS NUMERIC)", write_text(builder, term->a));
    case TRACE_CAST:
    case TRACE_UNSIGNED_CAST:
        return PRINT(term->a->width == TRACE_REAL && term->width != TRACE_REAL ? "CAST(%s AS BIGINT)" : "%s",
                     write_number(builder, term->a));
    case TRACE_CHOICE:
        return PRINT("CASE WHEN %s THEN %s ELSE %s END", write_condition(builder, term->a, true),
                     write_number(builder, term->b), write_number(builder, term->c));
    case TRACE_LENGTH:
        return PRINT("length(%s)", write_as_text(builder, term->a));
    case TRACE_CHARACTER: /* only a digit's code is of use in arithmetic */
        return PRINT("(CAST(%s AS INTEGER) + %d)", write_character(builder, term), '0');
    case TRACE_ORDER: {
        const char *a = write_ordered(builder, term, term->a), *b = write_ordered(builder, term, term->b);
        return PRINT("CASE WHEN %s = %s THEN 0 WHEN %s < %s THEN -1 ELSE 1 END", a, b, a, b);
    }
    default:
        return whole                                          ? whole
               : term->op >= TRACE_ADD && term->op < TRACE_EQ ? write_arithmetic(builder, term)
                                                              : write_value(builder, term);
    }
}

static const Term *uncast(const Term *term)
{
    return term->op == TRACE_CAST || term->op == TRACE_UNSIGNED_CAST ? uncast(term->a) : term;
}

static const char *write_comparison(Builder *builder, const Term *term, bool holds)
{
    static const char *const symbols[] = {"=", "<>", "<", ">=", ">", "<=", "<", ">=", ">", "<="};
    const char *symbol = symbols[(term->op - TRACE_EQ) ^ !holds];
    const Term *a = uncast(term->a), *b = uncast(term->b);
    if (a->op == TRACE_ORDER && !term_varies(b) && b->value == 0)
        return PRINT("%s %s %s", write_ordered(builder, a, a->a), symbol, write_ordered(builder, a, a->b));
    if (a->op == TRACE_CHARACTER && b->op == TRACE_CHARACTER)
        return PRINT("%s %s %s", write_character(builder, a), symbol, write_character(builder, b));
    if (a->op == TRACE_CHARACTER && !term_varies(b) && b->width <= 64 && b->value >= 0 && b->value <= '~')
        return PRINT("%s %s %s", write_character(builder, a), symbol,
                     write_value(builder, term_of_text(PRINT("%c", (char)b->value), builder->arena)));
    return PRINT("%s %s %s", write_number(builder, term->a), symbol, write_number(builder, term->b));
}

const char *write_condition(Builder *builder, const Term *term, bool holds)
{
    if (trace_is_comparison(term->op))
        return write_comparison(builder, term, holds);
    switch (term->op) {
    case TRACE_NOT:
        return write_condition(builder, term->a, !holds);
    case TRACE_AND:
    case TRACE_OR:
        return PRINT("(%s %s %s)", write_condition(builder, term->a, holds),
                     (term->op == TRACE_AND) == holds ? "AND" : "OR",
                     write_condition(builder, term->b, holds));
    case TRACE_XOR:
        return PRINT("%s %s %s", write_number(builder, term->a), holds ? "<>" : "=",
                     write_number(builder, term->b));
    case TRACE_HAS_ROW:
        return PRINT(holds ? "%s" : "NOT %s", write_fact(builder, term));
    case TRACE_IS_NULL:
        return PRINT("%s IS %sNULL", write_fact(builder, term), holds ? "" : "NOT ");
    case TRACE_CONTAINS: {
        const char *text = write_as_text(builder, term->a);
        return PRINT("replace(%s, %s, '') %s %s", text, write_as_text(builder, term->b), holds ? "<>" : "=",
                     text);
    }
    default:
        return (term->value != 0) == holds ? "1 = 1" : "1 = 0";
    }
}

const char *write_hole(Builder *builder, const Statement *statement, size_t index)
{
    const Term *term = statement->holes->pdata[index];
    const DbField *field = &statement->resolved->parameter_fields[index];
    if (term->op == TRACE_WRITTEN && !(field->type && field->type->kind == SQL_TYPE_TEXT))
        term = term->a;
    const char *text = term->width == TRACE_TEXT ? write_text(builder, term) : write_number(builder, term);
    FOR_EACH(Unknown, unknown, builder->question.unknowns)
        if (!unknown->field && field->column && strstr(text, unknown->text) &&
            unknown->term->inputs & term->inputs)
            unknown->field = field;
    return write_operand(builder, text);
}

const char *write_operand(Builder *builder, const char *text)
{
    SqlLexer lexer = sql_lexer(builder->aux->schema->dialect, text, strlen(text));
    int depth = 0, outside = 0;
    for (SqlToken token; (token = sql_lex(&lexer)).kind != SQL_TOKEN_END;) {
        outside += depth == 0 ? (sql_token_is(token, ".") ? -1 : 1) : 0;
        depth += sql_token_is(token, "(") - sql_token_is(token, ")");
    }
    return outside == 1 ? text : PRINT("(%s)", text);
}
