/* Runs the program under exploration, each time on a pristine copy of the database. */
#pragma once

#include "explore/input.h"
#include "explore/trace.h"
#include "run/suite.h"

typedef struct Program Program;

Program *program_new(Session *session, const Settings *settings, Sites *sites, GError **error);
void program_free(Program *program);

Input *program_first_input(const Settings *settings, Arena *arena, GError **error);
Case program_case(const Program *program, const Input *input, Arena *arena);

/* The first call also checks that the program can be explored. The caller frees the trace. */
Trace *program_trace(Program *program, const Input *input, CaseResult *result, GError **error);

/* Without tracing, and so at full speed. */
bool program_run(Program *program, const Input *input, bool observe, CaseResult *result, GError **error);

/* What is wrong with a run, such as "crashes with SIGSEGV"; or NULL. */
const char *program_problem(const CaseResult *result);

/* Why no statement was seen so far; NULL once one was. */
const char *program_silence(const Program *program);
