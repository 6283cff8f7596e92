/* A database file that is built under another name, so that nothing is at its path until it is whole. */
#pragma once

#include "base/error.h"

typedef struct NewFile NewFile;

/* Takes over a draft that a killed run left behind. */
NewFile *new_file_start(const char *path, GError **error);
const char *new_file_draft(const NewFile *file);
bool new_file_publish(NewFile *file, GError **error);

/* Removes the draft, as a signal does, unless it was published. NULL is allowed. */
void new_file_free(NewFile *file);
