/* Runs cases, each from the pristine state and on a private copy. */
#pragma once

#include "base/process.h"
#include "cases/case.h"
#include "config/settings.h"
#include "db/copy.h"
#include "store/store.h"

/* The pristine state, and a worker for each job. */
typedef struct Session Session;

/* One thread uses a worker at a time. */
typedef struct Worker Worker;

/* The state is that of --db, or else the schema files' with generated rows. With neither it is an empty
 * SQLite database. `settings` must outlive the session, and the calling thread too. */
Session *session_open(const Settings *settings, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

SqlDialect session_dialect(const Session *session);

/* `index` is below settings->jobs. Its copy is made on first use. */
Worker *session_worker(Session *session, int index, GError **error);

/* A copy that belongs to no worker. Free it before the session. */
DbCopy *session_new_copy(Session *session, GError **error);

/* Calls `task` for each index below `count`, starting them in order, on up to settings->jobs threads with a
 * worker each. Once one returns false no more are started; that is a failure only if it set the error. */
typedef bool (*SessionTask)(Worker *worker, size_t index, void *data, GError **error);
bool session_each(Session *session, size_t count, SessionTask task, void *data, GError **error);

int worker_index(const Worker *worker);

/* Pristine between cases. After a case that ran out of time it may be another copy, at another address. */
DbCopy *worker_copy(Worker *worker);

/* Makes it pristine after a case that `repeats`. */
bool worker_reset(Worker *worker, GError **error);

typedef bool (*ProcessLauncher)(const ProcessSpec *command, ProcessResult *result, void *data,
                                GError **error);

/* All optional. */
typedef struct {
    const char *const *environment; /* "NAME=value" or "NAME", applied last */
    const DbUrl *address;           /* what a command is given, and a SQL case connects to, for the copy's */
    double time_limit;              /* seconds; it counts if it is shorter than the case's */
    bool unchecked;                 /* only run it: it passes unless it is broken or runs out of time */
    bool observe;                   /* fill in the result's `seen` */
    bool keeps_met;                 /* in `seen`, changes that were as expected stay as the case has them */

    /* The case will run again and again. Its starting state is kept, the copy is left for worker_reset, and
     * it is judged only up to its first failure. */
    bool repeats;
    ProcessLauncher launch; /* runs a command in place of process_run */
    void *launcher;

    /* Called for a SQL case, in its starting state, with the connection that will run it. It returns the
     * statement to bind and run instead, which is then freed, or NULL for the case's own. */
    char *(*rewrite)(const Case *test, Db *db, void *data);
    void *data;
    ProcessHook before_exec; /* of a command */
} CaseHooks;

/* Start with a zeroed one. */
typedef struct {
    Arena arena;
    Outcome outcome;
    double seconds;        /* that the command or the statement took */
    const char *message;   /* why it did not pass, in lines; or NULL */
    const char *diff;      /* the rows that it changed, if it did not pass; or NULL */
    ProcessResult process; /* of a command; `out` is NULL if none ran */
    const char *refusal;   /* the engine's message, if it refused the statement */
    size_t changed_rows;
    CaseExpect seen; /* the expectation that would have held exactly, for saving */
    unsigned unmet;  /* the CasePart bits of the expectations that did not hold */
} CaseResult;

void case_result_clear(CaseResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CaseResult, case_result_clear)

/* Sets the case up, runs it, judges it, and resets the copy. Whatever the case does is an outcome; false
 * means that the worker itself failed. `hooks` may be NULL. */
bool worker_run_case(Worker *worker, const Case *test, const CaseHooks *hooks, CaseResult *result,
                     GError **error);

/* For a command that is no case: what it needs in its environment to find `address`, or the copy if that is
 * NULL. The caller resets the copy afterwards. */
GStrv worker_environment(Worker *worker, const DbUrl *address, GError **error);
