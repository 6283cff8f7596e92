/* Private: tells what kind of statement a stream of tokens is. */
#pragma once

#include "rules/shape.h"

/* Start with `kind` as SHAPE_OTHER, and the rest zeroed. */
typedef struct {
    ShapeClass kind;
    SqlToken last;
    bool has_verb, has_from, has_table, has_ended, is_script;
    bool writes, is_volatile, is_catalog;
} Classifier;

/* `rest` is just past `token`. */
void classifier_add(Classifier *classifier, SqlToken token, const SqlLexer *rest);

/* All but the key. */
Shape classifier_shape(const Classifier *classifier);

bool is_volatile_function(SqlToken name);

/* The normal text of shape_of, for any part of a statement. */
void shape_normalise(SqlDialect dialect, const char *text, size_t length, GString *out);
