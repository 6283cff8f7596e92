/* Private to the store. */
#pragma once

/* Raise the version when a table changes. A new table that readers can do without needs no new one. */
enum { STORE_VERSION = 1, STORE_APPLICATION_ID = 0x64626173 };

extern const char store_schema[];
