/* Arithmetic. A choice between two constants is kept as such, so that `step() == SQLITE_ROW` and its like
 * come down to the fact behind them. */
#include "runtime/c/trace.h"

#include <ctype.h>
#include <stdlib.h>

Node dbt_constant(uint32_t width, int64_t bits)
{
    return dbt_add((TraceRecord){TRACE_CONSTANT, (uint8_t)width, .value = bits});
}

static bool describes(Node node, uint32_t width, int64_t bits)
{
    return node && dbt_at(node)->width == width && dbt_at(node)->value == bits;
}

Node dbt_operand(uint32_t width, int64_t bits, Node node)
{
    return describes(node, width, bits) ? node : dbt_constant(width, bits);
}

static Node negate(Node condition)
{
    const TraceRecord *record = dbt_at(condition);
    return record->op == TRACE_NOT
               ? record->a
               : dbt_add((TraceRecord){TRACE_NOT, 1, .a = condition, .value = !record->value});
}

Node dbt_either(Node condition, uint32_t width, int64_t yes, int64_t no)
{
    if (!dbt_varies(condition) || yes == no)
        return 0;
    if (width == 1)
        return yes ? condition : negate(condition);
    return dbt_add((TraceRecord){TRACE_CHOICE, (uint8_t)width, .a = condition, .b = dbt_constant(width, yes),
                                 .c = dbt_constant(width, no), .value = dbt_at(condition)->value ? yes : no});
}

static bool is_either(const TraceRecord *record)
{
    return record->op == TRACE_CHOICE && record->width <= 64 && !dbt_varies(record->b) &&
           !dbt_varies(record->c);
}

/* The end of the SQLSTATE for one of SQLite's extended codes or ECPG's, or 0. */
static uint32_t refusal_kind(int64_t code)
{
    enum { ECPG_DUPLICATE = -403, CHECK = 275, FOREIGN_KEY = 787, PRIMARY_KEY = 1555, UNIQUE = 2067 };
    return code == ECPG_DUPLICATE || code == PRIMARY_KEY || code == UNIQUE ? 505
           : code == FOREIGN_KEY                                           ? 503
           : code == CHECK                                                 ? 514
                                                                           : 0;
}

Node dbt_compare(TraceOp op, Node node, int64_t constant)
{
    const TraceRecord *record = dbt_at(node);
    if (!dbt_varies(node) || record->width > 64)
        return 0;
    bool is_status = record->op == TRACE_CHOICE && dbt_at(record->a)->op == TRACE_ACCEPTED;
    if (is_status && op <= TRACE_NE && refusal_kind(constant))
        return dbt_either(dbt_fact(TRACE_ACCEPTED, dbt_at(record->a)->a, refusal_kind(constant), 0, 1,
                                   record->value != constant),
                          1, op == TRACE_NE, op == TRACE_EQ);
    if (is_either(record))
        return dbt_either(record->a, 1, trace_compare(op, dbt_at(record->b)->value, constant),
                          trace_compare(op, dbt_at(record->c)->value, constant));
    /* A status that tells both whether a write was refused and whether it found a row. */
    if (is_status) {
        Node if_accepted = dbt_compare(op, record->b, constant);
        return if_accepted ? if_accepted
                           : dbt_either(record->a, 1, trace_compare(op, record->value, constant),
                                        trace_compare(op, dbt_at(record->c)->value, constant));
    }
    bool holds = trace_compare(op, record->value, constant);
    int64_t row = constant - (op == TRACE_LT || op == TRACE_GE);
    bool is_bound = (op >= TRACE_LT && op <= TRACE_LE) || (op <= TRACE_NE && constant == 0);
    if (record->op == TRACE_ROWS && is_bound && row >= 0) {
        Node has_row = dbt_fact(TRACE_HAS_ROW, record->a, (uint32_t)row, 0, 1, record->value > row);
        return dbt_either(has_row, 1, holds == (record->value > row), holds != (record->value > row));
    }
    return dbt_add(
        (TraceRecord){op, 1, .a = node, .b = dbt_constant(record->width, constant), .value = holds});
}

