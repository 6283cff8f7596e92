#include "base/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void fail(int report)
{
    G_GNUC_UNUSED ssize_t written = write(report, &errno, sizeof errno);
    _exit(LAUNCH_FAILED);
}

/* `report` gets the errno if this fails, and else closes. */
static _Noreturn void become(const Launch *spec, int report)
{
    spec->prepare.run(spec->prepare.data);
    /* They go out of the way first, since one may have the number that another is to get. */
    int files[LAUNCH_STREAMS + 1];
    for (int i = 0; i <= LAUNCH_STREAMS; i++) {
        int file = i < LAUNCH_STREAMS ? spec->streams[i] : report;
        files[i] = fcntl(file, F_DUPFD, LAUNCH_STREAMS + 1);
        if (file >= 0 && files[i] < 0)
            fail(report);
    }
    for (int i = 0; i <= LAUNCH_STREAMS; i++)
        if (dup3(files[i], i, i < LAUNCH_STREAMS ? 0 : O_CLOEXEC) < 0)
            close(i);
    closefrom(LAUNCH_STREAMS + 1);
    if (!spec->folder || chdir(spec->folder) == 0)
        execvpe(spec->argv[0], (char **)spec->argv, spec->environment);
    fail(LAUNCH_STREAMS);
}

pid_t launch(const Launch *spec)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0)
        return -1;
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork): as posix_spawn does
     */
    pid_t id = spec->changes_user ? fork() : vfork();
    if (id == 0)
        become(spec, report[1]);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    int failure = id < 0 ? errno : 0;
    close(report[1]);
    if (TEMP_FAILURE_RETRY(read(report[0], &failure, sizeof failure)) > 0)
        waitpid(id, NULL, 0);
    close(report[0]);
    errno = failure;
    return failure ? -1 : id;
}
