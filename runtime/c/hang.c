/* Ends a process in which a mutant loops. Processor time, unlike the clock, needs no allowance for a busy
 * machine. */
#include "runtime/c/hang.h"

#include "runtime/c/coverage_format.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

bool dbassay_forks_a_test;

static long run_milliseconds, test_milliseconds;
static char late_path[PATH_MAX];

static void give_up(int signal)
{
    (void)signal;
    close(open(late_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    kill(getpid(), SIGKILL);
}

/* By system calls, since older C libraries have the functions in librt. */
static void set_timer(void)
{
    long limit = dbassay_forks_a_test ? test_milliseconds : run_milliseconds;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGXCPU};
    struct itimerspec time = {.it_value = {limit / 1000, limit % 1000 * 1000000}};
    int timer;
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0)
        syscall(SYS_timer_settime, timer, 0, &time, NULL);
}

void dbassay_limit_hangs(const char *limits, const char *marks_path)
{
    char *rest;
    run_milliseconds = strtol(limits, &rest, 10);
    test_milliseconds = strtol(rest, NULL, 10);
    if (run_milliseconds <= 0 ||
        snprintf(late_path, sizeof late_path, "%s" LATE_SUFFIX, marks_path) >= PATH_MAX)
        return;
    signal(SIGXCPU, give_up);
    set_timer();
    pthread_atfork(NULL, NULL, set_timer);
}
