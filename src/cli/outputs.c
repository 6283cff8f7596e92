#include "cli/outputs.h"

#include "base/error.h"
#include "cases/write.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool starts_with(const char *path, const char *start)
{
    FILE *file = fopen(path, "re");
    while (file && *start && getc(file) == *start)
        start++;
    if (file)
        fclose(file);
    return !*start;
}

static bool is_among(const struct stat *file, const GPtrArray *paths)
{
    struct stat other;
    FOR_EACH(const char, path, paths)
        if (stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino)
            return true;
    return false;
}

/* Why `path` must stay as it is, or NULL. */
static const char *objection(const Settings *settings, const char *path, bool gets_cases)
{
    struct stat file;
    if (g_str_equal(path, "-") || stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size == 0)
        return NULL;
    if (starts_with(path, "SQLite format 3"))
        return "is a database";
    if (is_among(&file, settings->operands) || is_among(&file, settings->schema))
        return "is an input";
    if (gets_cases)
        return starts_with(path, CASES_SAVED_MARK) ? NULL : "was not written by dbassay";
    return is_among(&file, settings->cases) ? "holds cases" : NULL;
}

bool outputs_check(const Command *command, const Settings *settings, GError **error)
{
    const char *const *const outputs[] = {
        &settings->output,    &settings->cases_output,  &settings->save,        &settings->junit,
        &settings->lcov,      &settings->uncovered,     &settings->tables_used, &settings->matrix,
        &settings->survivors, &settings->save_baseline, &settings->stryker};
    g_autoptr(GPtrArray) taken = command_options(command);
    FOR_EACH(const Option, option, taken) {
        for (size_t i = 0; i < G_N_ELEMENTS(outputs); i++) {
            const char *const *path = outputs[i];
            if (!*path || (const char *)path != (const char *)settings + option->field)
                continue;
            const char *why =
                objection(settings, *path, path == &settings->cases_output || path == &settings->save);
            if (why)
                return error_set(error, ERROR_INPUT, "--%s would replace %s, which %s; name another file",
                                 option->name, *path, why);
        }
    }
    return true;
}
