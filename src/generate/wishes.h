/* Checks the settings against the schema, and hands them to the tables. */
#pragma once

#include "generate/fill.h"

bool wishes_apply(Run *run, GError **error);

/* Reads what a user typed as a value of the column. */
bool wishes_parse_value(const Fill *fill, int column, const char *text, SqlValue *value, GError **error);
