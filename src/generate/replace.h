/* --replace: empties the tables that are to be filled. */
#pragma once

#include "generate/fill.h"
#include "generate/generate.h"

/* `spared` is the schema files' scratch database, or NULL. `hooks` is NULL if the user has agreed already. In
 * a dry run it only plans as if they were empty. */
bool replace_rows(Run *run, Db *spared, const GenerateHooks *hooks, bool ask, GError **error);
