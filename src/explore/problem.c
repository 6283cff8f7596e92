#include "explore/problem.h"

#include <math.h>
#include <string.h>

enum { LONGEST_TEXT = 600, MORE_TEXTS = 12 };

typedef Z3_ast (*Binary)(Z3_context, Z3_ast, Z3_ast);

#define FOLD(name, function)                                                                                 \
    static Z3_ast name(Z3_context z, Z3_ast a, Z3_ast b)                                                     \
    {                                                                                                        \
        return function(z, 2, (Z3_ast[]){a, b});                                                             \
    }
FOLD(plus, Z3_mk_add)
FOLD(minus, Z3_mk_sub)
FOLD(times, Z3_mk_mul)
FOLD(both, Z3_mk_and)
FOLD(either, Z3_mk_or)
FOLD(differ, Z3_mk_distinct)

static const struct {
    Binary exact, unbounded, logical;
} operations[TRACE_NOT_ABOVE + 1] = {
    [TRACE_ADD] = {Z3_mk_bvadd, plus},
    [TRACE_SUBTRACT] = {Z3_mk_bvsub, minus},
    [TRACE_MULTIPLY] = {Z3_mk_bvmul, times},
    [TRACE_DIVIDE] = {Z3_mk_bvsdiv, Z3_mk_div},
    [TRACE_UNSIGNED_DIVIDE] = {Z3_mk_bvudiv, Z3_mk_div},
    [TRACE_REMAINDER] = {Z3_mk_bvsrem, Z3_mk_rem},
    [TRACE_UNSIGNED_REMAINDER] = {Z3_mk_bvurem, Z3_mk_rem},
    [TRACE_AND] = {Z3_mk_bvand, NULL, both},
    [TRACE_OR] = {Z3_mk_bvor, NULL, either},
    [TRACE_XOR] = {Z3_mk_bvxor, NULL, differ},
    [TRACE_SHIFT_LEFT] = {Z3_mk_bvshl},
    [TRACE_SHIFT_RIGHT] = {Z3_mk_bvashr},
    [TRACE_UNSIGNED_SHIFT_RIGHT] = {Z3_mk_bvlshr},
    [TRACE_EQ] = {Z3_mk_eq, Z3_mk_eq, Z3_mk_eq},
    [TRACE_NE] = {differ, differ, differ},
    [TRACE_LT] = {Z3_mk_bvslt, Z3_mk_lt},
    [TRACE_GE] = {Z3_mk_bvsge, Z3_mk_ge},
    [TRACE_GT] = {Z3_mk_bvsgt, Z3_mk_gt},
    [TRACE_LE] = {Z3_mk_bvsle, Z3_mk_le},
    [TRACE_BELOW] = {Z3_mk_bvult, Z3_mk_lt},
    [TRACE_NOT_BELOW] = {Z3_mk_bvuge, Z3_mk_ge},
    [TRACE_ABOVE] = {Z3_mk_bvugt, Z3_mk_gt},
    [TRACE_NOT_ABOVE] = {Z3_mk_bvule, Z3_mk_le},
};

static Binary operation(const Problem *problem, TraceOp op, unsigned width)
{
    return width == 1          ? operations[op].logical
           : problem->is_exact ? operations[op].exact
                               : operations[op].unbounded;
}

static Z3_sort sort_of(const Problem *problem, unsigned width)
{
    return width == TRACE_REAL ? Z3_mk_real_sort(problem->z)
           : problem->is_exact ? Z3_mk_bv_sort(problem->z, width)
                               : Z3_mk_int_sort(problem->z);
}

static Z3_ast real_number(const Problem *problem, double real)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE * 2];
    g_ascii_formatd(text, sizeof text, "%.12f", isnan(real) ? 0 : CLAMP(real, -1e40, 1e40));
    return Z3_mk_numeral(problem->z, text, sort_of(problem, TRACE_REAL));
}

Z3_ast problem_constant(const Problem *problem, unsigned width, int64_t bits)
{
    if (width == TRACE_REAL)
        return real_number(problem, (Term){.value = bits}.real);
    return width == 1 ? (bits ? Z3_mk_true : Z3_mk_false)(problem->z)
                      : Z3_mk_int64(problem->z, bits, sort_of(problem, width));
}

static Z3_ast compare(const Problem *problem, Z3_ast a, TraceOp op, unsigned width, int64_t b)
{
    return operation(problem, op, width)(problem->z, a, problem_constant(problem, width, b));
}

