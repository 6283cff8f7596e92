/* The rows of a state that break its constraints, those that the configuration adds, or invariants. */
#pragma once

#include "config/settings.h"
#include "db/db.h"

typedef struct {
    const char *table;   /* NULL for an invariant */
    const char *name;    /* of the constraint */
    const char *trouble; /* why it could not be checked, or NULL */
    uint64_t count;      /* of offending rows; 0 for a condition that is not true */
    GPtrArray *names;    /* of the columns */
    GPtrArray *rows;     /* the first ones, as arrays of SqlValue */
} AuditFinding;

typedef struct {
    Arena arena;
    size_t checked;
    size_t skipped;      /* invariants that compare with a state before */
    GPtrArray *findings; /* AuditFinding */
} Audit;

/* Follows the settings' tables, invariants, examined and limit. It only reads. */
Audit *audit_database(Db *db, const Settings *settings, GError **error);

void audit_free(Audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)

void audit_append_text(GString *out, const Audit *audit);
void audit_append_json(GString *out, const Audit *audit);
