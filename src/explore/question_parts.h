/* Private to the building of a question. */
#pragma once

#include "explore/question.h"
#include "inputs/relax.h"

/* How one of the run's queries stands in the question. Subqueries say exactly what it gives for known inputs.
 * To find inputs, it is also joined in with its holes taken out. */
typedef enum {
    VIEW_SUBQUERIES,
    VIEW_KEYS,   /* joined only for the values that its holes could take */
    VIEW_ROW,    /* joined for one of its rows */
    VIEW_GROUPS, /* joined with a row for each value of its holes, which holds the totals */
} ViewKind;

typedef struct {
    Query *query;
    const Statement *statement;
    const char *alias;
    ViewKind kind;
    uint32_t row; /* whose cells are read */
    bool reads_cells, reads_computed, has_totals, has_open_totals, must_have_rows;

    const Statement *joined; /* without its order, and with the columns that updates need */
    size_t *first_columns;   /* by source: where those start among the results; or 0 */
    Relaxed relaxed;
    bool is_exact;     /* the relaxed query has lost no condition */
    GPtrArray *totals; /* the SQL of t1, t2... */
} View;

typedef enum {
    PHASE_LEAVES,    /* finds the stretches that are unknowns */
    PHASE_GATHER,    /* finds the other unknowns, and the views */
    PHASE_SUPPOSING, /* writes this run's values, as if one query had no rows */
    PHASE_WRITE,
} Phase;

/* Within a total. */
typedef struct Scope Scope;
struct Scope {
    const Query *query;
    const char *alias;
    View *view;
    const Scope *outer;
};

typedef struct {
    Aux *aux;
    Arena *arena;
    const QuestionSpec *spec;
    Question question;
    GPtrArray *views;
    Phase phase;
    const Query *emptied;
    const Scope *scope;
    uint64_t free_inputs;
    unsigned aliases;
} Builder;

#define PRINT(...) arena_printf(builder->arena, __VA_ARGS__)

/* question_terms.c */
const char *write_number(Builder *builder, const Term *term);
const char *write_condition(Builder *builder, const Term *term, bool holds);
const char *write_hole(Builder *builder, const Statement *statement, size_t index);
const char *write_operand(Builder *builder, const char *text); /* in parentheses if it needs them */
bool reads_only_unknowns(const Builder *builder, const Term *term);

/* question_queries.c */
const char *write_fact(Builder *builder, const Term *fact); /* about a query; a cell may be NULL */
const char *write_total(Builder *builder, const Term *total);
const char *write_select(Builder *builder, const Statement *statement);
View *view_of(Builder *builder, Query *query); /* NULL if it cannot be parsed */
bool is_written(const Statement *statement, const DbTable *table, SqlStatementKind kind);
