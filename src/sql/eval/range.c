/* PostgreSQL's ranges: two bounds, NULL where there is none, with flags in `scale`. */
#include "sql/eval/function.h"

enum { LOWER, UPPER };
enum { HAS_LOWER = 1 << LOWER, HAS_UPPER = 1 << UPPER, EMPTY = 4 }; /* HAS: the bound itself is inside */

/* Ranges of whole numbers and of dates are kept as [lower, upper). */
static SqlEvalStatus make_range(TypeId element, SqlValue *bounds, unsigned flags, SqlValue *range)
{
    bool bounded = bounds[LOWER].kind != SQL_NULL && bounds[UPPER].kind != SQL_NULL;
    int order = bounded ? sql_value_compare(&bounds[LOWER], &bounds[UPPER]) : -1;
    if (order > 0)
        return SQL_EVAL_ERROR;
    if (order == 0 && flags != (HAS_LOWER | HAS_UPPER))
        flags = EMPTY;
    for (int side = LOWER; side <= UPPER && flags != EMPTY; side++) {
        if (bounds[side].kind == SQL_NULL) {
            flags &= ~(1U << side);
        } else if ((IS_INTEGER(element) || element == TYPE_DATE) && (flags >> side & 1) == (side == UPPER)) {
            if (bounds[side].integer >=
                (element == TYPE_DATE ? SQL_LAST_DAY : eval_type_described(element)->max))
                return SQL_EVAL_UNKNOWN;
            bounds[side].integer++;
            flags ^= 1U << side;
        }
    }
    if (bounded && flags == HAS_LOWER && sql_value_compare(&bounds[LOWER], &bounds[UPPER]) == 0)
        flags = EMPTY;
    if (flags == EMPTY)
        bounds[LOWER] = bounds[UPPER] = sql_null();
    *range =
        (SqlValue){.kind = KIND_RANGE, .scale = (uint8_t)flags, .length = 2, .bytes = (const char *)bounds};
    return SQL_EVAL_OK;
}

/* From brackets such as "[)", or -1. */
static int flags_of(char open, char close)
{
    if ((open != '[' && open != '(') || (close != ']' && close != ')'))
        return -1;
    return (open == '[' ? HAS_LOWER : 0) | (close == ']' ? HAS_UPPER : 0);
}

SqlEvalStatus eval_read_range(const Node *node, Type element, Arena *arena, SqlValue *text)
{
    SqlValue *bounds = arena_new(arena, SqlValue, 2);
    if (eval_text_is(text, "empty"))
        return make_range(element.id, bounds, EMPTY, text);
    const char *at = text->bytes, *end = at + text->length;
    int flags = text->length >= 3 ? flags_of(*at, end[-1]) : -1;
    if (flags < 0 || !(IS_NUMBER(element.id) || IS_MOMENT(element.id)))
        return SQL_EVAL_UNKNOWN;
    for (int side = LOWER; side <= UPPER; side++) {
        const char *start = at + 1;
        at = eval_read_item(start, end, side == LOWER ? "," : "])", arena, &bounds[side]);
        if (!at)
            return SQL_EVAL_UNKNOWN;
        if (at == start)
            bounds[side] = sql_null();
        TRY(eval_read(node, element, arena, &bounds[side]));
    }
    return at == end - 1 ? make_range(element.id, bounds, (unsigned)flags, text) : SQL_EVAL_UNKNOWN;
}

SqlEvalStatus eval_write_range(Arena *arena, SqlValue *range)
{
    const SqlValue *bounds = eval_items(range);
    if (range->scale == EMPTY) {
        *range = sql_text("empty");
        return SQL_EVAL_OK;
    }
    char *start = arena_reserve(arena,
                                2 * (SQL_SCALAR_ROOM + (size_t)bounds[LOWER].length + bounds[UPPER].length)),
         *out = start;
    for (int side = LOWER; side <= UPPER; side++) {
        *out++ = (char)(side == UPPER ? ',' : range->scale & HAS_LOWER ? '[' : '(');
        out = bounds[side].kind == SQL_NULL ? out : eval_write_item(out, &bounds[side]);
    }
    *out++ = range->scale & HAS_UPPER ? ']' : ')';
    arena_commit(arena, out);
    *range = sql_bytes(SQL_TEXT, start, (size_t)(out - start));
    return SQL_EVAL_OK;
}

