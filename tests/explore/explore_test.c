/* Builds the programs of examples/explore, and explores them. Each of their outcomes is a string that starts
 * with
 * "= ", and the saved cases hold what a run without tracing printed. */
#include "support/cli.h"
#include "support/postgres.h"

#include <string.h>

#define EXAMPLES SOURCE_DIR "/examples/explore"

static char *shell(Cli *cli, const char *script)
{
    const char *environment[] = {"CC=" BUILD_DIR "/dbassay-cc", "EXAMPLES=" EXAMPLES, NULL};
    g_auto(ProcessResult) result = {0};
    g_autoptr(GError) error = NULL;
    process_run(&(ProcessSpec){(const char *[]){"sh", "-ec", script, NULL}, environment, cli_path(cli, ".")},
                &result, &error);
    assert_no_error(error);
    if (result.status != 0)
        fail_msg("%s\n%s", script, result.err->str);
    return g_strdup(result.out->str);
}

static Cli *with_program(const char *name, const char *libraries)
{
    Cli *cli = cli_new();
    g_autofree char *script = g_strdup_printf(
        "cat \"$EXAMPLES/schema.sql\" \"$EXAMPLES/rows.sql\" | sqlite3 app.db; cp app.db before.db\n"
        "cp \"$EXAMPLES/%s\" source\n"
        "case %s in *.pgc) ecpg -o app.c - < source;; *) cp source app.c;; esac\n"
        "\"$CC\" -O1 app.c -o app %s",
        name, name, libraries);
    g_free(shell(cli, script));
    return cli;
}

static void assert_all_outcomes(Cli *cli)
{
    const char *cases = cli_read(cli, "cases.yaml");
    size_t count = 0;
    for (const char *at = cli_read(cli, "source"); (at = strstr(at, "\"= ")); at++, count++) {
        g_autofree char *outcome = g_strndup(at + 1, strcspn(at + 1, "\""));
        assert_contains(cases, outcome);
    }
    assert_in_range(count, 9, 30);
    assert_null(strstr(cases, "given:"));
}

static void callbacks_options_and_totals(void **state)
{
    g_autoptr(Cli) cli = with_program("callbacks.c", "-lsqlite3");
    const ProcessResult *result =
        cli_run(cli, 0, "explore --db app.db --show-queries -o cases.yaml -- ./app x");
    assert_all_outcomes(cli);
    assert_contains(result->err->str, "GROUP BY");
    assert_contains(result->err->str, "Nothing is left to try");

    result = cli_run(cli, 0, "explore --db app.db --no-auxiliary --json -- ./app x");
    assert_contains(result->err->str, "and 0 auxiliary queries");
    assert_contains(result->out->str, "{\"args\": [\"-s\", \"1\", \"x\"]");
    assert_null(strstr(result->out->str, "\"C1"));
}

static void a_program_that_reads_its_own_writes(void **state)
{
    g_autoptr(Cli) cli = with_program("writes.c", "-lsqlite3");
    cli_run(cli, 0, "explore --db app.db -o cases.yaml -- ./app");
    assert_all_outcomes(cli);
    g_free(shell(cli, "cmp app.db before.db"));
}

static void inputs_within_nested_queries(void **state)
{
    g_autoptr(Cli) cli = with_program("nested.c", "-lsqlite3");
    const ProcessResult *result = cli_run(cli, 0, "explore --db app.db -o cases.yaml -- ./app x 1 2");
    assert_all_outcomes(cli);
    assert_contains(result->err->str, "its condition was not computed from inputs or rows");
}

static void lines_variables_crashes_and_hangs(void **state)
{
    g_autoptr(Cli) cli = with_program("console.c", "-lsqlite3");
    const char *out =
        cli_run(cli, 1,
                "explore --db app.db --stdin /dev/null --variable CONSOLE_MODE --no-new-rows -- ./app")
            ->out->str;
    assert_contains(out, "CONSOLE_MODE=loud ./app");
    assert_contains(out, "<<<'pin C21886419 1'  # crashes with SIGSEGV after app.c:");
    assert_contains(out, " 7'  # crashes with SIGFPE");
    assert_contains(out, " 4242'  # hangs");
}

