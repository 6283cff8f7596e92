/* What the reports share. Text for people goes through row_diff_append_name, so that an application's output
 * cannot command the terminal. */
#pragma once

#include "base/arena.h"
#include "check/row_diff.h"
#include "db/files/records.h"

#include <jansson.h>

void report_append_seconds(GString *out, double seconds);

/* Rounded down to a tenth, so that only the whole shows as 100. It is 0 if `all` is. */
double report_percent(size_t some, size_t all);

/* One line. Unless `is_whole`, a long one loses its middle. */
void report_append_line(GString *out, const char *text, bool is_whole);

/* Each line of `text`, which may be NULL, behind `prefix`. */
void report_append_lines(GString *out, const char *prefix, const char *text, bool is_whole);

/* A line with the first few names, if there are any. */
void report_append_run_by(GString *out, const GPtrArray *tests);

void report_append_json_texts(GString *out, const GPtrArray *texts); /* an array */

/* For jansson, which refuses what is not UTF-8. NULL gives null, and an empty array. */
json_t *report_json_text(const char *text);
json_t *report_json_texts(const GPtrArray *texts);
