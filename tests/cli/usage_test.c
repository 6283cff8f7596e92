/* Help, and the errors that come before any work. */
#include "support/cli.h"

#include "cli/command.h"

#include <string.h>

static void help_and_the_manual_list_every_option(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "dbassay.yaml", "[broken");
    g_autofree char *manual = NULL;
    assert_true(g_file_get_contents(SOURCE_DIR "/docs/commands.md", &manual, NULL, NULL));
    cli_run(cli, 0, "--man-pages man");
    const char *overview = cli_run(cli, 0, "--help")->out->str;
    assert_string_equal(cli_run(cli, 2, " ")->err->str, overview);
    for (const Command *const *command = commands; *command; command++) {
        assert_contains(overview, (*command)->summary);
        const char *help = cli_run(cli, 0, "%s -h", (*command)->name)->out->str;
        assert_string_equal(cli_run(cli, 0, "help %s", (*command)->name)->out->str, help);
        assert_null(strchr(help, '\033'));
        g_autofree char *page = g_strdelimit(g_strdup_printf("man/dbassay %s.1", (*command)->name), " ", '-');
        g_autoptr(GPtrArray) list = command_options(*command);
        for (guint i = 0; i < list->len; i++) {
            g_autofree char *name = g_strconcat("`--", ((const Option *)list->pdata[i])->name, NULL);
            assert_contains(help, name + 1);
            assert_contains(manual, name);
            g_autoptr(GString) roff = g_string_new(name + 1);
            g_string_replace(roff, "-", "\\-", 0);
            assert_contains(cli_read(cli, page), roff->str);
        }
    }
    assert_string_equal(cli_run(cli, 0, "--version")->out->str, "dbassay " DBASSAY_VERSION "\n");
}

static void bash_completes_commands_options_and_values(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    g_autofree char *script = g_strconcat(
        cli_run(cli, 0, "--completions bash")->out->str,
        "tab() { COMP_WORDS=(dbassay \"$@\"); COMP_CWORD=$#; _dbassay; echo \"${COMPREPLY[*]}\"; }\n"
        "tab mer; tab xml ''; tab xml mutate --hea; tab generate a.sql --format ''; tab diff --format = j\n"
        "tab test -- pytest --\n",
        NULL);
    g_auto(ProcessResult) bash = {0};
    assert_true(process_run(&(ProcessSpec){(const char *[]){"bash", NULL}, .input = script}, &bash, NULL));
    assert_string_equal(bash.out->str, "merge\ngenerate mutate\n--header\nsql csv jsonl\njson\n\n");
}

static void bad_usage_names_its_cause_and_no_password(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"genrate", "did you mean \"generate\"?"},
        {"--completions tcsh", "choose from bash, zsh, fish"},
        {"help nothing", "\"nothing\" is not a command"},
        {"generate --rosw 5", "unknown option --rosw; did you mean --rows?"},
        {"generate -db=mysql://me:secret@localhost/a", "unknown option -db; did you mean --db?"},
        {"generate mysql://me:secret@localhost/a", "put --db before it"},
        {"mysql://me:secret@localhost/a", "is not a command"},
        {"generate --rows", "--rows needs a value"},
        {"generate --db --replace", "--db needs a value"},
        {"generate --db ''", "--db: the value is empty"},
        {"generate --rows -1", "--rows: \"-1\" is not a number from 0"},
        {"generate --rows t=99999999M", "from 0 to 10^12"},
        {"generate -j0", "from 1 to 1024"},
        {"generate --shard 3/2", "I from 1 to N"},
        {"generate --format xml", "choose from sql, csv, jsonl"},
        {"generate --heuristics boundary,edges", "\"edges\" is unknown"},
        {"generate --append=maybe", "neither true nor false"},
        {"generate --append --replace", "exclude each other"},
        {"generate --config missing.yaml", "missing.yaml: cannot be read"},
    };
    g_autoptr(Cli) cli = cli_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const ProcessResult *result = cli_run(cli, 2, "%s", cases[i][0]);
        assert_contains(result->err->str, cases[i][1]);
        assert_null(strstr(result->err->str, "secret"));
        assert_string_equal(result->out->str, "");
    }
}

static void a_reader_that_has_had_enough_gets_no_message(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql", "CREATE TABLE t (note TEXT);");
    const char *script = "(\"$0/dbassay\" generate schema.sql --rows 100000; echo $? >&2) | head -n 1";
    ProcessSpec spec = {(const char *[]){"sh", "-c", script, BUILD_DIR, NULL}, .folder = cli_path(cli, ".")};
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&spec, &result, NULL));
    assert_string_equal(result.err->str, "3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(help_and_the_manual_list_every_option),
        cmocka_unit_test(bash_completes_commands_options_and_values),
        cmocka_unit_test(a_reader_that_has_had_enough_gets_no_message),
        cmocka_unit_test(bad_usage_names_its_cause_and_no_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
