#include "db/mysql/guardian.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_SECONDS = 3600 };

struct Guardian {
    pid_t id;
    FILE *notes;
};

/* The notes end when our parent does. */
static GPtrArray *read_notes(FILE *in)
{
    GPtrArray *notes = g_ptr_array_new();
    for (;;) {
        char *note = NULL;
        size_t room = 0;
        ssize_t size = getdelim(&note, &room, '\0', in);
        if (size <= 0 || note[size - 1])
            return notes;
        if (*note)
            g_ptr_array_add(notes, note);
        else
            g_ptr_array_remove_index(notes, notes->len - 1);
    }
}

Guardian *guardian_start(void (*act)(GPtrArray *notes, void *data), void *data)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t id = fork();
    if (id == 0) {
        /* Our parent's connections and locks must end with it. */
        setsid();
        dup2(ends[0], STDIN_FILENO);
        close(STDOUT_FILENO);
        closefrom(STDERR_FILENO + 1);
        GPtrArray *notes = read_notes(fdopen(STDIN_FILENO, "r"));
        alarm(MOST_SECONDS);
        act(notes, data);
        _exit(0);
    }
    close(ends[0]);
    if (id < 0) {
        close(ends[1]);
        return NULL;
    }
    return g_memdup2(&(Guardian){id, fdopen(ends[1], "w")}, sizeof(Guardian));
}

void guardian_note(Guardian *guardian, const char *note)
{
    if (guardian && fwrite(note, strlen(note) + 1, 1, guardian->notes))
        (void)fflush(guardian->notes);
}

void guardian_dismiss(Guardian *guardian)
{
    if (!guardian)
        return;
    kill(guardian->id, SIGKILL);
    waitpid(guardian->id, NULL, 0);
    (void)fclose(guardian->notes);
    g_free(guardian);
}
