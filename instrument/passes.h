/* The passes, which pipeline.c runs. Each calls a part of runtime/c that does nothing until a variable of the
 * environment switches it on. */
#pragma once

#include "instrument/variant.h"

/* Tracing: a Variant of each function, which is instrumented once its variables are registers. */
GPtrArray *trace_pass_copy(Unit *unit);
void trace_pass_instrument(Unit *unit, const GPtrArray *copies);

/* Structural coverage and mutants. It changes the functions in place, and returns the variants that
 * record paths, which may run at any time. */
GPtrArray *coverage_pass(Unit *unit);

/* Makes such variants hubs, from which the others are chosen. Plan before anything takes the addresses of
 * functions, and apply it after all passes. */
GPtrArray *dispatch_plan(Unit *unit, const GPtrArray *variants);
void dispatch_apply(Unit *unit, const GPtrArray *hubs);
