#include "support/scenario.h"

#include "support/database.h"

void assert_query_at(const char *url, const char *sql, const char *expected)
{
    g_autoptr(Db) db = must_open(url, DB_READ);
    assert_query(db, sql, expected);
}

const char *sqlite_file_with(Cli *cli, const char *name, const char *sql)
{
    const char *path = cli_path(cli, name);
    const char *argv[] = {"sqlite3", "-bail", "-cmd", "PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF",
                          path,      NULL};
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(&(ProcessSpec){.argv = argv, .input = sql}, &result, NULL));
    assert_string_equal(result.err->str, "");
    return path;
}

void scenario_check(const Scenario *scenario, const char *url)
{
    g_autoptr(Cli) cli = cli_new();
    print_message("%s\n", scenario->name);
    if (scenario->config)
        cli_write(cli, "dbassay.yaml", scenario->config);
    const ProcessResult *result = cli_run(cli, scenario->status, "generate --db '%s' %s", url,
                                          scenario->arguments ? scenario->arguments : "");
    if (scenario->message)
        assert_contains(result->err->str, scenario->message);
    assert_query_at(url, scenario->query, scenario->expected);
}

void scenario_check_sqlite(const Scenario *scenario)
{
    g_autoptr(Cli) cli = cli_new();
    const char *path = sqlite_file_with(cli, "test.db", scenario->schema);
    scenario_check(scenario, path);
    assert_query_at(path, "PRAGMA foreign_key_check", "");
    assert_query_at(path, "PRAGMA integrity_check", "ok");
}
