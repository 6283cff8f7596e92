/* Private to the session and the running of a case. */
#pragma once

#include "run/run.h"

struct Worker {
    Session *session;
    const Settings *settings;
    int index;
    DbCopy *copy; /* NULL until it is first used */
};

/* Replaces a copy that cannot be trusted to reset. */
bool worker_renew(Worker *worker, GError **error);

/* Adds a case's given rows to the copy, and runs its given SQL. */
bool worker_give(Worker *worker, const Case *test, double seconds, GError **error);
