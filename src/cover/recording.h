/* A load that keeps its rows, to write them later. */
#pragma once

#include "db/load.h"

typedef struct Recording Recording;

Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

DbLoad *recording_load(Recording *recording); /* which is not to be freed */

/* Adds the inserted rows to the counts, which are by table. */
void recording_count(const Recording *recording, uint64_t *rows);

bool recording_replay(const Recording *recording, DbLoad *load, GError **error);