static TraceOp mirror(TraceOp op)
{
    static const TraceOp mirrors[] = {TRACE_EQ, TRACE_NE,    TRACE_GT,        TRACE_LE,    TRACE_LT,
                                      TRACE_GE, TRACE_ABOVE, TRACE_NOT_ABOVE, TRACE_BELOW, TRACE_NOT_BELOW};
    return mirrors[op - TRACE_EQ];
}

static const TraceRecord *row_fact(Node branch)
{
    const TraceRecord *condition = dbt_at(dbt_at(branch)->a);
    return condition->op == TRACE_HAS_ROW ? condition : dbt_at(condition->a);
}

static bool is_row_index(Node node)
{
    const TraceRecord *record = dbt_at(node);
    return record->op == TRACE_ACCUMULATE && !dbt_varies(record->b) && record->y == dbt_current_row();
}

/* A loop up to the count of the rows that were stored is a loop over those rows. */
static Node as_rows(Node node)
{
    const TraceRecord *count = dbt_at(node),
                      *fact = count->op == TRACE_ACCUMULATE ? row_fact(count->y) : NULL;
    bool counts_rows =
        fact && !dbt_varies(count->b) && dbt_at(count->b)->value == 1 && count->value == fact->x + 1;
    return counts_rows ? dbt_fact(TRACE_ROWS, fact->a, 0, 0, count->width, count->value) : node;
}

/* The character that was added last. */
static const TraceRecord *added_character(Node node, int depth)
{
    const TraceRecord *record = dbt_at(node);
    bool is_sum = record->op == TRACE_ADD || record->op == TRACE_SUBTRACT;
    if (!depth || !(is_sum || record->op == TRACE_CAST || record->op == TRACE_UNSIGNED_CAST))
        return record->op == TRACE_CHARACTER ? record : NULL;
    const TraceRecord *found = added_character(record->b, depth - 1);
    return found ? found : added_character(record->a, depth - 1);
}

/* A sum that equals the digits up to its last character comes from a hand-made atoi. */
static Node as_number(Node sum)
{
    enum { DEPTH = 5, MOST_DIGITS = 18 };
    const TraceRecord *total = dbt_at(sum),
                      *last = total->width <= 64 && total->value >= 10 ? added_character(sum, DEPTH) : NULL;
    if (!last || last->x >= dbt_at(last->a)->length)
        return sum;
    const char *text = dbt_bytes(last->a);
    uint32_t start = last->x + 1;
    while (start && last->x + 1 - start < MOST_DIGITS && isdigit((unsigned char)text[start - 1]))
        start--;
    char *end;
    if (start > last->x || strtoll(text + start, &end, 10) != total->value || end != text + last->x + 1)
        return sum;
    uint32_t length = last->x + 1 - start;
    Node digits = dbt_add_bytes(
        (TraceRecord){TRACE_SLICE, TRACE_TEXT, .a = last->a, .x = start, .y = *end ? length : TRACE_TO_END},
        text + start, length);
    return dbt_add((TraceRecord){TRACE_NUMBER, total->width, .a = digits, .x = 10, .value = total->value});
}

Node dbassay_trace_binary(uint32_t op, uint32_t width, int64_t a_bits, Node a, int64_t b_bits, Node b,
                          int64_t bits)
{
    a = describes(a, width, a_bits) ? a : 0;
    b = describes(b, width, b_bits) ? b : 0;
    if (!a && !b)
        return 0;
    if (trace_is_comparison(op) && width != TRACE_REAL) {
        /* In `i < rows` the index only says which row is next. */
        b = op == TRACE_LT && (!a || is_row_index(a)) ? as_rows(b) : b;
        if (!b || (is_row_index(b) && dbt_at(a)->op == TRACE_ROWS))
            return dbt_compare(op, a, b_bits);
        if (!a || (is_row_index(a) && dbt_at(b)->op == TRACE_ROWS))
            return dbt_compare(mirror(op), b, a_bits);
    }
    if (op == TRACE_XOR && width == 1 && !b)
        return b_bits ? negate(a) : a;
    Node node = dbt_add((TraceRecord){(uint8_t)op, trace_is_comparison(op) ? 1 : (uint8_t)width,
                                      .a = dbt_operand(width, a_bits, a), .b = dbt_operand(width, b_bits, b),
                                      .value = bits});
    return op == TRACE_ADD || op == TRACE_SUBTRACT ? as_number(node) : node;
}

