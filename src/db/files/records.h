/* Rows as lines of CSV or JSON. */
#pragma once

#include "db/load.h"

void records_append_csv_header(GString *out, const DbTarget *target);
void records_append_csv(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows);
void records_append_jsonl(GString *out, const DbTarget *target, const SqlValue *cells, size_t rows);
