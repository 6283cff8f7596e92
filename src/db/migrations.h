/* The SQL files of migration tools. */
#pragma once

#include "base/error.h"

/* The paths of the files that migrate up, in the order of their versions. An ERROR_INPUT if there is none. */
GPtrArray *db_list_migrations(const char *folder, GError **error);

/* Blanks the lines that migrate down, in a file that holds both directions. */
void db_keep_up_part(char *text);
