#include "cli/command.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/manual.h"
#include "cli/outputs.h"
#include "cli/terminal.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

const Command *const commands[] = {
    &init_command,       &generate_command,   &inputs_command, &explore_command,
    &test_command,       &mutate_command,     &merge_command,  &report_command,
    &reduce_command,     &prioritize_command, &score_command,  &xml_generate_command,
    &xml_mutate_command, &diff_command,       &check_command,  NULL};

const Option program_options[] = {
    [OPTION_CONFIG] = {"config", "FILE", "Read settings from FILE, not from ./dbassay.yaml",
                       .set = OPTIONS_COMMON, .letter = 'c'},
    [OPTION_HELP] = {"help", NULL, "Show this help", .set = OPTIONS_COMMON, .letter = 'h'},
    [OPTION_VERSION] = {"version", NULL, "Show the version", .set = OPTIONS_COMMON, .letter = 'V'},
    {0},
};

GPtrArray *command_options(const Command *command)
{
    GPtrArray *list = g_ptr_array_new();
    const Option *const tables[] = {options, program_options};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Option *option = tables[i]; option->name; option++)
            if ((option->set & command->option_sets) || tables[i] == program_options ||
                (command->other_options && g_strv_contains(command->other_options, option->name)))
                g_ptr_array_add(list, (void *)option);
    return list;
}

static const Command *find_command(const char *typed, GError **error)
{
    const char *names[G_N_ELEMENTS(commands)] = {NULL};
    for (size_t i = 0; commands[i]; i++) {
        if (g_str_equal(commands[i]->name, typed))
            return commands[i];
        names[i] = commands[i]->name;
    }
    if (!error)
        return NULL;
    /* What follows may hold a password. */
    g_autofree char *name = g_strndup(typed, strcspn(typed, "=:"));
    g_autofree char *suggestion = g_str_equal(name, "xml")
                                      ? g_strdup("; write \"xml generate\" or \"xml mutate\"")
                                      : text_suggest(name, names);
    error_set(error, ERROR_INPUT, "\"%s\" is not a command%s", name,
              *suggestion ? suggestion : "; a command comes first, and \"dbassay --help\" lists them");
    return NULL;
}

/* Takes a name of one word or two from `words`, and sets *count. */
static const Command *take_command(char **words, int *count, GError **error)
{
    g_autofree char *both = g_strjoin(" ", words[0], words[1], NULL);
    const Command *command = words[1] ? find_command(both, NULL) : NULL;
    *count = command ? 2 : 1;
    return command ? command : find_command(words[0], error);
}

static ExitStatus print_version(void)
{
    puts("dbassay " DBASSAY_VERSION);
    return EXIT_CLEAN;
}

static ExitStatus print_help(const Command *command)
{
    if (command)
        help_print_command(stdout, command);
    else
        help_print_overview(stdout);
    return EXIT_CLEAN;
}

static ExitStatus dispatch(int argc, char **argv, GError **error)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    int words = 0;
    const char *const helps[] = {"help", "--help", "-h", NULL};
    if (g_str_equal(argv[1], "xml") && argv[2] && g_strv_contains(helps, argv[2]))
        return print_help(NULL);
    if (g_strv_contains(helps, argv[1])) {
        const Command *topic = argv[2] ? take_command(argv + 2, &words, error) : NULL;
        return topic || !argv[2] ? print_help(topic) : EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"version", "--version", "-V", NULL}, argv[1]))
        return print_version();
    if (g_str_equal(argv[1], "--completions"))
        return completions_print(argv[2], error) ? EXIT_CLEAN : EXIT_USAGE;
    if (g_str_equal(argv[1], "--man-pages"))
        return manual_write(argv[2], error) ? EXIT_CLEAN : EXIT_USAGE;
    const Command *command = take_command(argv + 1, &words, error);
    g_autoptr(Settings) settings = settings_new();
    const Option *request = NULL;
    if (!command || !arguments_read(command, argc - words, argv + words, settings, &request, error))
        return EXIT_USAGE;
    if (request)
        return request == &program_options[OPTION_HELP] ? print_help(command) : print_version();
    if (!command->only_reads)
        cleanup_watch_signals();
    return outputs_check(command, settings, error) ? command->run(settings, error) : EXIT_USAGE;
}

/* One such as head may have had enough, which needs no message. */
static bool has_lost_reader(void)
{
    struct pollfd output = {.fd = fileno(stdout)};
    return poll(&output, 1, 0) == 1 && (output.revents & POLLERR);
}

ExitStatus command_main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    ExitStatus status = dispatch(argc, argv, &error);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)) && !has_lost_reader())
        error_set(&error, ERROR_FAILURE, "cannot write to standard output: %s", g_strerror(errno));
    if (!error)
        return status;
    if (has_lost_reader() && g_str_has_suffix(error->message, g_strerror(EPIPE)))
        return EXIT_TROUBLE;
    terminal_print(stderr, STYLE_BAD, "dbassay:");
    fprintf(stderr, " %s\n", error->message);
    return error_is(error, ERROR_INPUT)      ? EXIT_USAGE
           : error_is(error, ERROR_UNFILLED) ? EXIT_FINDINGS
                                             : EXIT_TROUBLE;
}
