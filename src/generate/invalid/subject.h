/* The table whose constraints are being broken. A row is an array with a value for each column. */
#pragma once

#include "generate/fill.h"
#include "generate/invalid/invalid.h"

typedef struct {
    Arena arena;   /* between case_begin and case_end, of that constraint alone */
    Arena lasting; /* meanwhile, the table's */
    Run *run;      /* for the scratch database, its schema and the settings */
    const Fill *fill;
    const DbTable *table;
    InvalidReport *report;
    GString *script;
    GError *failure;     /* once set, no statement runs */
    const char *refusal; /* why the last attempt came to nothing; in `arena` */
    bool was_taken;      /* the engine took the last row that it was to refuse */
    uint64_t random;
    GPtrArray *supplied; /* the DbTable that have been given rows to serve as parents */
    int depth;           /* how many children wait for its base row */

    DbColumnList written;
    SqlExpr **columns;    /* each as an expression */
    GPtrArray **parents;  /* by foreign key: rows in which its columns refer to a parent */
    GPtrArray *stored;    /* rows that the table holds before each case */
    const SqlValue *base; /* a row that the engine takes */
    int parents_left;     /* how many more times the current constraint may have parents made */
} Subject;

/* subject.c */

/* Adds parents to the database and the script, and finds the base row. If not, `refusal` says why. */
bool subject_prepare(Subject *subject);

/* False if the engine refuses. */
bool subject_execute(Subject *subject, const char *sql);
void subject_save(Subject *subject, const char *savepoint, GString *script); /* `script` may be NULL */
void subject_release(Subject *subject, const char *savepoint, GString *script);
void subject_restore(Subject *subject, const char *savepoint, GString *script);

/* Makes the parents that the row lacks, but for that of `except`, and appends their statements. */
bool subject_give_parents(Subject *subject, const SqlValue *row, const DbForeignKey *except, GString *script);

/* Bound to the table; NULL if it cannot be parsed. */
const SqlExpr *subject_condition(Subject *subject, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *subject_name(Subject *subject, int column); /* quoted */
SqlValue *subject_copy(Subject *subject, const SqlValue *row);
bool *subject_marks(Subject *subject, const SqlExpr *expr); /* the columns that it reads; it may be NULL */

static inline bool same_value(const SqlValue *a, const SqlValue *b)
{
    return sql_value_compare(a, b) == 0;
}

/* goals.c */

/* A list of conditions on a row. NULL is the empty one. */
typedef struct Goal Goal;
struct Goal {
    SolveCondition condition;
    const Goal *rest;
    const SqlExpr *clause; /* whose boundary it is about, or NULL */
    bool is_limit;         /* it asks for the very value that the clause names */
};

/* `rest` if `expr` is NULL. */
const Goal *goal_with(Subject *subject, const Goal *rest, const SqlExpr *expr, unsigned outcomes);

/* Goals under which each clause in turn decides that `expr` is `truth`, on each side of its boundaries. They
 * leave out the condition on `expr` itself. The last is the empty goal. */
GPtrArray *goals_of(Subject *subject, const SqlExpr *expr, bool truth);

/* False only if the evaluator knows that the row misses it. */
bool goal_allows(Subject *subject, const Goal *goal, const SqlValue *row);

/* The goal, and that every CHECK passes but `broken`, which fails. That may be NULL. */
const Goal *goal_with_checks(Subject *subject, const Goal *goal, const DbCheck *broken);

/* sampler.c */

typedef struct {
    const Goal *goal;
    const SqlValue *like;   /* or NULL: its values stay where they can */
    const bool *varied;     /* or NULL: columns in which `like` soon gives way */
    const bool *pinned;     /* or NULL: columns in which it never does */
    const SqlValue *unlike; /* or NULL: the other columns differ from it where they can */
    const DbColumn *nulled; /* or NULL: it may be NULL in spite of NOT NULL */
    bool orphan;            /* do not look for parents */
} Wish;

typedef struct Sampler Sampler;

/* NULL if no row can meet the goal. */
Sampler *sampler_new(Subject *subject, const Wish *wish);

/* A row that meets the goal, or NULL. Later attempts stray further from `like`, and hold more NULLs. */
SqlValue *sampler_draw(Sampler *sampler, int attempt);

/* twin.c */

/* A valid row that differs from `bad` as little as can be found, in one of the `first` columns if possible.
 */
SqlValue *twin_of(Subject *subject, const SqlValue *bad, const bool *first, int attempt);

/* Moves two rows that differ in one number or date towards each other, while `bad` meets `goal`. */
void twin_close_in(Subject *subject, const Goal *goal, SqlValue *bad, SqlValue *twin);

/* case.c */

typedef struct {
    const void *constraint; /* the DbColumn, DbCheck, DbKey or DbForeignKey */
    const SqlValue *first;  /* or NULL: goes in before the others */
    const SqlValue *bad;    /* or NULL */
    const SqlValue *twin;   /* may be NULL if there is a `first` */
    bool jointly;           /* `bad` breaks other keys too, so it does not count */
} Case;

/* Starts on a constraint. */
ConstraintReport *case_begin(Subject *subject, DbConstraintKind kind, const char *name);

/* Runs the case, and if the engine does as expected, adds it to the script. With no report it only runs. */
bool case_confirm(Subject *subject, ConstraintReport *report, const Case *test);

/* Ends it. If it has no row, the reason is `reason`, or if that is NULL the last refusal. */
void case_end(Subject *subject, ConstraintReport *report, const char *reason);

/* Adds the base row to the database and the script, as another table's parent. */
bool case_keep_base(Subject *subject);

bool rows_collide(Subject *subject, const DbKey *key, const SqlValue *a, const SqlValue *b);

/* break_values.c and break_keys.c. With no base row, they only report the constraints. */
void break_not_null(Subject *subject, const DbColumn *column);
void break_check(Subject *subject, const DbCheck *check);
void break_key(Subject *subject, const DbKey *key);
void break_foreign_key(Subject *subject, const DbForeignKey *key);
