/* Labelled parameter sets for one statement, each confirmed by running it. */
#pragma once

#include "cases/case.h"
#include "config/settings.h"
#include "db/db.h"

typedef struct {
    GPtrArray *labels;   /* text */
    Case test;           /* its statement, its parameters, and what it did as the expectation */
    int64_t rows;        /* that its conditions match; -1 for an INSERT of VALUES */
    const char *refusal; /* the engine's message, or NULL */
} InputSet;

/* Where sets are tried: a private copy in the pristine state. */
typedef struct {
    const DbSchema *schema;
    const Settings *settings;
    /* A connection to it, which lasts until the next call of this function or `run`. */
    Db *(*connect)(void *data, GError **error);
    /* Runs the set's case, and fills in its refusal and its expectation. */
    bool (*run)(InputSet *set, void *data, GError **error);
    /* NULL if expectations are wanted. Fills in only the refusal, of a write to `table` that db_can_rehearse.
     * After false, `run` must be called next. */
    bool (*rehearse)(InputSet *set, const DbTable *table, double seconds, void *data);
    void *data;
} InputsBench;

typedef struct {
    GPtrArray *sets;    /* InputSet */
    GPtrArray *missing; /* the labels for which none was found */
} Inputs;

/* A statement that we cannot parse, or that the engine refuses whatever its values, is an ERROR_INPUT. */
Inputs *inputs_find(const InputsBench *bench, const char *sql, Arena *arena, GError **error);
