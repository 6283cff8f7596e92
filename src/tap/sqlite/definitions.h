/* Private: the CREATE statements of an application's database. A schema takes time to build, and suites keep
 * making and dropping tables. So a statement gets only those that it names, and all that keys, views and
 * triggers tie to them. */
#pragma once

#include "db/db.h"
#include "tap/listener.h"

/* Its one value is what definitions_new takes. */
extern const char definitions_query[];

typedef struct Definitions Definitions;

Definitions *definitions_new(const char *listing);
void definitions_free(Definitions *definitions);

bool definitions_are(const Definitions *definitions, const char *listing);

/* Gives the log what the parts leave out. */
void definitions_tell(const Definitions *definitions, Tap *tap);

/* The part that `statement` needs, as tap_schema gives it. */
const DbSchema *definitions_schema_for(Definitions *definitions, const char *statement, Tap *tap);
