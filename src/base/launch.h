/* Private to process.c: starts a program without the fork that g_spawn needs for a hook. A fork takes time in
 * proportion to our memory, and with 50 MB more than a small program's whole run. */
#pragma once

#include "base/process.h"

#include <sys/types.h>

enum { LAUNCH_STREAMS = 4, LAUNCH_FAILED = 127 };

typedef struct {
    const char *const *argv;
    char **environment;
    const char *folder; /* or NULL */
    const int *streams; /* its only descriptors, LAUNCH_STREAMS of them. The last may be -1 */
    ProcessHook prepare;
    bool changes_user; /* in `prepare`, for which the child needs memory of its own */
} Launch;

/* The child's id, or -1 with errno set. */
pid_t launch(const Launch *spec);
