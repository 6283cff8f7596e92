/* generate --invalid: a test script with rows that each break one constraint, and their valid twins. */
#pragma once

#include "config/settings.h"
#include "db/expect.h"

typedef struct {
    const char *table, *name;
    DbConstraintKind kind;
    size_t rows;        /* that break it alone */
    const char *reason; /* why there is none */
} ConstraintReport;

typedef struct {
    const char *table, *column;
    const char *advice;
} MissingConstraint;

typedef struct {
    Arena arena;
    GPtrArray *constraints; /* ConstraintReport */
    GPtrArray *missing;     /* MissingConstraint */
    const char *destination;
} InvalidReport;

/* Writes the script. The user's database is at most read. */
InvalidReport *generate_invalid(const Settings *settings, GError **error);

/* Constraints that names and keys suggest, but that the table lacks. `guessed` is from db_guess_keys. */
void invalid_list_missing(const DbTable *table, const GPtrArray *guessed, InvalidReport *report);

void invalid_report_free(InvalidReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InvalidReport, invalid_report_free)
