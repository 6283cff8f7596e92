/* Numbered files in a folder: STEM-0001.xml and so on. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#include <stdint.h>

typedef struct XmlFolder XmlFolder;

/* Numbers are as wide as `count` needs. With several `jobs`, another thread does the writing. */
XmlFolder *xml_folder_open(const char *path, const char *stem, int64_t count, int jobs, GError **error);

/* Returns the file's path, which lasts until the next call. */
const char *xml_folder_add(XmlFolder *folder, const char *text);

/* A file that *.xml does not take in. Returns its path. */
const char *xml_folder_add_other(XmlFolder *folder, const char *name, const char *text, Arena *arena);

bool xml_folder_has_failed(XmlFolder *folder);

/* Frees it. If `complete`, the files then appear together, and it tells whether they did. */
bool xml_folder_close(XmlFolder *folder, bool complete, GError **error);
