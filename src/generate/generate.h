/* The generate command's work, from settings to a filled database or files. */
#pragma once

#include "config/settings.h"
#include "db/schema.h"

typedef enum {
    TABLE_FILLED,
    TABLE_CAPPED,   /* got fewer rows than the target for every table; the note says why */
    TABLE_LEFT,     /* left alone: it holds rows, is skipped or kept, or is a migration tool's */
    TABLE_UNFILLED, /* the note gives the constraint and what the user can do */
} TableOutcome;

typedef struct {
    const char *name;
    TableOutcome outcome;
    uint64_t existing, deleted, added; /* `added` counts the rows that triggers made too */
    const char *note;                  /* or NULL */
    GPtrArray *columns;                /* in a dry run, a line for each column that says how it is filled */
} TableReport;

typedef struct {
    Arena arena;
    GPtrArray *tables;       /* TableReport, in the order of loading */
    GPtrArray *notes;        /* text */
    const char *destination; /* for people; without a password */
} GenerateReport;

typedef struct {
    /* Called before --replace deletes anything, with what it will delete. If `ask`, the user must agree. */
    bool (*confirm)(const char *deletions, bool ask, GError **error);
} GenerateHooks;

/* Unfilled tables are an ERROR_UNFILLED, or with `keep_going` part of the report. An impossible request is an
 * ERROR_INPUT. After any error nothing has been written. */
GenerateReport *generate(const Settings *settings, const GenerateHooks *hooks, GError **error);

void generate_report_free(GenerateReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GenerateReport, generate_report_free)
