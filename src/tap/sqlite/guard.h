/* Private: has the kernel ask us before a SQLite that we could not redirect opens a file for writing: one in
 * a static or a Go program, or in one that lost LD_PRELOAD. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Guard Guard;

/* `allows` gets an absolute path, on a thread of the guard's. */
Guard *guard_new(bool (*allows)(const char *path, void *data), void *data, GError **error);
void guard_free(Guard *guard);

/* For a child, between fork and exec. It holds for all that the child starts. */
void guard_enter(void *guard);
