/* Tests, their costs and the requirements that they cover, as numbers. Lists of tests are GArrays of
 * uint32_t. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t count;
    size_t *starts; /* count + 1 of them */
    uint32_t *items;
} Sets;

static inline uint32_t sets_size(const Sets *sets, uint32_t set)
{
    return (uint32_t)(sets->starts[set + 1] - sets->starts[set]);
}

static inline size_t sets_total(const Sets *sets)
{
    return sets->starts[sets->count];
}

/* Declares a pointer to each item in turn. NOLINTBEGIN(bugprone-macro-parentheses) */
#define SET_EACH(item, sets, set)                                                                            \
    for (const uint32_t *item = (sets)->items + (sets)->starts[set],                                         \
                        *item##_end = (sets)->items + (sets)->starts[(set) + 1];                             \
         item < item##_end; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline GArray *list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(uint32_t));
}

static inline void list_add(GArray *list, uint32_t item)
{
    g_array_append_val(list, item);
}

static inline uint32_t list_at(const GArray *list, size_t index)
{
    return g_array_index(list, uint32_t, index);
}

GArray *list_up_to(uint32_t count);                   /* 0, 1, ... */
void list_assign(GArray *list, const GArray *source); /* replaces its items */
void list_sort(GArray *list);
void list_sort_by(GArray *list, const double *keys); /* ascending; equal ones keep their order */

/* A matrix's own problem has only `covers`, in any order, `costs` and `coverers.count`. Its parts have it
 * all, with ascending sets of which none is empty. */
typedef struct {
    Sets covers;   /* of each test, the requirements */
    Sets coverers; /* of each requirement, the tests */
    double *costs;
    uint32_t *ids;   /* each test's number in the matrix */
    double *weights; /* of the requirements: 1 at first. The search for a cover keeps their prices here */
    bool lost;       /* a requirement was left out because no test remained for it */
} Problem;

typedef enum { FATE_OPEN, FATE_DROPPED, FATE_TAKEN } Fate;

/* The tests that were taken so far, by id. */
typedef struct {
    GArray *tests;
    double cost;
} Choice;

/* What remains when each test meets its Fate, and the `settled` requirements are left out. Taken tests settle
 * theirs, and are added to `choice`. Any of the three may be NULL. */
Problem *problem_part(const Problem *problem, const uint8_t *fates, const bool *settled, Choice *choice);
Problem *problem_of(const Problem *problem, const GArray *tests); /* the part with those alone */

/* Frees *problem, and puts that part of it in its place. */
void problem_narrow(Problem **problem, const uint8_t *fates, const bool *settled, Choice *choice);

void problem_free(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_free)

double problem_cost(const Problem *problem, const GArray *tests);
void problem_to_ids(const Problem *problem, GArray *tests);
void problem_from_ids(const Problem *problem, GArray *ids); /* leaves out those that it lacks */

/* Removes the tests that the others make needless, dearest first. */
void problem_prune(const Problem *problem, GArray *tests);

/* Searches count their steps, so that they give the same result on any machine unless the time runs out. */
typedef struct {
    double steps;     /* that are left */
    int64_t deadline; /* as g_get_monotonic_time */
} Effort;

static inline bool effort_left(const Effort *effort)
{
    return effort->steps > 0 && g_get_monotonic_time() < effort->deadline;
}
