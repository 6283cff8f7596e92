/* Private: the executions that the stand-in notes in a file, without waiting for us (runtime/sqlite/wire.h).
 */
#pragma once

#include "tap/listener.h"

typedef struct Tally Tally;

Tally *tally_new(Tap *tap, GError **error);
void tally_free(Tally *tally);

/* Before a run: takes back the grants for the shape of its mutant. */
bool tally_begin(Tally *tally, GError **error);

/* After `link` has observed a text: the WireGrant bits for its process. */
int tally_grant(Tally *tally, TapLink *link, uint64_t skeleton, const char *text);

/* Observes what has been noted. Call it before `link` observes, which it tells of any DDL; and at a run's
 * end, with NULL. */
void tally_read(Tally *tally, TapLink *link);
