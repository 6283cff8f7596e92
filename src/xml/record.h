/* What a trial leaves behind: entries of the run store, and test cases. */
#pragma once

#include "xml/trial.h"

/* The message is a test, and each mutant a requirement that it covers if the mutant was killed. `files` has
 * each mutant's file, or is NULL. */
void xml_record(Store *store, const char *name, const XmlTrial *trial, const char *const *files);

/* Only the findings of the original's first exchange. */
void xml_record_trouble(Store *store, const char *name, const XmlTrial *trial);

/* Adds the original and its killed mutants, if there are any. The cases live in `arena`. */
void xml_add_cases(GPtrArray *cases, const char *name, const XmlTrial *trial, GPtrArray *command,
                   bool is_http, Arena *arena);