static Z3_ast between(const Problem *problem, Z3_ast a, unsigned width, int64_t low, int64_t high)
{
    return both(problem->z, compare(problem, a, TRACE_GE, width, low),
                compare(problem, a, TRACE_LE, width, high));
}

static Z3_ast resize(const Problem *problem, Z3_ast a, unsigned from, unsigned to, bool is_signed)
{
    Z3_context z = problem->z;
    if (from == 1)
        return Z3_mk_ite(z, a, to == TRACE_REAL ? real_number(problem, 1) : problem_constant(problem, to, 1),
                         problem_constant(problem, to, 0));
    if (to == 1)
        return compare(problem, a, TRACE_NE, from, 0);
    if (from != to && (from == TRACE_REAL || to == TRACE_REAL))
        return (to == TRACE_REAL ? Z3_mk_int2real : Z3_mk_real2int)(z, a);
    return !problem->is_exact || from == to ? a
           : to < from                      ? Z3_mk_extract(z, to - 1, 0, a)
                                            : (is_signed ? Z3_mk_sign_ext : Z3_mk_zero_ext)(z, to - from, a);
}

static Z3_ast byte_at(const Problem *problem, Text text, size_t index)
{
    return index < text.room ? text.bytes[index] : problem_constant(problem, 8, 0);
}

static Variable *variable_of(Problem *problem, const Term *term, bool *is_new)
{
    Variable found = {.term = term, .guess = term->value};
    uint64_t hash =
        term_stretch(term, &found.stretch) ? random_at(stretch_hash(found.stretch), term->width) : term->hash;
    Variable *variable = g_hash_table_lookup(problem->by_hash, GSIZE_TO_POINTER(hash));
    *is_new = !variable;
    if (!variable) {
        variable = arena_copy(problem->arena, &found, sizeof found);
        g_hash_table_insert(problem->by_hash, GSIZE_TO_POINTER(hash), variable);
        g_ptr_array_add(problem->variables, variable);
    }
    return variable;
}

static void wish_near(Problem *problem, Z3_ast number, const Term *term)
{
    static const int64_t distances[] = {0, 1, 20, 1000, 1000000};
    int64_t most = term->width >= 64 ? INT64_MAX / 2 : (INT64_C(1) << (term->width - 1)) - 1;
    int64_t now = CLAMP(term->value, -most, most);
    for (size_t i = 0; i < G_N_ELEMENTS(distances); i++) {
        double distance = (double)distances[i];
        g_ptr_array_add(problem->wishes,
                        term->width == TRACE_REAL
                            ? both(problem->z,
                                   Z3_mk_ge(problem->z, number, real_number(problem, term->real - distance)),
                                   Z3_mk_le(problem->z, number, real_number(problem, term->real + distance)))
                            : between(problem, number, term->width, MAX(now - distances[i], -most),
                                      MIN(now + distances[i], most)));
    }
    g_ptr_array_add(problem->wishes, compare(problem, number, TRACE_GE, term->width, 0));
}

static Z3_ast number_variable(Problem *problem, const Term *term)
{
    bool is_new;
    Variable *variable = variable_of(problem, term, &is_new);
    if (is_new) {
        variable->number = Z3_mk_fresh_const(problem->z, "n", sort_of(problem, term->width));
        wish_near(problem, variable->number, term);
        if (term->op == TRACE_COUNT)
            g_ptr_array_add(problem->facts, between(problem, variable->number, term->width, 0,
                                                    (int32_t)term->value + (int64_t)MORE_TEXTS));
    }
    return variable->number;
}

static Text text_variable(Problem *problem, const Term *term)
{
    Z3_context z = problem->z;
    bool is_new;
    Text *text = &variable_of(problem, term, &is_new)->text;
    if (!is_new)
        return *text;
    size_t now = strlen(term->text), room = MAX(now, problem->room) + 1;
    *text = (Text){arena_new(problem->arena, Z3_ast, room), room,
                   Z3_mk_fresh_const(z, "length", sort_of(problem, 16))};
    g_ptr_array_add(problem->facts, between(problem, text->length, 16, 0, (int64_t)room));
    for (size_t i = 0; i < room; i++) {
        Z3_ast byte = text->bytes[i] = Z3_mk_fresh_const(z, "byte", sort_of(problem, 8));
        Z3_ast is_end = compare(problem, byte, TRACE_EQ, 8, 0),
               is_kept = compare(problem, byte, TRACE_EQ, 8, i < now ? (int8_t)term->text[i] : 'a');
        g_ptr_array_add(problem->facts,
                        Z3_mk_ite(z, compare(problem, text->length, TRACE_GT, 16, (int64_t)i),
                                  either(z, is_kept, between(problem, byte, 8, ' ', '~')), is_end));
        g_ptr_array_add(problem->wishes, either(z, is_end, is_kept));
        g_ptr_array_add(problem->wishes, either(z, either(z, is_end, is_kept),
                                                either(z, between(problem, byte, 8, 'a', 'z'),
                                                       between(problem, byte, 8, '0', '9'))));
    }
    wish_near(problem, text->length, &(Term){.width = 16, .value = (int64_t)now});
    g_ptr_array_add(problem->wishes, compare(problem, text->length, TRACE_GT, 16, 0));
    return *text;
}

