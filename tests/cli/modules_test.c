#include "support/cli.h"

/* Runs a copy of the program that has its core library and no module. */
static ProcessResult run_without_modules(Cli *cli, const char *arguments)
{
    g_autofree char *script =
        g_strconcat("mkdir -p bin lib/dbassay && cp \"$0/dbassay\" bin && "
                    "ln -sf \"$0/lib/dbassay/libdbassay.so\" lib/dbassay && bin/dbassay ",
                    arguments, NULL);
    ProcessSpec spec = {(const char *[]){"sh", "-c", script, BUILD_DIR, NULL}, .folder = cli_path(cli, ".")};
    ProcessResult result = {0};
    assert_true(process_run(&spec, &result, NULL));
    return result;
}

static void sqlite_and_matrices_need_no_module(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql", "CREATE TABLE t (n INTEGER CHECK (n = 7) NOT NULL);");
    cli_write(cli, "matrix.tsv", "dear\t2\ta\ncheap\t1\ta\n");
    g_auto(ProcessResult) rows = run_without_modules(cli, "generate schema.sql --rows 1");
    assert_contains(rows.out->str, "(7)");
    g_auto(ProcessResult) tests = run_without_modules(cli, "reduce matrix.tsv");
    assert_string_equal(tests.out->str, "cheap\n");
}

static void a_missing_module_is_named(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    g_auto(ProcessResult) result = run_without_modules(cli, "xml generate a.dtd");
    assert_int_equal(result.status, 3);
    assert_contains(result.err->str, "libdbassay-xml.so");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sqlite_and_matrices_need_no_module),
        cmocka_unit_test(a_missing_module_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
