/* Runs the commands of cases without starting them again: a program waits before its own code, and is forked
 * for each case. That spares the loader's work, and for Python and Ruby the interpreter's start. */
#pragma once

#include "base/process.h"
#include "tap/tap.h"

/* Those of one worker. */
typedef struct ForkServers ForkServers;

ForkServers *fork_servers_new(void);
void fork_servers_free(ForkServers *servers); /* before the tap that they use */

/* As process_run, to which it falls back for a program that cannot be forked. The tap's run has begun. */
bool fork_servers_run(ForkServers *servers, Tap *tap, const ProcessSpec *command, ProcessResult *result,
                      GError **error);
