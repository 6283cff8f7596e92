/* Schema mutants: one constraint removed, weakened or tightened. */
#pragma once

#include "db/alter.h"
#include "rules/mutants.h"

/* Their families are remove, weaken and tighten. */
const MutationOperator *schema_operators(size_t *count);

typedef struct {
    const char *id; /* "schema:OPERATOR:HASH", of the table's name and the change */
    const MutationOperator *op;
    const char *before, *after; /* one of them may be empty */
    DbAlteration alteration;
} SchemaMutant;

/* SchemaMutant, of all operators, without those that the table's other constraints make equivalent. */
GPtrArray *schema_mutants(DbSchema *schema, Arena *arena);
