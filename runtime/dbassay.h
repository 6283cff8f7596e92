/* Marks the tests of a C or C++ program for dbassay. Without dbassay it does nothing. Copy it as you like.
 *
 *     if (dbassay_test("refund")) test_refund();
 */
#ifndef DBASSAY_H
#define DBASSAY_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline void dbassay_mark(const char *verb, const char *text)
{
    const char *path = getenv("DBASSAY_MARKS");
    FILE *marks = path && !getenv("DBASSAY_TEST") ? fopen(path, "a") : NULL;
    if (marks) {
        fprintf(marks, "%s %ld %.*s\n", verb, (long)getpid(), (int)strcspn(text, "\n"), text);
        fclose(marks);
    }
}

/* Optional: says how the test went. Otherwise it lasts until the next one, and passes unless the program
 * dies. */
static inline void dbassay_test_end(int passed)
{
    dbassay_mark("end", passed ? "passed" : "failed");
}

static inline void dbassay_at_exit(void)
{
    dbassay_mark("end", "");
}

/* Whether the file that the variable tells of has that line; `otherwise` if there is no such file. */
static inline int dbassay_lists(const char *variable, const char *name, int otherwise)
{
    const char *path = getenv("DBASSAY_TEST") ? NULL : getenv(variable);
    FILE *file = path ? fopen(path, "r") : NULL;
    int is_listed = 0;
    char line[4096];
    if (!file)
        return otherwise;
    while (!is_listed && fgets(line, sizeof line, file))
        is_listed = strcspn(line, "\n") == strlen(name) && strncmp(line, name, strlen(name)) == 0;
    fclose(file);
    return is_listed;
}

/* Starts a test. It returns 0 if dbassay wants only others to be run. */
static inline int dbassay_test(const char *name)
{
    static int is_registered;
    int is_chosen = dbassay_lists("DBASSAY_TESTS", name, 1) && !dbassay_lists("DBASSAY_SKIP", name, 0);
    if (!is_registered)
        is_registered = atexit(dbassay_at_exit) == 0;
    dbassay_mark(is_chosen ? "begin" : "end", is_chosen ? name : "");
    return is_chosen;
}

#endif
