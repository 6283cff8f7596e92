#include "cli/arguments.h"

#include "base/text.h"
#include "config/file.h"
#include "db/db.h"

#include <getopt.h>

enum { OPERAND = 1, FIRST_OPTION = 256 }; /* what getopt_long returns */

typedef struct {
    const Option *option; /* NULL: an operand */
    const char *value;
} Argument;

typedef struct {
    const Command *command;
    GPtrArray *options;
    struct option *long_options;
    const char *letters;
} Grammar;

/* As in --cover [QUERIES.sql]. */
static bool may_have_value(const Option *option)
{
    return option && option->argument && g_str_has_suffix(option->argument, "]");
}

static Grammar describe(const Command *command, Arena *arena)
{
    GPtrArray *known = arena_own(arena, command_options(command), (GDestroyNotify)g_ptr_array_unref);
    Grammar grammar = {command, known, arena_new(arena, struct option, known->len + 1), "-:"};
    FOR_EACH(const Option, option, known) {
        grammar.long_options[option_at] = (struct option){
            option->name, option->argument && !may_have_value(option) ? required_argument : optional_argument,
            NULL, FIRST_OPTION + (int)option_at};
        if (option->letter)
            grammar.letters =
                arena_printf(arena, "%s%c%s", grammar.letters, option->letter, option->argument ? ":" : "");
    }
    return grammar;
}

static const Option *option_for(const Grammar *grammar, int code)
{
    FOR_EACH(const Option, option, grammar->options)
        if (code == FIRST_OPTION + (int)option_at || (code && code == option->letter))
            return option;
    return NULL;
}

static bool fail_unknown(const Grammar *grammar, const char *argument, GError **error)
{
    g_autofree const char **names = g_new0(const char *, grammar->options->len + 1);
    FOR_EACH(const Option, option, grammar->options)
        names[option_at] = option->name;
    /* What follows the name may hold a password. */
    g_autofree char *typed = g_strndup(argument, strcspn(argument, "=: "));
    const char *nearest = text_nearest(typed + strspn(typed, "-"), names);
    if (nearest)
        return error_set(error, ERROR_INPUT, "unknown option %s; did you mean --%s?", typed, nearest);
    return error_set(error, ERROR_INPUT, "unknown option %s; see \"dbassay %s --help\"", typed,
                     grammar->command->name);
}

static bool split(const Grammar *grammar, int argc, char **argv, GArray *arguments, GError **error)
{
    optind = 0; /* starts afresh */
    for (;;) {
        const char *typed = argv[MAX(optind, 1)];
        int code = getopt_long(argc, argv, grammar->letters, grammar->long_options, NULL);
        if (code == -1)
            break;
        Argument argument = {option_for(grammar, code == ':' ? optopt : code), optarg ? optarg : "true"};
        if (may_have_value(argument.option) && !optarg && optind < argc &&
            (*argv[optind] != '-' || !argv[optind][1]))
            argument.value = argv[optind++];
        if (!argument.option && code != OPERAND)
            return fail_unknown(grammar, typed, error);
        if (argument.option &&
            (code == ':' || (optarg == argv[optind - 1] && g_str_has_prefix(argument.value, "--"))))
            return error_set(error, ERROR_INPUT, "--%s needs a value: %s", argument.option->name,
                             argument.option->argument);
        g_array_append_val(arguments, argument);
    }
    for (; optind < argc && !grammar->command->takes_command; optind++)
        g_array_append_vals(arguments, &(Argument){NULL, argv[optind]}, 1);
    return true;
}

static const char *default_config(void)
{
    static const char *const names[] = {"dbassay.yaml", "dbassay.yml"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_file_test(names[i], G_FILE_TEST_EXISTS))
            return names[i];
    return NULL;
}

static bool anchor_database(Settings *settings, GError **error)
{
    if (!settings->db || !settings->db_folder)
        return true;
    g_autoptr(DbUrl) url = db_url_parse(settings->db, error);
    if (url && url->path && !g_path_is_absolute(url->path))
        settings->db =
            arena_own(&settings->arena, g_build_filename(settings->db_folder, url->path, NULL), g_free);
    return url != NULL;
}

