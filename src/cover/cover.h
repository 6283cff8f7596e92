/* Adds the few rows that make a SELECT return a row. The engine confirms each answer. */
#pragma once

#include "config/settings.h"
#include "db/db.h"

/* Not thread-safe. Making one costs some milliseconds, so keep it for all questions to one database. */
typedef struct Cover Cover;

/* `db` is a private copy, or will be rolled back. All three must outlive the cover, and no other thread may
 * use `schema`. Of the settings, those count that generate_given reads. */
Cover *cover_new(Db *db, DbSchema *schema, const Settings *settings);
void cover_free(Cover *cover);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cover, cover_free)

typedef enum {
    COVER_FAILED,    /* the error is set: the engine refuses the SELECT (ERROR_REJECTED), or is gone */
    COVER_NOT_FOUND, /* the database is as it was */
    COVER_ALREADY,   /* it returns a row as it is */
    COVER_ADDED,
} CoverOutcome;

/* Call these within db_begin. The rows stay in the transaction. `script`, unless NULL, gets the statements
 * that add the same rows to the same state. Texts have literals in place of parameters (sql_rewrite_bind). */
CoverOutcome cover_select(Cover *cover, const char *select, GString *script, GError **error);

/* Rows on which two statements differ. `difference` is their mutant_difference, which confirms it. */
CoverOutcome cover_difference(Cover *cover, const char *original, const char *mutant, const char *difference,
                              GString *script, GError **error);
