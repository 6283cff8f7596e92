/* Checks the settings against the schema, and hands them to the tables. */
#pragma once

#include "generate/fill.h"

bool wishes_apply(Run *run, GError **error);
