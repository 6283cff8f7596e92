/* Learns which pages of a file are written from SQLite's own rollback journals and write-ahead logs, which we
 * can still read after SQLite has deleted them. The first is laid ready and held open. A thread opens later
 * ones as they appear; if it is too late for one, or anything else is amiss, we say that we do not know. */
#pragma once

#include "db/pages.h"

typedef struct Journals Journals;

Journals *journals_new(const PageFile *file);
void journals_free(Journals *journals);

/* Forgets what was written so far. */
void journals_arm(Journals *journals);

/* Adds the pages that may have been written since. False if we do not know them. */
bool journals_collect(Journals *journals, GHashTable *pages);
