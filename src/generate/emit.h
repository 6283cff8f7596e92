/* Makes a batch's rows on all threads, and writes them in order. */
#pragma once

#include "db/load.h"
#include "generate/batch.h"

typedef enum {
    EMIT_INSERT,      /* with the late links NULL */
    EMIT_LATE_UPDATE, /* sets them */
    EMIT_FINAL,       /* as the rows end up */
} EmitMode;

/* Rows go in blocks of so many, from the first; a block is one statement of a script. */
uint64_t emit_block_rows(const Batch *batch);

/* Writes `count` rows from `first` on, through one sink. */
bool emit(const Batch *batch, EmitMode mode, uint64_t first, uint64_t count, DbLoad *load, GError **error);
