/* Folders of database files on a private server. Files that were made equal share a time, until one is
 * written. */
#pragma once

#include "db/pages.h"

/* The names of the files that may differ, or that one folder lacks. */
GPtrArray *pg_mirror_differences(const char *a, const char *b);

/* Adds the pages of a file that differ, numbered from `first` + 1. */
bool pg_mirror_compare(const char *a, const char *b, const char *name, uint32_t first, GHashTable *pages,
                       GError **error);

/* Makes `to` equal to `from`, by writing the pages that differ. */
bool pg_mirror_update(const char *to, const char *from, GError **error);

/* Makes a folder `to` equal to `from`, for reading only. It shares the files that `from` has of `pristine`.
 */
bool pg_mirror_save(const char *to, const char *from, const char *pristine);

enum { PG_PAGE_SIZE = 8192, PG_SEGMENT_PAGES = 131072 };
