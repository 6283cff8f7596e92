/* Private: what the steps of an analysis share. */
#pragma once

#include "db/alter.h"
#include "mutate/mutate.h"
#include "run/fork_servers.h"
#include "run/forked.h"
#include "store/mutants.h"
#include "store/statements.h"

typedef struct {
    const char *name;
    guint index;
    const Case *own;         /* or NULL */
    double cost, least_cost; /* seconds, in its slowest and its fastest run */
    const char *flaw;        /* why it kills nothing, or NULL */
    int tries, kills;
    bool is_doubted; /* it failed under a mutant, and then passed under the same one */
} Test;

typedef struct {
    StoreMutant record;
    const char *group;       /* one test tends to kill a whole group: a statement, a table, a function */
    GPtrArray *tests;        /* Test: those without a flaw that could notice it, in the suite's order */
    const Test *last_killer; /* in an earlier analysis, or NULL */
    bool is_judged;
    bool in_fixture;  /* it acts outside the tests, so any of them could notice */
    bool in_start_up; /* even before a runner could be forked */

    const TapMutant *sql; /* one of these three is set */
    const DbAlteration *alteration;
    const char *setting;
    const StoreStatement *statement; /* of a SQL mutant, if it was recorded */
} Mutant;

typedef struct {
    MutateSpec spec;
    Arena arena;
    Session *session;
    TapLog *probed; /* of the one run that finds the SQL mutants */
    SuiteTaps *taps;
    ForkedRunner **runners; /* by worker, for a suite */
    ForkServers **servers;  /* by worker, for cases */
    bool forks;             /* and keeps the cases' starting states */
    int jobs;
    GPtrArray *tests; /* in the order of the recorded run, without the fixture */
    Test fixture;
    GHashTable *tests_by_name;
    GPtrArray *mutants, *notes;
    DbSchema *schema; /* pristine; for the main thread */

    GMutex lock;         /* while mutants run: of the arena, the notes, the tests' counts, and what follows */
    GHashTable *records; /* a group and a test, to its tries and kills there */
    GHashTable *controls; /* a sequence of tests, to whether it passes without a mutant */
} Analysis;

/* attempt.c: one run of some tests. */

typedef struct {
    const Mutant *mutant;   /* or NULL */
    const GPtrArray *tests; /* Test; NULL: all */
    bool probes;            /* it is the first, which finds the SQL mutants and the risks */
    bool is_afresh;         /* in a new process */
    bool stops_at_failure;
    double patience; /* multiplies the time limits; 0: there is none but the case's own */
} AttemptSpec;

/* Start with a zeroed one. */
typedef struct {
    Arena arena;
    GPtrArray *results; /* StoreTest, in the order run */
    size_t statements;
    bool mutant_ran;
    /* In a probe, a program of dbassay-cc's was linked statically, or with a server's client library. */
    bool was_static, had_client;
    const char *invalid, *silence; /* as in a TapResult */
} Attempt;

void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* It also fails if the application reached its database past the tap. */
bool attempt_run(Analysis *analysis, Worker *worker, const AttemptSpec *spec, Attempt *attempt,
                 GError **error);

static inline Test *analysis_test(const Analysis *analysis, const char *name)
{
    return g_hash_table_lookup(analysis->tests_by_name, name);
}

/* baseline.c: runs the tests without a mutant. Finds their flaws, and whether they can be forked and be run
 * side by side. */
bool baseline_run(Analysis *analysis, GError **error);
bool baseline_try_doubted(Analysis *analysis, GError **error); /* looks harder for their flaws */
bool baseline_name_flaws(Analysis *analysis, GError **error);  /* fails if no test is sound */

/* gather.c: the mutants that the settings ask for. */
bool gather_check(const Settings *settings, GError **error);
bool gather_wants_sql(const SqlMutant *mutant, void *analysis);
void gather_mutants(Analysis *analysis);

/* judge.c: gives a mutant its verdict. Thread-safe. */
bool judge_mutant(Analysis *analysis, Worker *worker, Mutant *mutant, GError **error);

/* version.c: changes with the files below this folder, the programs, the settings and the starting state. It
 * is 0 if that cannot be told. */
uint64_t version_of(Analysis *analysis, Worker *worker);

/* witness.c: looks for the rows that tell a surviving SQL mutant from its original. */
bool witness_find(Analysis *analysis, Worker *worker, Mutant *mutant, GError **error);
