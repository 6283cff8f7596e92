/* A batch while it is being compiled: first its links and domains, then its keys, then its steps. */
#pragma once

#include "generate/step.h"

typedef struct {
    Batch *batch;
    Fill *fill;
    const BatchSpec *spec;
    Arena *arena;
    const Solution *solution;
    GPtrArray *refs; /* in the order in which they are drawn */

    /* By column. */
    Ref **ref_of; /* the ref that sets it, or NULL */
    const SolveCluster **cluster_of;
    bool *pinned;
    Place *places;
    const Drawer **numbered; /* the drawer of a column that has a place */
} Draft;

/* Sets the solution, the refs and the batch's hull. */
bool draft_links(Draft *draft, GError **error);

/* Solves again so that other moments follow the row's creation, where drawing alone would not see to it. */
void draft_order_moments(Draft *draft, const SqlDomain *domains, const GArray *conditions);

/* Sets the places, and the batch's goal, candidates, grouping and guarantees. */
bool draft_keys(Draft *draft, GError **error);

/* Sets the batch's program. */
bool draft_steps(Draft *draft, GError **error);

/* The table's domains, with the given values in place of theirs. */
SqlDomain *draft_domains(const Fill *fill, const SqlDomain *base, const PinnedRow *pinned);

/* A ref of `link`, with NULL allowed as far as `hull` does. */
Ref *draft_ref(const Batch *batch, const Link *link, Source *source, const SqlDomain *hull);

/* A column that numbers its rows: nothing may change it once drawn. */
bool draft_is_surrogate(const Fill *fill, int column);

const Drawer *draft_drawer(const Draft *draft, int column, const SqlDomain *domain, bool distinct,
                           GError **error);
bool draft_has_specials(const Draft *draft, int column);

/* `in_branch`: its turns are those of a branch, which has only the first few. */
bool draft_cell(const Draft *draft, int column, const SqlDomain *domain, bool in_branch, Cell *cell,
                GError **error);

Nulls draft_nulls(const Batch *batch, const char *name, double rate, bool in_branch);
