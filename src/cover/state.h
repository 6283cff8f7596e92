/* generate --cover: a small state in which statements' rules are covered. */
#pragma once

#include "generate/generate.h"

typedef struct {
    const char *statement;  /* its name */
    const char *key, *kind; /* the rule's */
    const char *needs;      /* "an order whose shipped_at is NULL" */
    const char *query;      /* returns a row if it is covered */
    const char *parameters; /* the statement's values in that query, for people; or NULL */
    bool covered;           /* in the final state, by the engine's word */
} CoverGoal;

typedef struct {
    Arena arena;
    GenerateReport *state;
    GPtrArray *goals; /* CoverGoal */
    size_t skipped;   /* statements of the file, with --keep-going; the notes name them */
    double seconds;   /* of the search alone */
} CoverReport;

/* As `generate`: after any error nothing has been written. */
CoverReport *cover_state(const Settings *settings, const GenerateHooks *hooks, GError **error);

/* Inline, as its callers are outside this module. */
static inline void cover_report_free(CoverReport *report)
{
    generate_report_free(report->state);
    arena_clear(&report->arena);
    g_free(report);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CoverReport, cover_report_free)
