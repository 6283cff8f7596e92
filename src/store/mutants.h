/* The verdicts of mutation analysis. Rows name mutants and tests by what is the same in every shard. */
#pragma once

#include "store/store.h"

typedef enum {
    MUTANT_KILLED,
    MUTANT_TIMED_OUT,
    MUTANT_SURVIVED,
    MUTANT_NOT_COVERED,
    MUTANT_INVALID,   /* the engine would not take it */
    MUTANT_DISMISSED, /* by the configuration */
    MUTANT_VERDICTS,
} MutantVerdict;

const char *mutant_verdict_name(MutantVerdict verdict); /* killed, timed out, survived, not covered... */

static inline bool mutant_was_noticed(MutantVerdict verdict)
{
    return verdict == MUTANT_KILLED || verdict == MUTANT_TIMED_OUT;
}

static inline bool mutant_was_missed(MutantVerdict verdict)
{
    return verdict == MUTANT_SURVIVED || verdict == MUTANT_NOT_COVERED;
}

/* Lists may be NULL when adding, and are not when reading. */
typedef struct {
    const char *id;
    const char *kind, *op; /* sql, schema or c; and its operator */
    const char *file;      /* or NULL */
    int line, column;      /* from 1; a column only for C */
    const char *subject;   /* the statement, the table, or the lines of C */
    const char *before, *after;
    MutantVerdict verdict;
    const char *note;   /* why it survived, is invalid or was dismissed; or NULL */
    const char *rows;   /* SQL that adds the rows which tell it from the original; or NULL */
    GPtrArray *tests;   /* the names of those that ran a survivor */
    GPtrArray *killers; /* the names of those that were seen to notice it */
    uint64_t version;   /* of the code and the tests that gave this verdict */
} StoreMutant;

/* Replaces the one of that id. It touches no other table. */
void store_add_mutant(Store *store, const StoreMutant *mutant);
GPtrArray *store_mutants(Store *store, Arena *arena); /* StoreMutant, by kind, place and id */

/* Replaces the run's mutants, and what the analysis had to say of its tests. Each noticed mutant becomes a
 * requirement of kind "mutant" that its killers cover, and each missed one a finding. */
void store_set_mutants(Store *store, const GPtrArray *mutants, const GPtrArray *notes);
GPtrArray *store_mutation_notes(Store *store, Arena *arena);

static inline bool store_was_mutated(Store *store)
{
    return store_has_table(store, "mutant");
}
