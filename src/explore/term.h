/* What a run computed, as expressions over its inputs and its queries' results. */
#pragma once

#include "../runtime/c/trace_format.h"
#include "base/random.h"
#include "explore/site.h"

typedef struct Query Query;
typedef struct Statement Statement;
typedef struct Term Term;

/* One pass through a loop over a query's rows. */
typedef struct {
    Query *query; /* NULL outside any */
    uint32_t row;
} Iteration;

/* The fields mean what they do in a TraceRecord, but a branch's `c` is its condition as it was taken. */
struct Term {
    TraceOp op;
    unsigned width;
    const Term *a, *b, *c;
    uint32_t x, y;
    union {
        int64_t value;
        double real;
    };
    const char *text; /* in this run; never NULL */
    Site *site;       /* or NULL */
    Query *query;     /* of a query and of the facts about one */
    Iteration within; /* of a branch, a query and a total */

    /* Sets of inputs, in which several may share a bit: those that it reads, and those behind its queries. */
    uint64_t inputs, keys;
    bool from_rows;
    uint32_t size; /* as a tree */
    uint64_t hash; /* equal for equal expressions */
};

/* One execution. */
struct Query {
    const Term *term;
    const Query *previous;
    GSList *loops; /* the numbers of the sites that asked for more than one of its rows */
    uint32_t last_row;
    bool has_ended, was_refused;
    GPtrArray *statements; /* Statement; NULL until query_statement has read them */
};

typedef struct {
    const Term *term; /* of width 1 */
    bool holds;
    bool is_beside; /* it came before an aim, but did not decide whether that was reached */
} Condition;

static inline bool query_loops_at(const Query *query, const Site *site)
{
    return g_slist_find(query->loops, GUINT_TO_POINTER(site->number));
}

static inline bool term_varies(const Term *term)
{
    return term->op != TRACE_CONSTANT;
}

/* Fills in what follows from its operands. What depends on nothing, or grows too large, is a constant. */
Term *term_new(Term term, Arena *arena);
const Term *term_of_number(unsigned width, int64_t value, Arena *arena);
const Term *term_of_text(const char *text, Arena *arena);

/* What holds when the branch takes that outcome. */
const Term *term_outcome(const Term *branch, size_t outcome, Arena *arena);

/* Without negations at its top. */
Condition condition_of(const Term *term, bool holds);

/* The first of its parts with that op, not looking into queries and totals; or NULL. */
const Term *term_find(const Term *term, TraceOp op);

/* Whether it is computed from that query's result, other than through another query. */
bool term_reads(const Term *term, const Query *query);

/* Appends the parts of a text that are not joins. */
void term_pieces(const Term *text, GPtrArray *pieces);

/* A stretch of one input. */
typedef struct {
    const Term *input;
    size_t start, length;
} Stretch;

/* Whether a text, or a number read from one, is a stretch of an input, but for case and escapes. */
bool term_stretch(const Term *term, Stretch *stretch);
uint64_t stretch_hash(Stretch stretch);
