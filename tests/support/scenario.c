#include "support/scenario.h"

#include "support/database.h"

#include <sqlite3.h>

Db *must_open(const char *url, DbAccess access)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DbUrl) parsed = db_url_parse(url, &error);
    assert_no_error(error);
    Db *db = db_open(parsed, access, &error);
    assert_no_error(error);
    return db;
}

void assert_query_at(const char *url, const char *sql, const char *expected)
{
    g_autoptr(Db) db = must_open(url, DB_READ);
    assert_query(db, sql, expected);
}

const char *sqlite_file_with(Cli *cli, const char *name, const char *sql)
{
    const char *path = cli_path(cli, name);
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    if (sqlite3_exec(db, "PRAGMA foreign_keys = ON; PRAGMA synchronous = OFF", NULL, NULL, NULL) !=
            SQLITE_OK ||
        sqlite3_exec(db, sql, NULL, NULL, NULL) != SQLITE_OK)
        fail_msg("%s", sqlite3_errmsg(db));
    sqlite3_close(db);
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
