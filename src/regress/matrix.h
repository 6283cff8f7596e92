/* A suite's named tests, and where they come from. */
#pragma once

#include "base/error.h"
#include "regress/problem.h"
#include "store/store.h"

#include <stdio.h>

typedef struct MatrixSlot MatrixSlot;

/* Its requirements are those that some test covers. */
typedef struct {
    Problem problem;
    GPtrArray *names;

    Arena arena;
    size_t test_room, item_room;
    MatrixSlot *slots; /* a hash table of the requirements */
    size_t slot_count;
} Matrix;

Matrix *matrix_new(void);
void matrix_free(Matrix *matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matrix, matrix_free)

/* `keys` are any numbers that tell requirements apart, and may repeat. */
void matrix_add(Matrix *matrix, const char *name, double cost, const uint64_t *keys, size_t count);

/* From each name to its test's number plus 1. */
GHashTable *matrix_index(const Matrix *matrix);

/* A line for each test: name, tab, cost, tab, requirements with spaces between. "-" is standard input. */
Matrix *matrix_read(const char *path, GError **error);
Matrix *matrix_parse(FILE *file, const char *name, GError **error);

bool matrix_parse_cost(const char *text, double *cost);

/* The tests that a file names, one a line. The caller frees the list. */
GArray *matrix_read_order(const Matrix *matrix, const char *path, GError **error);

/* The matrix at `path`, with the tests of `suite` in place of its own. */
Matrix *matrix_read_faults(const Matrix *suite, const char *path, GString *notes, GError **error);

/* The tests of a run whose flag, by id, is set; all if `wanted` is NULL. `kinds` names the kinds of
 * requirement that count; all if it is empty. */
Matrix *matrix_of_run(Store *store, const bool *wanted, const GPtrArray *kinds, GError **error);

/* From tracefiles that hold a test's coverage each, or one under each TN, and JUnit files with the tests'
 * names and times. A folder stands for its files. It appends any remarks to `notes`, a line each. */
Matrix *matrix_import(const GPtrArray *lcov_paths, const GPtrArray *junit_paths, GString *notes,
                      GError **error);

/* Its steps, on the text of one file each: all JUnit files come first. */
typedef struct Import Import;
Import *import_new(void);
bool import_junit(Import *import, const char *text, GError **error);
bool import_lcov(Import *import, char *text, const char *path, GError **error);
void import_free(Import *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Import, import_free)
