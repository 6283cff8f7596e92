/* Private: the search for one statement's parameter sets. */
#pragma once

#include "inputs/ask.h"
#include "inputs/inputs.h"
#include "solve/solve.h"

typedef struct {
    Aux aux;
    const InputsBench *bench;
    const char *sql;
    const SqlStatement *statement;
    const DbResolved *resolved;
    size_t count;                /* of parameters */
    const SqlStatement *matches; /* the rows that it works on */
    const DbResolved *matches_resolved;
    bool *filters;          /* by parameter: whether it helps to decide those rows */
    const DbSource *target; /* the table that it writes, or NULL */
    bool is_stable;         /* it gives the same values at every run */
    bool only_reads;        /* it is stable, and calls nothing that could write */
    bool has_run;           /* such a statement, without a refusal */
    bool rehearses;         /* it is a write whose sets the bench can rehearse */
    const char *last_refusal;
    Inputs *inputs;
} Finder;

typedef enum { INTENT_ANY, INTENT_ACCEPTED, INTENT_REFUSED } Intent;

/* Runs the values, and keeps them if the engine does as intended. A refusal's message must hold one of
 * `reasons`, which have | between them. */
bool finder_offer(Finder *finder, const char *label, const SqlValue *values, Intent intent,
                  const char *reasons);

/* Notes that nothing was found for the label, unless `found`. */
void finder_expect(Finder *finder, const char *label, bool found);

/* aux_find on `sql`, or on the statement's matches if that is NULL. A query that is too slow finds nothing.
 */
const GPtrArray *finder_search(Finder *finder, AuxGoal goal);

/* The rows that the values match; -1 if the engine refuses them. */
int64_t finder_count(Finder *finder, const SqlValue *values);

/* The statement's own parameters as values to change. */
SqlValue *finder_copy(Finder *finder, const SqlValue *values);

/* ":id", or "?1 (orders.id)". */
const char *finder_parameter(Finder *finder, size_t parameter);

/* What a table's CHECKs allow within `domains`, with `broken`, unless NULL, false. Without domains, what each
 * column's own type and CHECKs allow. */
const Solution *finder_solve(Finder *finder, const DbTable *table, const SqlDomain *domains,
                             const DbCheck *broken);

int64_t finder_now(const Finder *finder);

typedef struct {
    const char *name;
    GArray *values; /* SqlValue */
} ValueGroup;

/* The data groups of a parameter's column, or else the few values that it may hold. */
GPtrArray *finder_groups(Finder *finder, size_t parameter);

/* Offers values for the filters, with stored values that the engine accepts if there are any. */
bool writes_offer(Finder *finder, const char *label, const SqlValue *values, Intent intent);

/* Sets that succeed and that break each constraint, for the rows that `answers` match. */
void writes_explore(Finder *finder, const GPtrArray *answers);
