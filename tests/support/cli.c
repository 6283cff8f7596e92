#include "support/cli.h"

#include "base/arena.h"
#include "base/cleanup.h"

struct Cli {
    Arena arena;
    TempFolder *folder;
    GPtrArray *environment; /* ends with NULL */
    const char *input;
};

Cli *cli_new(void)
{
    g_autoptr(GError) error = NULL;
    Cli *cli = g_new0(Cli, 1);
    cli->folder = arena_own(&cli->arena, temp_folder_new(&error), (GDestroyNotify)temp_folder_free);
    assert_no_error(error);
    cli->environment = arena_list(&cli->arena);
    g_ptr_array_add(cli->environment, NULL);
    /* The sanitizers' own status, 1, would pass for findings. */
    cli_set_variable(cli, "ASAN_OPTIONS=exitcode=99");
    cli_set_variable(cli, "UBSAN_OPTIONS=exitcode=99");
    return cli;
}

void cli_free(Cli *cli)
{
    arena_clear(&cli->arena);
    g_free(cli);
}

const char *cli_path(Cli *cli, const char *name)
{
    return arena_printf(&cli->arena, "%s/%s", temp_folder_path(cli->folder), name);
}

const char *cli_read(Cli *cli, const char *name)
{
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    g_file_get_contents(cli_path(cli, name), &text, NULL, &error);
    assert_no_error(error);
    return arena_own(&cli->arena, text, g_free);
}

bool cli_exists(Cli *cli, const char *name)
{
    return g_file_test(cli_path(cli, name), G_FILE_TEST_EXISTS);
}

void cli_write(Cli *cli, const char *name, const char *text)
{
    const char *path = cli_path(cli, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_autoptr(GError) error = NULL;
    g_file_set_contents_full(
        path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, &error);
    assert_no_error(error);
}

void cli_set_variable(Cli *cli, const char *assignment)
{
    g_ptr_array_insert(cli->environment, (int)cli->environment->len - 1,
                       arena_strdup(&cli->arena, assignment));
}

void cli_set_input(Cli *cli, const char *text)
{
    cli->input = arena_strdup(&cli->arena, text);
}

const ProcessResult *cli_run(Cli *cli, int status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *arguments = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *program = g_shell_quote(BUILD_DIR "/dbassay");
    g_auto(GStrv) argv = NULL;
    g_autoptr(GError) error = NULL;
    g_shell_parse_argv(arena_printf(&cli->arena, "%s %s", program, arguments), NULL, &argv, &error);
    assert_no_error(error);

    ProcessSpec spec = {
        .argv = (const char *const *)argv,
        .environment = (const char *const *)cli->environment->pdata,
        .folder = temp_folder_path(cli->folder),
        .input = g_steal_pointer(&cli->input),
    };
    ProcessResult *result = arena_own(&cli->arena, arena_new(&cli->arena, ProcessResult, 1),
                                      (GDestroyNotify)process_result_clear);
    process_run(&spec, result, &error);
    assert_no_error(error);
    if (result->status != status)
        fail_msg("dbassay %s\nexited with %d, not %d:\n%s", arguments, result->status, status,
                 result->err->str);
    return result;
}
