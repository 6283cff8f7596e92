/* What a program leaves in the folder that COVERAGE_FOLDER_VARIABLE names.
 *
 * HASH.map  A unit's requirements and mutants, one a line, with tabs between fields that are escaped as in C:
 *             f FILE NAME LINE      the function of the lines that follow
 *             n FLAG LINE LINES     a node; e, p and d, with a description last: an edge, path, def-use pair
 *             m NODE OPERATOR LINE COLUMN SWITCH BEFORE AFTER SOURCE     NODE counts the function's from 0
 *             i FLAG OTHER          FLAG counts as set if OTHER does, by the lines so far
 * live.*    A process's flags, mapped into its memory so that they outlast a crash: for each unit a
 *           CoverageRecord and `count` bytes, padded to whole pages.
 * log       Flags that were cleared when a test ended: each CoverageRecord has `count` uint32_t after it. */
#pragma once

#include <stdint.h>

#define COVERAGE_FOLDER_VARIABLE "DBASSAY_C_COVERAGE"
#define COVERAGE_FLOW_VARIABLE "DBASSAY_C_PATHS" /* if set, paths and def-use pairs are recorded too */

/* A SWITCH, whose upper 32 bits tell the function. The milliseconds of processor time for a process, and for
 * one test, may follow. A process that passes them leaves a file, named as that of the marks with
 * LATE_SUFFIX. */
#define MUTANT_VARIABLE "DBASSAY_C_MUTANT"
#define LATE_SUFFIX "-late"
enum {
    MUTANT_OWN_DIGITS = 8
}; /* the last of a SWITCH; with zeros, the function runs as for a mutant, with none */

/* A folder, in which a program that might reach a database past the tap leaves "static" or "client". */
#define RISKS_VARIABLE "DBASSAY_RISKS"

typedef struct {
    uint64_t unit;
    int64_t position; /* the size of the file of marks */
    int32_t process, parent;
    uint32_t count;
    uint32_t size; /* in a live file, with the record and the padding */
} CoverageRecord;

/* The pass makes one for each unit, as five words. */
typedef struct CoverageUnit {
    CoverageRecord *record; /* the flags follow it */
    const char *hash, *map;
    uintptr_t count;
    struct CoverageUnit *next;
} CoverageUnit;

/* Each program and shared library has a runtime of its own, so none points into one that was unloaded. */
#pragma GCC visibility push(hidden)
extern const volatile char *dbassay_next_mark; /* not 0 once a test has begun or ended */
extern char dbassay_flow;
extern uint64_t dbassay_mutant;
void dbassay_cover_unit(CoverageUnit *unit);
void dbassay_change_test(void);
void dbassay_nothing(void); /* stands for a removed call */
#pragma GCC visibility pop
