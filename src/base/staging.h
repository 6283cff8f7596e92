/* Output that appears whole or not at all. Files are written in a private folder beside their place. */
#pragma once

#include "base/error.h"

typedef struct Staging Staging;

/* For one file at `path`, which may also be "-" or a device; those are written directly. */
Staging *staging_for_file(const char *path, GError **error);

/* For files in the folder `path`, which appears with them if it is missing. */
Staging *staging_for_folder(const char *path, GError **error);

/* Where a folder's files wait, for a caller that writes them itself. */
const char *staging_draft_folder(const Staging *staging);

/* In a folder: later writes append to that file. *is_new is whether this is its first use. */
bool staging_select(Staging *staging, const char *name, bool *is_new, GError **error);

bool staging_write(Staging *staging, const char *bytes, size_t size, GError **error);

/* Moves the files into place. */
bool staging_publish(Staging *staging, GError **error);

void staging_free(Staging *staging);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Staging, staging_free)

/* All the steps, for one file. A link to it and its permissions stay. */
bool staging_save(const char *path, const char *bytes, size_t size, GError **error);
