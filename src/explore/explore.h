/* Finds inputs that take a C program along every branch (docs/explore.md). */
#pragma once

#include "cases/case.h"
#include "config/settings.h"
#include "explore/input.h"

/* An input that is worth keeping. */
typedef struct {
    Input *input;
    int status;
    const char *problem;   /* "crashes with SIGSEGV", "hangs"; or NULL */
    const Site *last_site; /* before that; or NULL */
    GArray *features;      /* uint64_t: what it covers */
    bool is_unfit;         /* it crashed or hung, if perhaps as another did */
    Case test;             /* with its expectation only if cases are to be saved */
} Find;

typedef struct {
    Arena arena;
    Sites sites;
    GPtrArray *finds; /* Find: a set from which none can go, those without given rows first */
    size_t edges_taken, runs, queries;
    bool ran_out_of_time;
    const char *warning; /* or NULL */
} Exploration;

/* `show`, unless NULL, is called before each auxiliary query. */
Exploration *explore(const Settings *settings, void (*show)(const char *sql), GError **error);

/* Inline, as its callers are outside this module. */
static inline void exploration_free(Exploration *exploration)
{
    if (exploration)
        arena_clear(&exploration->arena);
    g_free(exploration);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exploration, exploration_free)