static Text constant_text(const Problem *problem, const char *bytes)
{
    size_t length = strnlen(bytes, LONGEST_TEXT);
    Text text = {arena_new(problem->arena, Z3_ast, length), length,
                 problem_constant(problem, 16, (int64_t)length)};
    for (size_t i = 0; i < length; i++)
        text.bytes[i] = problem_constant(problem, 8, (int8_t)bytes[i]);
    return text;
}

static Text text_of(Problem *problem, const Term *term);

/* Only the last piece may change its length. */
static Text joined_text(Problem *problem, const Term *term)
{
    GPtrArray *pieces = arena_list(problem->arena), *bytes = arena_list(problem->arena);
    term_pieces(term, pieces);
    Z3_ast length = NULL;
    FOR_EACH(const Term, piece, pieces) {
        Text text = text_of(problem, piece);
        length = operation(problem, TRACE_ADD, 16)(problem->z, text.length,
                                                   problem_constant(problem, 16, bytes->len));
        for (size_t i = 0;
             i < (piece_at + 1 < pieces->len ? strlen(piece->text) : text.room) && bytes->len < LONGEST_TEXT;
             i++)
            g_ptr_array_add(bytes, byte_at(problem, text, i));
    }
    return (Text){(Z3_ast *)bytes->pdata, bytes->len, length};
}

static Text recased_text(Problem *problem, const Term *term)
{
    Text text = text_of(problem, term->a);
    text.bytes = arena_copy(problem->arena, text.bytes, text.room * sizeof(Z3_ast));
    int first = term->op == TRACE_UPPER ? 'a' : 'A';
    for (size_t i = 0; i < text.room; i++)
        text.bytes[i] =
            Z3_mk_ite(problem->z, between(problem, text.bytes[i], 8, first, first + 'z' - 'a'),
                      operation(problem, TRACE_ADD, 8)(problem->z, text.bytes[i],
                                                       problem_constant(problem, 8, 'a' + 'A' - 2 * first)),
                      text.bytes[i]);
    return text;
}

static Text text_of(Problem *problem, const Term *term)
{
    Stretch stretch;
    if (term->op == TRACE_JOIN)
        return joined_text(problem, term);
    if (!(term->inputs & ~problem->pinned) || strlen(term->text) >= LONGEST_TEXT)
        return constant_text(problem, term->text);
    if (term->op == TRACE_UPPER || term->op == TRACE_LOWER)
        return recased_text(problem, term);
    if (term->op == TRACE_SLICE && term->y == TRACE_TO_END) {
        Text whole = text_of(problem, term->a);
        size_t skipped = MIN(term->x, whole.room);
        return (Text){whole.bytes + skipped, whole.room - skipped,
                      operation(problem, TRACE_SUBTRACT, 16)(
                          problem->z, whole.length, problem_constant(problem, 16, (int64_t)skipped))};
    }
    return term_stretch(term, &stretch) ? text_variable(problem, term) : constant_text(problem, term->text);
}

static Z3_ast order_of(Problem *problem, const Term *term)
{
    Z3_context z = problem->z;
    Text a = text_of(problem, term->a), b = text_of(problem, term->b);
    Z3_ast order = problem_constant(problem, term->width, 0);
    for (size_t i = MIN(term->x, MIN(a.room, b.room) + 1); i-- > 0;) {
        Z3_ast x = byte_at(problem, a, i), y = byte_at(problem, b, i);
        order = Z3_mk_ite(z, Z3_mk_eq(z, x, y), order,
                          Z3_mk_ite(z, operation(problem, TRACE_BELOW, 8)(z, x, y),
                                    problem_constant(problem, term->width, -1),
                                    problem_constant(problem, term->width, 1)));
    }
    return order;
}

