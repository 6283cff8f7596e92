/* Private to the session and the running of a case. */
#pragma once

#include "run/run.h"

struct Worker {
    Session *session;
    const Settings *settings;
    int index;
    DbCopy *copy;         /* NULL until it is first used */
    bool is_used;         /* the copy is as a case that repeats has left it */
    GHashTable *memories; /* a Case to its Memory */
    int64_t forgets_at;
};

/* What is kept of a case that repeats. */
typedef struct {
    DbSnapshot *start;   /* or NULL */
    uint64_t passed_end; /* the digest of a state that has met its expectations, or 0 */
} Memory;

/* It lasts until the next call, or until the worker is renewed. */
Memory *worker_memory(Worker *worker, const Case *test, GError **error);

/* Replaces a copy that cannot be trusted to reset. */
bool worker_renew(Worker *worker, GError **error);

/* Adds a case's given rows to the copy, and runs its given SQL. */
bool worker_give(Worker *worker, const Case *test, double seconds, GError **error);
