/* Users' text files and names. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Reads a file ("-" is standard input) as UTF-8, without its byte-order mark and with its line ends as LF. A
 * file that is not UTF-8, or is larger than `limit` bytes (a power of two, from 1 KiB), is an ERROR_INPUT
 * that says so. */
char *text_read_file(const char *path, size_t limit, GError **error);

/* Replaces a file ("-" is standard output) atomically, through any link, and keeps its permissions. */
bool text_write_file(const char *path, const char *text, GError **error);

/* The number of the line that `at` is on, from 1. */
size_t text_line_at(const char *text, const char *at);

/* The candidate that `name` is most likely a misspelling of, or NULL. `candidates` ends with NULL. */
const char *text_nearest(const char *name, const char *const *candidates);

/* To end a message with: `; did you mean "nearest"?`, or an empty string. The caller frees it. */
char *text_suggest(const char *name, const char *const *candidates);

/* Whether a part of `text` matches `pattern`, in any letter case. * is any text, and ? any character. */
bool text_holds(const char *text, const char *pattern);

/* For qsort and g_ptr_array_sort on strings: bytewise. */
int text_compare_at(const void *left, const void *right);
