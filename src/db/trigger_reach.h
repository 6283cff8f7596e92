/* The tables that a trigger may touch, on any event and through the routines that it calls. */
#pragma once

#include "db/schema.h"

typedef struct {
    GPtrArray *written, *read; /* names, without schema */
    bool dynamic;              /* it runs SQL from a string, so the lists may lack some */
} DbTriggerReach;

DbTriggerReach db_trigger_reach(const DbSchema *schema, const DbTrigger *trigger, Arena *arena);

/* Looks a name up in a schema's routines or views, in any case. */
const char *db_find_source(GHashTable *sources, const char *name);

/* Appends the source of each of `names` that has one, unless `bodies` holds it. */
void db_add_sources(GPtrArray *bodies, GHashTable *sources, const GPtrArray *names);
