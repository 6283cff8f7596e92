/* Child processes. No shell is involved, and a child dies with us, also after SIGKILL. Linux ties that to the
 * thread that started it, so start servers from a thread that outlives them. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Runs in the child before exec, on our memory, so it may only make system calls. */
typedef struct {
    void (*run)(void *data); /* or NULL */
    void *data;
} ProcessHook;

typedef struct {
    const char *const *argv;
    const char *const *environment; /* "NAME=value" to add and "NAME" to remove; may be NULL */
    const char *folder;             /* NULL: ours */
    const char *input;              /* NULL: an empty standard input */
    bool unprivileged;              /* under root, run as "nobody" */
    int stop_signal;                /* what ends it, from process_stop or at our death; 0: SIGKILL */
    double time_limit;   /* process_run: seconds, after which all that it started is killed; 0: none */
    size_t output_limit; /* process_run: the bytes to keep of each stream; 0: all */
    bool shows_output;   /* process_run: both streams are our standard error, and nothing is kept */
    bool (*should_stop)(void *data); /* process_run: asked every few milliseconds; true kills it */
    void *data;
    ProcessHook before_exec;
} ProcessSpec;

typedef struct {
    int status; /* the exit status, or 128 + the signal */
    GString *out, *err;
    bool timed_out;
    bool out_cut, err_cut; /* there was more than the limit */
} ProcessResult;

void process_result_clear(ProcessResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProcessResult, process_result_clear)

/* Runs to the end, and kills what is left of its process group; all its descendants, if it was cut short or
 * one still holds its output. Fails only if the program cannot be started. */
bool process_run(const ProcessSpec *spec, ProcessResult *result, GError **error);

/* process_run in steps, for a program that does many jobs. It reads each order from descriptor 3, a socket
 * of packets, and answers there with a byte. */
typedef struct ProcessJobs ProcessJobs;
ProcessJobs *process_jobs_start(const ProcessSpec *spec, GError **error);
void process_jobs_stop(ProcessJobs *jobs);

/* Gives it an order, unless that is NULL, with the input and the limits of `spec`. True if it answered, and
 * the answer is then the status. Else it has ended, and the result is that of process_run. */
bool process_jobs_ask(ProcessJobs *jobs, const GString *order, const ProcessSpec *spec,
                      ProcessResult *result);

/* Starts a server, with its output going to `log_path`. A signal to us stops it as well. */
typedef struct Process Process;
Process *process_start(const ProcessSpec *spec, const char *log_path, GError **error);
bool process_is_running(Process *process);
void process_stop(Process *process);                    /* signals it, waits, and frees it */
void process_stop_gently(Process *process, int signal); /* with that signal, and for as long as it takes */

/* A loopback port that is free now, for a server to listen on; or 0. */
int process_free_port(GError **error);

/* Under root, gives `path` to the user that unprivileged children run as. */
bool process_share_path(const char *path, GError **error);
