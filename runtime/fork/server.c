/* Preloaded into the command of a case: waits between the loader and the program's own constructors. */
#include "server.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static char order[MOST_ORDER_BYTES + 1];

/* These have hooks of their own, which wait later. */
static bool leaves_it_to_others(void)
{
    const char *name = program_invocation_short_name;
    return !strncmp(name, "python", strlen("python")) || !strncmp(name, "ruby", strlen("ruby")) ||
           !strcmp(name, "env");
}

static bool has_one_thread(void)
{
    struct stat threads;
    return stat("/proc/self/task", &threads) == 0 && threads.st_nlink == 3;
}

/* Children would share its position. dbassay passes on no later descriptor, so a file would have the next. */
static bool has_open_file(void)
{
    return fcntl(SERVE_DESCRIPTOR + 1, F_GETFD) >= 0;
}

static uint8_t supervise(pid_t child, const int lifeline[2])
{
    siginfo_t end = {.si_code = CLD_KILLED, .si_status = SIGKILL};
    if (child > 0) {
        fcntl(lifeline[0], F_SETOWN, -child);
        fcntl(lifeline[1], F_SETOWN, -child);
        waitid(P_PID, (id_t)child, &end, WEXITED | WNOWAIT);
        kill(-child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return (uint8_t)(end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status);
}

/* Returns in each child, with the order's size. */
static size_t serve(uint8_t answer)
{
    int lifeline[2] = {-1, -1};
    for (int i = pipe(lifeline) == 0 ? 0 : 2; i < 2; i++) {
        fcntl(lifeline[i], F_SETSIG, SIGKILL);
        fcntl(lifeline[i], F_SETFL, O_ASYNC);
    }
    for (ssize_t size; write(SERVE_DESCRIPTOR, &answer, 1) == 1 &&
                       (size = read(SERVE_DESCRIPTOR, order, MOST_ORDER_BYTES)) > 0;) {
        pid_t child = fork();
        if (child == 0) {
            setpgid(0, 0);
            close(lifeline[0]);
            close(lifeline[1]);
            close(SERVE_DESCRIPTOR);
            return (size_t)size;
        }
        answer = supervise(child, lifeline);
    }
    _exit(0);
}

/* Some runtimes look for the environment behind the arguments, and for the loader's vector behind that. */
static char **obey(size_t size, int *count, char *const *kept)
{
    char *at = order;
    for (; *at; at += strlen(at) + 1)
        putenv(at);
    size_t variables = 0;
    while (environ[variables])
        variables++;
    static char **words;
    if (!(words = calloc((size_t)*count + size + variables + 4, sizeof *words)))
        abort();
    memcpy(words, kept, (size_t)*count * sizeof *words);
    for (at++; at < order + size; at += strlen(at) + 1)
        words[(*count)++] = at;
    memcpy(words + *count + 1, environ, variables * sizeof *words);
    return words;
}

typedef int Start(void *main, int count, char **words, void *init, void *fini, void *rtld_fini, void *stack);
Start replaced_start __asm__("__libc_start_main");

int replaced_start(void *main, int count, char **words, void *init, void *fini, void *rtld_fini, void *stack)
{
    Start *start;
    *(void **)&start = dlsym(RTLD_NEXT, "__libc_start_main");
    const char *binding = getenv("LD_BIND_NOW");
    if (binding && !strcmp(binding, SERVE_VARIABLE))
        unsetenv("LD_BIND_NOW");
    char *request = getenv(SERVE_VARIABLE);
    if (request && !leaves_it_to_others()) {
        bool is_ours = strtol(request, &request, 10) == getppid();
        int given = (int)strtol(request, NULL, 10), replaced = given < count ? given : count - 1;
        unsetenv(SERVE_VARIABLE);
        if (is_ours && has_one_thread() && !has_open_file()) {
            count -= replaced;
            words = obey(serve((uint8_t)replaced), &count, words);
        }
    }
    return start(main, count, words, init, fini, rtld_fini, stack);
}

/* What a mutant writes need not survive a loss of power. */
int skipped_sync(int file) __asm__("fsync");
int skipped_data_sync(int file) __asm__("fdatasync") __attribute__((alias("fsync")));

int skipped_sync(int file)
{
    struct stat status;
    return fstat(file, &status);
}
