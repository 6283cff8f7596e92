/* Marks and chooses the tests of Check, the unit testing framework. dbassay-cc has the linker lead five of
 * its functions here. Three are called only by Check itself, so it must be linked statically, as it is on
 * Debian. */
#include "runtime/c/hang.h"
#include "runtime/dbassay.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { FIRST_MINOR_VERSION = 13, CHECK_PASSED = 1, LONGEST_NAME = 1024, LEFT_OUT = INT_MAX };

/* Check's TTest. */
typedef struct {
    const char *name;
    void (*run)(int);
    const char *file;
    int line;
} CheckTest;

/* A test, or a test case, that waits to be added to its owner. */
typedef struct {
    void *owner, *item;
    int settings[4];
    bool is_case;
    int rank;
    size_t index;
} Waiting;

extern int check_minor_version;
int tr_rtype(void *result);
const char *tr_msg(void *result);

#define WRAP(name, symbol, ...)                                                                              \
    void real_##name(__VA_ARGS__) __asm__("__real_" symbol);                                                 \
    void name(__VA_ARGS__) __asm__("__wrap_" symbol)

/* Before version 0.13 the third argument was a name, and there were seven. */
WRAP(add_test, "_tcase_add_test", void *, void *, intptr_t, int, int, int, int);
WRAP(add_case, "suite_add_tcase", void *, void *);
WRAP(start_run, "srunner_init_logging", void *, int);
WRAP(start_test, "log_test_start", void *, void *, const CheckTest *const *);
WRAP(end_test, "log_test_end", void *, void *);

static Waiting *waiting;
static size_t waiting_count;
static struct timespec start;

static bool is_hooked(void)
{
    static int known = -1;
    Dl_info ours, theirs;
    void (*add)(void *, void *) = real_add_case;
    if (known < 0)
        known = getenv("DBASSAY_MARKS") && !getenv("DBASSAY_TEST") &&
                check_minor_version >= FIRST_MINOR_VERSION && dladdr(&start, &ours) &&
                dladdr(*(void **)&add, &theirs) && ours.dli_fbase == theirs.dli_fbase;
    return known;
}

static const char *name_of(const CheckTest *test, char name[LONGEST_NAME])
{
    snprintf(name, LONGEST_NAME, "%s:%s", test->file, test->name);
    return name;
}

/* The text of the file that the variable tells of, after a line end; or NULL. */
static char *read_names(const char *variable)
{
    FILE *file = getenv(variable) ? fopen(getenv(variable), "re") : NULL;
    if (!file)
        return NULL;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *names = size >= 0 ? calloc((size_t)size + 2, 1) : NULL;
    rewind(file);
    if (!names || fread(names + 1, 1, (size_t)size, file) != (size_t)size)
        abort();
    *names = '\n';
    fclose(file);
    return names;
}

static int place_in(const char *names, const CheckTest *test, int otherwise)
{
    char name[LONGEST_NAME], line[LONGEST_NAME + 2];
    snprintf(line, sizeof line, "\n%s\n", name_of(test, name));
    const char *found = names ? strstr(names, line) : NULL;
    return found ? (int)(found - names) : otherwise;
}

static bool postpone(Waiting item)
{
    if (!is_hooked() || (!getenv("DBASSAY_TESTS") && !getenv("DBASSAY_ORDER")))
        return false;
    if (!(waiting = realloc(waiting, (waiting_count + 1) * sizeof *waiting)))
        abort();
    item.index = waiting_count;
    waiting[waiting_count++] = item;
    return true;
}

void add_test(void *owner, void *test, intptr_t signal, int status, int first, int end, int old_end)
{
    if (!postpone((Waiting){owner, test, {(int)signal, status, first, end}, .is_case = false}))
        real_add_test(owner, test, signal, status, first, end, old_end);
}

void add_case(void *suite, void *test_case)
{
    if (!postpone((Waiting){suite, test_case, .is_case = true, .rank = LEFT_OUT}))
        real_add_case(suite, test_case);
}

/* A case has the rank of its first test. */
static void rank_tests(void)
{
    char *order = read_names("DBASSAY_ORDER"), *only = read_names("DBASSAY_TESTS"),
         *skip = read_names("DBASSAY_SKIP");
    for (Waiting *test = waiting; test < waiting + waiting_count; test++) {
        if (test->is_case)
            continue;
        test->rank = place_in(skip, test->item, -1) >= 0 ? LEFT_OUT
                     : order                             ? place_in(order, test->item, -1)
                                                         : place_in(only, test->item, LEFT_OUT);
        for (Waiting *owner = waiting; test->rank != LEFT_OUT && owner < waiting + waiting_count; owner++)
            if (owner->item == test->owner && test->rank < owner->rank)
                owner->rank = test->rank;
    }
    free(order);
    free(only);
    free(skip);
}

static int by_rank(const void *left, const void *right)
{
    const Waiting *a = left, *b = right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank)
                              : (a->index > b->index) - (a->index < b->index);
}

void start_run(void *runner, int mode)
{
    if (waiting_count) {
        rank_tests();
        qsort(waiting, waiting_count, sizeof *waiting, by_rank);
    }
    for (const Waiting *next = waiting; waiting_count && next->rank != LEFT_OUT; next++, waiting_count--) {
        const int *settings = next->settings;
        if (next->is_case)
            real_add_case(next->owner, next->item);
        else
            real_add_test(next->owner, next->item, settings[0], settings[1], settings[2], settings[3], 0);
    }
    waiting_count = 0;
    real_start_run(runner, mode);
}

/* Check's record of a test starts with its TTest. */
void start_test(void *runner, void *test_case, const CheckTest *const *test)
{
    char text[LONGEST_NAME];
    if (is_hooked()) {
        dbassay_mark("begin", name_of(*test, text));
        snprintf(text, sizeof text, "%d %s", (*test)->line, (*test)->file);
        dbassay_mark("at", text);
        clock_gettime(CLOCK_MONOTONIC, &start);
    }
    dbassay_forks_a_test = true;
    real_start_test(runner, test_case, test);
}

void end_test(void *runner, void *result)
{
    if (is_hooked()) {
        struct timespec end;
        clock_gettime(CLOCK_MONOTONIC, &end);
        bool has_passed = tr_rtype(result) == CHECK_PASSED;
        char text[LONGEST_NAME];
        /* A decimal point would follow the program's locale. */
        snprintf(text, sizeof text, "%s %llde-9", has_passed ? "passed" : "failed",
                 (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec);
        if (!has_passed && tr_msg(result))
            dbassay_mark("say", tr_msg(result));
        dbassay_mark("end", text);
    }
    dbassay_forks_a_test = false;
    real_end_test(runner, result);
}