static bool read_config(const Command *command, const GArray *arguments, Settings *settings, GError **error)
{
    const char *path = default_config();
    g_autoptr(GPtrArray) overridden = g_ptr_array_new();
    for (guint i = 0; i < arguments->len; i++) {
        Argument argument = g_array_index(arguments, Argument, i);
        if (argument.option == &program_options[OPTION_CONFIG])
            path = argument.value;
        if (argument.option || command->operands_are_schema)
            g_ptr_array_add(overridden, (void *)(argument.option ? argument.option->name : "schema"));
        if (argument.option && argument.option->rival)
            g_ptr_array_add(overridden, (void *)argument.option->rival);
    }
    g_ptr_array_add(overridden, NULL);
    return !path || (config_file_read(settings, path, (const char *const *)overridden->pdata, error) &&
                     anchor_database(settings, error));
}

static bool apply(const Command *command, Argument argument, Settings *settings, GError **error)
{
    const Option *option = argument.option;
    if (!option && !command->operands_are_schema) {
        g_ptr_array_add(settings->operands, (void *)argument.value);
        return true;
    }
    if (!option) {
        g_ptr_array_add(settings->schema, (void *)argument.value);
        return !strstr(argument.value, "://") ||
               error_set(error, ERROR_INPUT, "a URL stands where a schema file should; put --db before it");
    }
    const char *origin = arena_printf(&settings->arena, "--%s", option->name);
    g_ptr_array_add(settings->typed_options, arena_printf(&settings->arena, "%s=%s", origin, argument.value));
    if (!option->apply || option->apply(option, settings, argument.value, origin, error))
        return true;
    g_prefix_error(error, "%s: ", origin);
    return false;
}

/* A database would win over a schema, but what is typed must win over the file. */
static bool prefer_typed_schema(const Command *command, Settings *settings, GError **error)
{
    if (command->operands_are_schema || !settings->db || arguments_typed(settings, "db") ||
        !arguments_typed(settings, "schema"))
        return true;
    g_autoptr(DbUrl) url = db_url_parse(g_steal_pointer(&settings->db), error);
    if (url && !settings->engine)
        settings->engine = db_dialect_name(url->dialect);
    return url != NULL;
}

bool arguments_read(const Command *command, int argc, char **argv, Settings *settings, const Option **request,
                    GError **error)
{
    g_auto(Arena) arena = {0};
    Grammar grammar = describe(command, &arena);
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(Argument));
    if (!split(&grammar, argc, argv, arguments, error))
        return false;
    settings->arguments = (const char *const *)argv;
    settings->command = optind < argc ? settings->arguments + optind : NULL;
    for (guint i = 0; i < arguments->len; i++) {
        const Option *option = g_array_index(arguments, Argument, i).option;
        if (option == &program_options[OPTION_HELP] || option == &program_options[OPTION_VERSION]) {
            *request = option;
            return true;
        }
    }
    if (!read_config(command, arguments, settings, error))
        return false;
    for (guint i = 0; i < arguments->len; i++)
        if (!apply(command, g_array_index(arguments, Argument, i), settings, error))
            return false;
    return prefer_typed_schema(command, settings, error) && options_check(settings, error);
}

const char *arguments_config(const Settings *settings)
{
    const char *typed = arguments_typed(settings, "config");
    return typed ? typed : default_config();
}

bool arguments_is_among(const char *typed, const char *const *names)
{
    g_autofree char *name = g_strndup(typed + 2, strcspn(typed + 2, "="));
    return g_strv_contains(names, name);
}

const char *arguments_typed(const Settings *settings, const char *name)
{
    const char *value = NULL;
    FOR_EACH(const char, typed, settings->typed_options)
        if (arguments_is_among(typed, (const char *[]){name, NULL}))
            value = strchr(typed, '=') + 1;
    return value;
}
