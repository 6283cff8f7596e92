/* The differences between two databases of one engine, as text, JSON or a SQL patch. */
#pragma once

#include "config/settings.h"
#include "db/db.h"

#include <stdio.h>

/* Writes what turns `a` into `b`, as the settings' diff_format, examined, mask and limit say. Remarks for
 * people go to `notes`. */
bool database_diff(Db *a, Db *b, const Settings *settings, FILE *out, FILE *notes, bool *differ,
                   GError **error);
