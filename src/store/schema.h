/* Private to the store. */
#pragma once

#include "store/store.h"

/* Raise the version when a table changes. A new table that readers can do without needs no new one. */
enum { STORE_VERSION = 1, STORE_APPLICATION_ID = 0x64626173 };

extern const char store_schema[];

/* Keeps other threads out, for several statements that belong together. */
GRecMutexLocker *store_lock(Store *store);

/* Notes that the file holds what no dbassay wrote. */
void store_damaged(Store *store);
