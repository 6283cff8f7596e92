#pragma once

#include <glib.h>
#include <stdbool.h>

/* Instruments a file of unoptimised bitcode with debug information, in place. */
bool pipeline_run(const char *path, bool keep_debug_info, GError **error);
