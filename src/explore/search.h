/* Private: the state of an exploration. */
#pragma once

#include "base/progress.h"
#include "explore/aim.h"
#include "explore/explore.h"
#include "explore/program.h"
#include "explore/smt.h"

typedef struct {
    Input *input;
    Trace *trace;
    unsigned holders; /* it goes with the last task that needs it */
} Run;

/* What a task could gain, the most first. */
typedef enum {
    RANK_EDGE,    /* an edge that no run has taken */
    RANK_CONTEXT, /* one that none has taken within these calls */
    RANK_GUESS,   /* whatever a changed input may lead to */
    RANK_PATH,    /* a known edge after other branches, which may have set a flag */
    RANK_ROWS,    /* an edge that needs new rows */
    RANKS,
} Rank;

/* To take one of a run's branches another way; or, without a run, to try an input. */
typedef struct {
    Run *run;
    size_t branch, outcome;
    Input *input;
} Task;

typedef struct {
    const Settings *settings;
    Exploration *result;
    Arena *arena;
    Session *session;
    Program *program;
    Advisor *advisor;
    Smt *smt;
    Progress *progress;
    double seconds;
    int64_t deadline;
    GError *failure;

    const Input *first;
    GQueue queues[RANKS];
    GHashTable *features; /* that any run has covered */
    GHashTable *attempts; /* by feature */
    GHashTable *known;    /* the hashes of inputs, tasks and hints so far */
    GPtrArray *finds;
    size_t kept_terms;
    size_t conditions; /* on all the routes that were followed */
    size_t work_limit; /* for other ways through known edges; each gain raises it */
    uint64_t sought;   /* the feature of the task in hand... */
    bool found;        /* ...and whether a run has shown it */
} Search;

/* search.c */
bool search_is_over(const Search *search);
bool search_is_new(Search *search, uint64_t hash);
void search_add_input(Search *search, Rank rank, Input *input);
bool search_try(Search *search, const Input *input); /* runs it unless it has run; gives `found` */
void search_run(Search *search);

/* flip.c: gives why it failed, which means nothing if it did not. */
Miss search_flip(Search *search, const Task *task, bool adds_rows);

/* hints.c */
void search_take_hints(Search *search, const Run *run, bool has_gained);