static void a_function_and_new_rows(void **state)
{
    g_autoptr(Cli) cli = with_program("console.c", "-lsqlite3");
    cli_run(cli, 0, "explore --db app.db --function quote -o cases/found.yaml -- ./app");
    const char *cases = cli_read(cli, "cases/found.yaml"), *given = strstr(cases, "given:");
    assert_non_null(given);
    assert_contains(given, "= a quote for Atlantis");
    assert_contains(cases, "= a cheap quote");
    assert_contains(cases, "= a dear quote");
    assert_null(strstr(given + 1, "given:"));
    cli_run(cli, 0, "test cases --db app.db");

    assert_contains(cli_run(cli, 2, "explore --db app.db --function qoute -- ./app")->err->str, "\"qoute\"");
    assert_contains(cli_run(cli, 2, "explore --db app.db -- true")->err->str, "CC=dbassay-cc");
    assert_contains(cli_run(cli, 2, "explore --db app.db -- ./missing")->err->str, "./missing");
    assert_contains(cli_run(cli, 2, "explore --db app.db")->err->str, "name the program after --");
}

static void streams_threads_and_a_fixed_path(void **state)
{
    g_autoptr(Cli) cli = with_program("streams.c", "-lsqlite3 -pthread");
    cli_run(cli, 0, "explore --db app.db --stdin /dev/null --no-new-rows -o cases.yaml -- ./app");
    assert_all_outcomes(cli);
    g_free(shell(cli, "cmp app.db before.db"));
}

static void explore_postgres(TestPostgres *server, const char *name, const char *library,
                             const char *arguments)
{
    g_autofree char *flags = g_strconcat("$(pkg-config --cflags --libs ", library, ")", NULL);
    g_autoptr(Cli) cli = with_program(name, flags);
    g_autofree char *sql = shell(cli, "cat \"$EXAMPLES/schema.sql\" \"$EXAMPLES/rows.sql\"");
    g_autofree char *url = test_postgres_database(server, sql),
                    *scratch = test_postgres_url(server, "postgres", "postgres");
    cli_run(cli, 0, "explore --db '%s' --scratch '%s' --time 5m --timeout 1m -o cases.yaml -- ./app %s", url,
            scratch, arguments);
    assert_all_outcomes(cli);
}

static void libpq_and_ecpg(void **state)
{
    explore_postgres(*state, "libpq.c", "libpq", "a b 1");
    explore_postgres(*state, "embedded.pgc", "libecpg", "1 1");
    explore_postgres(*state, "prepared.pgc", "libecpg libpq", "a 1");
}

static void the_compiler_stands_in_for_cc(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "lib/twice.h", "struct wide { long a[5]; };\nlong twice(struct wide);\n");
    cli_write(
        cli, "lib/twice.c",
        "#include \"twice.h\"\nlong twice(struct wide w) { return w.a[4] == 4321 ? -1 : 2 * w.a[4]; }\n");
    cli_write(
        cli, "main.c",
        "#include \"lib/twice.h\"\n#include <stdio.h>\n#include <stdlib.h>\n"
        "int main(int n, char **v) { printf(\"%ld\\n\", twice((struct wide){.a[4] = atol(v[1]) + 1})); }\n");
    cli_write(cli, "flags", "-O2 -fPIC\r\n-MMD\r\n");
    g_autofree char *out =
        shell(cli, "\"$CC\" @flags -c lib/twice.c; cat twice.d; ar rc libstatic.a twice.o\n"
                   "\"$CC\" -shared twice.o -o libshared.so\n"
                   "\"$CC\" -E main.c | grep -c 'long twice'\n"
                   "\"$CC\" -x c - -x none libstatic.a -o static < main.c; ./static 2\n"
                   "\"$CC\" -g main.c -L. -lshared -Wl,-rpath,\"$PWD\" -o shared; ./shared 3\n"
                   "echo 'int broken(' > bad.c; \"$CC\" -c bad.c 2>/dev/null || echo refused");
    assert_string_equal(out, "twice.o: lib/twice.c lib/twice.h\n1\n6\n8\nrefused\n");
    assert_contains(cli_run(cli, 0, "explore -- ./shared 1")->out->str, "./shared 4320");
}

int main(void)
{
    if (!g_file_test(BUILD_DIR "/dbassay-cc", G_FILE_TEST_EXISTS)) {
        print_error("dbassay-cc was not built; install clang and llvm-dev\n");
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callbacks_options_and_totals),
        cmocka_unit_test(a_program_that_reads_its_own_writes),
        cmocka_unit_test(inputs_within_nested_queries),
        cmocka_unit_test(lines_variables_crashes_and_hangs),
        cmocka_unit_test(a_function_and_new_rows),
        cmocka_unit_test(streams_threads_and_a_fixed_path),
        cmocka_unit_test_setup_teardown(libpq_and_ecpg, test_postgres_start, test_postgres_stop),
        cmocka_unit_test(the_compiler_stands_in_for_cc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
