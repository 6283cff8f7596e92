/* Private: the file to which test runners append their marks (docs/suites.md). Not thread-safe. */
#pragma once

#include "tap/tap.h"

typedef struct {
    const char *file; /* or NULL */
    int line;
    bool is_given;    /* if so, without a file it is outside the project */
    int64_t position; /* of the marks, once it was given */
} Place;

/* Start with a zeroed one. */
typedef struct {
    Arena arena;
    GPtrArray *tests;      /* TapTest */
    GHashTable *by_name;   /* TapTest */
    GHashTable *processes; /* each that has marked, to its open span or NULL */
    GHashTable *callers;   /* a process to the Place that it gave for its next statement */
    int last_caller;
    GPtrArray *spans, *open;
    int64_t position; /* of the next line */
    bool has_failure;
} Marks;

void marks_reset(Marks *marks);
void marks_clear(Marks *marks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Marks, marks_clear)

/* Takes the whole lines of `text`, which starts at `position`, and ignores those that make no sense. */
void marks_add(Marks *marks, const char *text, size_t length);

/* Ends the tests that are still open, without an outcome. */
void marks_finish(Marks *marks);

/* Whether it matters to marks_test_at which process asks. */
bool marks_need_process(const Marks *marks);

/* Whether marks_test_at may look at the parents of that process. */
bool marks_need_ancestors(const Marks *marks, int process);

/* Where the process said that its statement at `position` comes from; 0 stands for the last that said so. */
Place marks_take_caller(Marks *marks, int process, int64_t position);

/* NULL if it was in none. */
const char *marks_test_at(const Marks *marks, int process, int64_t position);
