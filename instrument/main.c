/* dbassay-cc. Clang turns each C source into unoptimised bitcode, we instrument that, and clang then runs the
 * user's own command line with the bitcode in place of the source. */
#include "base/cleanup.h"
#include "base/error.h"
#include "base/runtime.h"
#include "instrument/command_line.h"
#include "instrument/pipeline.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

/* The code must stay as it was written: no pass yet, no cleanup blocks, no fused multiply-add, and no libc
 * call turned into a macro or a checking variant. */
static const char *const as_written[] = {"-Xclang",
                                         "-disable-llvm-passes",
                                         "-Xclang",
                                         "-disable-lifetime-markers",
                                         "-ffp-contract=off",
                                         "-Wp,-U_FORTIFY_SOURCE",
                                         "-D__NO_INLINE__",
                                         "-D__NO_CTYPE",
                                         "-g",
                                         "-gcolumn-info",
                                         "-fno-discard-value-names",
                                         "-fno-lto",
                                         "-emit-llvm",
                                         "-c",
                                         NULL};

/* For runtime/c/check_runner.c. */
static const char hooks_check[] =
    "-Wl,--wrap=_tcase_add_test,--wrap=suite_add_tcase,--wrap=srunner_init_logging,"
    "--wrap=log_test_start,--wrap=log_test_end";

static void add(GPtrArray *command, const char *const *words)
{
    for (; *words; words++)
        g_ptr_array_add(command, (void *)*words);
}

static GPtrArray *clang_command(Arena *arena)
{
    GPtrArray *command = arena_list(arena);
    /* Each of the two steps is given the other's options too. */
    add(command, (const char *[]){CLANG, "-Qunused-arguments", "-Wno-unused-command-line-argument", NULL});
    return command;
}

/* The exit status. Clang shares our streams, and so our terminal's colours. */
static int run(GPtrArray *command, GError **error)
{
    g_ptr_array_add(command, NULL);
    int status;
    if (!g_spawn_sync(NULL, (char **)command->pdata, NULL,
                      G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, NULL,
                      &status, error))
        return 1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

static const char *with_suffix(const char *path, const char *suffix, Arena *arena)
{
    const char *dot = strrchr(path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return arena_printf(arena, "%.*s%s", (int)stem, path, suffix);
}

static int make_bitcode(const CommandLine *line, const Word *source, const char *name, const char *bitcode,
                        Arena *arena, GError **error)
{
    GPtrArray *command = clang_command(arena);
    for (guint i = 0; i < line->words->len; i++) {
        const Word *word = line->words->pdata[i];
        if (word->kind == WORD_OPTION)
            g_ptr_array_add(command, (void *)word->text);
    }
    const char *object = line->output ? line->output : with_suffix(name, ".o", arena);
    if (line->writes_dependencies && !line->names_dependency_file)
        add(command, (const char *[]){"-MF", with_suffix(object, ".d", arena), NULL});
    if (line->writes_dependencies && !line->names_dependency_target)
        add(command, (const char *[]){"-MQ", object, NULL});
    add(command, as_written);
    add(command, (const char *[]){"-o", bitcode, "-x", source->language, source->text, NULL});
    int status = run(command, error);
    return status ? status : !pipeline_run(bitcode, line->debug_info, error);
}

static int build(const CommandLine *line, Arena *arena, GError **error)
{
    g_autoptr(TempFolder) folder = NULL;
    GPtrArray *command = clang_command(arena);
    for (guint i = 0; i < line->words->len; i++) {
        const Word *word = line->words->pdata[i];
        if (word->kind != WORD_SOURCE || !line->makes_code) {
            g_ptr_array_add(command, (void *)word->text);
            continue;
        }
        if (!folder && !(folder = temp_folder_new(error)))
            return 1;
        /* Without -o, clang names the object after its input. */
        g_autofree char *name = g_path_get_basename(word->text);
        const char *place = arena_printf(arena, "%s/%u", temp_folder_path(folder), i);
        const char *bitcode = arena_printf(arena, "%s/%s", place, with_suffix(name, ".bc", arena));
        g_mkdir_with_parents(place, 0700);
        int status = make_bitcode(line, word, name, bitcode, arena, error);
        if (status)
            return status;
        add(command, (const char *[]){"-x", "ir", bitcode, "-x", word->language, NULL});
    }
    g_autofree char *runtime = NULL;
    if (line->makes_code && line->links) {
        if (!(runtime = runtime_path("libdbassay-c.a", error)))
            return 1;
        add(command, (const char *[]){"-x", "none", runtime, hooks_check, NULL});
    }
    return run(command, error);
}

int main(int argc, char **argv)
{
    (void)argc;
    cleanup_watch_signals();
    g_auto(Arena) arena = {0};
    g_autoptr(GError) error = NULL;
    CommandLine line = command_line_read(argv + 1, &arena);
    int status = build(&line, &arena, &error);
    if (error)
        fprintf(stderr, "dbassay-cc: %s\n", error->message);
    return status;
}
