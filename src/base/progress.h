/* A progress bar on standard error. It draws only on a terminal. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct Progress Progress;

Progress *progress_new(uint64_t total);
/* Counts `done` more units. Thread-safe. NULL progress is allowed. */
void progress_advance(Progress *progress, const char *label, uint64_t done);
void progress_free(Progress *progress); /* erases the bar */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)
