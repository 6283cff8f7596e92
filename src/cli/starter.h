/* The text of a first dbassay.yaml. */
#pragma once

#include "generate/site.h"

/* `db` is what the site plans on. Paths are made absolute if `elsewhere`, for a file in another folder. */
bool starter_write(GString *out, const Site *site, Db *db, bool elsewhere, GError **error);
