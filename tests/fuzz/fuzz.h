/* What the targets share. seeds.py writes their first inputs, and must agree with each on its layout. */
#pragma once

#include "base/cleanup.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* As a file that text_read_file has accepted. The caller frees it. */
static inline char *fuzz_text(const uint8_t *data, size_t size)
{
    return g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
}

/* Ends `text` at its first "||" on a line of its own, and returns what follows that line. */
static inline char *fuzz_split(char *text)
{
    char *mark = strstr(text, "\n||\n");
    if (!mark)
        return text + strlen(text);
    *mark = '\0';
    return mark + strlen("\n||\n");
}

static TempFolder *fuzz_folder;

static inline void fuzz_remove_folder(void)
{
    temp_folder_free(fuzz_folder);
}

/* Writes a file of that name in a private folder. The caller frees its path. */
static inline char *fuzz_file(const char *name, const void *bytes, size_t size)
{
    if (!fuzz_folder)
        g_assert((fuzz_folder = temp_folder_new(NULL)) && atexit(fuzz_remove_folder) == 0);
    char *path = g_build_filename(temp_folder_path(fuzz_folder), name, NULL);
    g_assert(g_file_set_contents_full(path, size ? bytes : "", (gssize)size, G_FILE_SET_CONTENTS_NONE, 0600,
                                      NULL));
    return path;
}