static Z3_ast contains(Problem *problem, const Term *term)
{
    Z3_context z = problem->z;
    Text whole = text_of(problem, term->a), part = text_of(problem, term->b);
    Z3_ast anywhere = Z3_mk_false(z);
    for (size_t start = 0; start < whole.room; start++) {
        Z3_ast here = Z3_mk_true(z);
        for (size_t i = 0; i < part.room; i++)
            here = both(z, here,
                        either(z, compare(problem, part.bytes[i], TRACE_EQ, 8, 0),
                               Z3_mk_eq(z, part.bytes[i], byte_at(problem, whole, start + i))));
        anywhere = either(z, anywhere, here);
    }
    return resize(problem, anywhere, 1, term->width, false);
}

/* NULL if it must stay as it was. */
static Z3_ast translate(Problem *problem, const Term *term)
{
    Stretch stretch;
    switch (term->op) {
    case TRACE_NOT:
        return Z3_mk_not(problem->z,
                         resize(problem, problem_number(problem, term->a), term->a->width, 1, false));
    case TRACE_CAST:
    case TRACE_UNSIGNED_CAST:
        return resize(problem, problem_number(problem, term->a), term->a->width, term->width,
                      term->op == TRACE_CAST);
    case TRACE_CHOICE:
        return Z3_mk_ite(problem->z, problem_number(problem, term->a), problem_number(problem, term->b),
                         problem_number(problem, term->c));
    case TRACE_COUNT:
        return number_variable(problem, term);
    case TRACE_NUMBER:
        return term->width > 1 && term_stretch(term, &stretch) ? number_variable(problem, term) : NULL;
    case TRACE_CHARACTER:
        return byte_at(problem, text_of(problem, term->a), term->x);
    case TRACE_LENGTH:
        return resize(problem, text_of(problem, term->a).length, 16, term->width, true);
    case TRACE_ORDER:
        return order_of(problem, term);
    case TRACE_CONTAINS:
        return contains(problem, term);
    default:
        if (term->op < TRACE_ADD || term->op > TRACE_NOT_ABOVE ||
            !operation(problem, term->op, term->a->width))
            return NULL;
        return operation(problem, term->op, term->a->width)(problem->z, problem_number(problem, term->a),
                                                            problem_number(problem, term->b));
    }
}

Z3_ast problem_number(Problem *problem, const Term *term)
{
    Z3_ast number = g_hash_table_lookup(problem->numbers, term);
    if (!number && term->inputs & ~problem->pinned)
        number = translate(problem, term);
    if (!number)
        number = problem_constant(problem, term->width, term->value);
    g_hash_table_insert(problem->numbers, (void *)term, number);
    return number;
}

/* Finds the sort of the integers, and how long a text may have to be. */
static void survey(Problem *problem, const Term *term, bool is_length)
{
    if (!term || term->op == TRACE_QUERY || term->op == TRACE_ACCUMULATE)
        return;
    problem->is_exact &= term->width != TRACE_REAL;
    size_t room = term->op == TRACE_CHARACTER                       ? term->x + 1
                  : is_length && term->width <= 64 && !term->inputs ? (size_t)term->value
                                                                    : strlen(term->text);
    if (room < LONGEST_TEXT)
        problem->room = MAX(problem->room, room + (term->op == TRACE_CONSTANT));
    if (!term->inputs)
        return;
    survey(problem, term->a, is_length);
    survey(problem, term->b, is_length);
    survey(problem, term->c, is_length);
}

Problem problem_new(Z3_context z, const GPtrArray *conditions, uint64_t pinned, Arena *arena)
{
    Problem problem = {z,
                       arena,
                       pinned,
                       true,
                       .variables = arena_list(arena),
                       .facts = arena_list(arena),
                       .wishes = arena_list(arena)};
    problem.numbers = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    problem.by_hash = arena_own(arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
    FOR_EACH(const Condition, condition, conditions)
        survey(&problem, condition->term, term_find(condition->term, TRACE_LENGTH));
    /* This adds the variables' own facts. */
    FOR_EACH(const Condition, condition, conditions)
        problem_number(&problem, condition->term);
    FOR_EACH(const Condition, condition, conditions) {
        Z3_ast holds = problem_number(&problem, condition->term);
        g_ptr_array_add(problem.facts, condition->holds ? holds : Z3_mk_not(z, holds));
    }
    return problem;
}
