/* Rows as lines of CSV or JSON. */
#pragma once

#include "db/load.h"

void records_append_csv_header(GString *out, const DbTarget *target);
void records_append_csv(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows);
void records_append_jsonl(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows);

/* A JSON string; null for NULL. */
void records_append_json_text(GString *out, const char *text);

/* "name": value, with nothing lost: a blob is {"blob": "00ff"}, and text that is not UTF-8 {"bytes": "ff"}.
 */
void records_append_json_member(GString *out, const char *name, const SqlValue *value);
void records_append_json_value(GString *out, const SqlValue *value); /* the value alone */