/* Even `n++` depends on the rows if it happens once for each. Its record's y is that row's branch. */
Node dbassay_trace_accumulate(uint32_t site, uint32_t op, uint32_t width, int64_t a_bits, Node a,
                              int64_t b_bits, Node b, int64_t bits)
{
    Node row = dbt_current_row();
    if (!row)
        return dbassay_trace_binary(op, width, a_bits, a, b_bits, b, bits);
    TraceRecord before = *dbt_at(describes(a, width, a_bits) ? a : 0);
    if (before.op == TRACE_ACCUMULATE && before.y == row && before.site == site) {
        if (row_fact(row)->x + 1 < TRACE_ROWS_FOLLOWED)
            return dbassay_trace_binary(
                op, width, a_bits, dbt_varies(before.a) || dbt_varies(before.b) ? a : 0, b_bits, b, bits);
        /* The rows that are no longer followed add to the same total. */
        dbt_at(a)->value = bits;
        return a;
    }
    return dbt_add((TraceRecord){TRACE_ACCUMULATE, (uint8_t)width, .a = dbt_operand(width, a_bits, a),
                                 .b = dbt_operand(width, b_bits, b), .c = dbt_control, .x = op, .y = row,
                                 .site = site, .value = bits});
}

void dbassay_trace_nonzero(uint32_t site, Node node)
{
    dbt_file->last_site = site;
    if (node)
        dbt_add((TraceRecord){TRACE_HAZARD, .a = dbt_compare(TRACE_EQ, node, 0), .site = site});
}

static int64_t in_width(int64_t bits, uint32_t width)
{
    return width == 1 ? bits & 1 : (int64_t)((uint64_t)bits << (64 - width)) >> (64 - width);
}

Node dbassay_trace_cast(uint32_t op, uint32_t width, Node node, int64_t bits)
{
    const TraceRecord *record = dbt_at(node);
    if (!node || record->width > TRACE_REAL)
        return 0;
    if (record->width == width && record->value == bits)
        return node;
    if (record->width == 1 && width != TRACE_REAL)
        return dbt_either(node, width, op == TRACE_CAST ? -1 : 1, 0);
    if (is_either(record) && width != TRACE_REAL)
        return dbt_either(record->a, width, in_width(dbt_at(record->b)->value, width),
                          in_width(dbt_at(record->c)->value, width));
    if (width == 1)
        return dbt_compare(TRACE_NE, node, 0);
    if ((record->op == TRACE_CAST || record->op == TRACE_UNSIGNED_CAST) && record->width > width &&
        record->width != TRACE_REAL && describes(record->a, width, bits))
        return record->a;
    if (record->op == TRACE_ROWS && width != TRACE_REAL)
        return dbt_fact(TRACE_ROWS, record->a, 0, 0, width, bits);
    return dbt_add((TraceRecord){(uint8_t)op, (uint8_t)width, .a = node, .value = bits});
}

/* A choice by the inputs is a branch like any other. One by a row must stay open, for sums over rows. */
Node dbassay_trace_select(uint32_t width, int64_t chosen, Node condition, int64_t a_bits, Node a,
                          int64_t b_bits, Node b)
{
    if (!dbt_at(condition)->from_rows || width == 1 || width == TRACE_NO_VALUE ||
        !describes(condition, 1, chosen))
        return chosen ? a : b;
    return dbt_add((TraceRecord){TRACE_CHOICE, (uint8_t)width, .a = condition,
                                 .b = dbt_operand(width, a_bits, a), .c = dbt_operand(width, b_bits, b),
                                 .value = chosen ? a_bits : b_bits});
}
