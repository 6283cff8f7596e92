/* Private: a Cover, and the search for one SELECT's rows. */
#pragma once

#include "cover/cover.h"
#include "cover/recording.h"
#include "generate/fill.h"
#include "generate/given.h"

#include <z3.h>

struct Cover {
    Arena arena;
    Db *db;
    DbSchema *schema;
    const Settings *settings;
    Run *run; /* for what it knows of the tables; NULL until it is needed */
    Z3_context z3;
    Z3_solver solver;
    unsigned effort;     /* the limit of one check */
    int models;          /* made in this context */
    uint64_t draws;      /* so far */
    GHashTable *drawers; /* by DbColumn */
    GHashTable *domains; /* from a foreign key's SqlDomain to the part that its parent's allows */

    bool *closed;           /* by table: it must get no rows */
    bool *missed;           /* by table: it was closed, and a search needed it */
    bool rehearsal;         /* as in DbLoadSpec */
    const GPtrArray *shown; /* DbTableUse, or NULL: columns that get values, though no condition reads them */
    GPtrArray *kept;        /* SELECTs that must go on returning a row */
    int spoilers;           /* solutions that were dropped for the sake of those */
    GPtrArray *history;     /* unless NULL, gets an Addition for each success */
};

typedef struct {
    Recording *statements, *tables;
} Addition;

/* A value that a refuted solution had against our wish. */
typedef struct {
    const DbColumn *column;
    SqlValue value;
} Refuted;

typedef struct {
    Cover *cover;
    Arena arena;
    GError *failure; /* after which no query runs */
    int attempt;
    GHashTable *answers;           /* a query to its rows */
    GHashTable *drawers;           /* a column and its conditions to a Drawer, or to NULL */
    GPtrArray **stored;            /* by table: some of its rows, each an array of SqlValue */
    GPtrArray *refuted, *proposed; /* Refuted: so far, and those of the last solution */
    int spoilers, doubts; /* solutions that spoiled a kept SELECT; wishes for validity that gave way, and
                             problems too hard */
    bool isolates;        /* rows get parents of their own */
} Search;

/* The rows, each an array of SqlValue, in the state before the search; NULL if the engine refuses. */
const GPtrArray *search_ask(Search *search, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Adds the table's rows that meet `where`, which starts with a space, to `stored`. Returns how many. */
guint search_load_rows(Search *search, const DbTable *table, const char *where);

/* Looks for rows that make `select` return one, and keeps them if `proof` then does. With `is_casual`, it
 * gives up soon. */
CoverOutcome cover_search(Cover *cover, const char *select, const char *proof, bool is_casual,
                          GString *script, GError **error);

/* Sets a flag for each SELECT that returns a row. Whatever they write is undone. */
bool cover_test(Cover *cover, const char *const *selects, size_t count, bool *covered, GError **error);

/* Ends a savepoint, whose work stays if it `keeps`. Passes on the `failure` of that work, which may be NULL.
 */
bool cover_settle(Cover *cover, const char *savepoint, bool keeps, GError *failure, GError **error);

/* Sets `run`, unless that is done. */
bool cover_survey(Cover *cover, GError **error);