static SqlEvalStatus construct(const Call *call)
{
    SqlValue brackets = call->count > 2 ? call->args[2] : sql_text("[)");
    int flags = brackets.kind == SQL_TEXT && brackets.length == 2
                    ? flags_of(brackets.bytes[0], brackets.bytes[1])
                    : -1;
    if (flags < 0)
        return SQL_EVAL_ERROR;
    return make_range((TypeId)call->variant, arena_copy(call->scratch, call->args, 2 * sizeof(SqlValue)),
                      (unsigned)flags, call->result);
}

static SqlEvalStatus bound(const Call *call)
{
    return give(call, eval_items(&call->args[0])[call->variant]);
}

static SqlEvalStatus has_flag(const Call *call)
{
    return give_boolean(call, call->args[0].scale & call->variant);
}

static SqlEvalStatus is_unbounded(const Call *call)
{
    return give_boolean(call, call->args[0].scale != EMPTY &&
                                  eval_items(&call->args[0])[call->variant].kind == SQL_NULL);
}

/* The order of two ranges' bounds. One that is left out lies just inside its value. */
static int compare_bounds(const SqlValue *a, int a_side, const SqlValue *b, int b_side)
{
    const SqlValue *x = &eval_items(a)[a_side], *y = &eval_items(b)[b_side];
    int x_outwards = a_side == UPPER ? 1 : -1, y_outwards = b_side == UPPER ? 1 : -1;
    if (x->kind == SQL_NULL || y->kind == SQL_NULL)
        return (x->kind == SQL_NULL ? x_outwards : 0) - (y->kind == SQL_NULL ? y_outwards : 0);
    int order = sql_value_compare(x, y);
    return order ? order
                 : (b->scale >> b_side & 1 ? 0 : y_outwards) - (a->scale >> a_side & 1 ? 0 : x_outwards);
}

static SqlEvalStatus overlaps(const Call *call)
{
    const SqlValue *a = &call->args[0], *b = &call->args[1];
    return give_boolean(call, a->scale != EMPTY && b->scale != EMPTY &&
                                  compare_bounds(a, LOWER, b, UPPER) <= 0 &&
                                  compare_bounds(b, LOWER, a, UPPER) <= 0);
}

/* `variant` is the place of the outer range among the arguments. */
static SqlEvalStatus contains(const Call *call)
{
    const SqlValue *outer = &call->args[call->variant], *inner = &call->args[1 - call->variant];
    SqlValue bounds[2] = {*inner, *inner};
    SqlValue point = {.kind = KIND_RANGE, .scale = HAS_LOWER | HAS_UPPER, .bytes = (const char *)bounds};
    inner = inner->kind == KIND_RANGE ? inner : &point;
    return give_boolean(call, inner->scale == EMPTY ||
                                  (outer->scale != EMPTY && compare_bounds(outer, LOWER, inner, LOWER) <= 0 &&
                                   compare_bounds(outer, UPPER, inner, UPPER) >= 0));
}

const Function eval_range_functions[] = {
    {"int4range", PG | TAKES_NULL, "ii|t:R", construct, TYPE_INT4},
    {"int8range", PG | TAKES_NULL, "ii|t:R", construct, TYPE_INT8},
    {"numrange", PG | TAKES_NULL, "nn|t:R", construct, TYPE_NUMERIC},
    {"daterange", PG | TAKES_NULL, "dd|t:R", construct, TYPE_DATE},
    {"tsrange", PG | TAKES_NULL, "ss|t:R", construct, TYPE_TIMESTAMP},
    {"tstzrange", PG | TAKES_NULL, "zz|t:R", construct, TYPE_TIMESTAMPTZ},
    {"lower", PG, "r:e", bound, LOWER},
    {"upper", PG, "r:e", bound, UPPER},
    {"isempty", PG, "r:B", has_flag, EMPTY},
    {"lower_inc", PG, "r:B", has_flag, HAS_LOWER},
    {"upper_inc", PG, "r:B", has_flag, HAS_UPPER},
    {"lower_inf", PG, "r:B", is_unbounded, LOWER},
    {"upper_inf", PG, "r:B", is_unbounded, UPPER},
    {"&&", PG, "rA:B", overlaps, 0},
    {"@>", PG, "rA:B", contains, 0},
    {"@>", PG, "re:B", contains, 0},
    {"<@", PG, "Ar:B", contains, 1},
    {"<@", PG, "rA:B", contains, 1},
    {"<@", PG, "er:B", contains, 1},
    {0},
};
