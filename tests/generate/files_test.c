#include "support/scenario.h"

#include <jansson.h>

static const char SCHEMA[] = "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, best "
                             "INT REFERENCES posts, data JSON);"
                             "CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES "
                             "users, body TEXT, picture BLOB);";

static Cli *cli_with(const char *schema)
{
    Cli *cli = cli_new();
    cli_write(cli, "s.sql", schema);
    return cli;
}

static void jobs_do_not_change_the_bytes(void **state)
{
    g_autoptr(Cli) cli = cli_with(SCHEMA);
    const char *one = cli_run(cli, 0, "generate s.sql --rows 26000 --jobs 1")->out->str;
    assert_true(g_str_equal(one, cli_run(cli, 0, "generate s.sql --rows 26000 --jobs 5")->out->str));
    assert_string_not_equal(cli_run(cli, 0, "generate s.sql")->out->str,
                            cli_run(cli, 0, "generate s.sql --seed 2")->out->str);
}

static void shards_make_up_the_whole(void **state)
{
    g_autoptr(Cli) cli = cli_with(SCHEMA);
    g_autoptr(GString) joined = g_string_new(NULL);
    const char *sharded = sqlite_file_with(cli, "sharded.db", SCHEMA);
    for (int shard = 1; shard <= 3; shard++) {
        cli_run(cli, 0, "generate s.sql --rows 2500 --shard %d/3 --format csv -o part", shard);
        const char *part = cli_read(cli, "part/users.csv");
        g_string_append(joined, shard == 1 ? part : strchr(part, '\n') + 1);
        sqlite_file_with(cli, "sharded.db",
                         cli_run(cli, 0, "generate s.sql --rows 2500 --shard %d/3", shard)->out->str);
    }
    cli_run(cli, 0, "generate s.sql --rows 2500 --format csv -o whole");
    assert_true(g_str_equal(joined->str, cli_read(cli, "whole/users.csv")));
    cli_run(cli, 0, "generate s.sql --rows 2500 --db direct.db");
    g_autofree char *attach = g_strdup_printf("ATTACH '%s' AS direct; CREATE TABLE same AS SELECT * FROM "
                                              "users INTERSECT SELECT * FROM direct.users;",
                                              cli_path(cli, "direct.db"));
    sqlite_file_with(cli, "sharded.db", attach);
    assert_query_at(sharded, "SELECT count(*), count(best) > 0, (SELECT count(*) FROM posts) FROM same",
                    "2500|1|2500");
}

static void awkward_names_and_values_stay_text(void **state)
{
    g_autoptr(Cli) cli =
        cli_with("CREATE TABLE \"../t\" (\"a,b\" TEXT, c TEXT, d TEXT, e BLOB, f BOOLEAN, g JSON)");
    cli_write(cli, "dbassay.yaml",
              "tables: {../t: {rows: 1, fixed_rows: [{'a,b': \"x\\\"\\n\\t\", c: '', d: null, e: '\\x00ff', "
              "f: yes, g: '[1]'}]}}");
    cli_run(cli, 0, "generate s.sql --format csv -o out");
    assert_string_equal(cli_read(cli, "out/..%2Ft.csv"),
                        "\"a,b\",c,d,e,f,g\n\"x\"\"\n\t\",\"\",,\\x00ff,1,[1]\n");
    assert_string_equal(
        cli_run(cli, 0, "generate s.sql --format jsonl")->out->str,
        "{\"a,b\":\"x\\\"\\n\\u0009\",\"c\":\"\",\"d\":null,\"e\":\"\\\\x00ff\",\"f\":true,\"g\":[1]}\n");
}

static void every_line_is_json(void **state)
{
    g_autoptr(Cli) cli = cli_with(SCHEMA);
    cli_run(cli, 0, "generate s.sql --format jsonl -o out --heuristics boundary");
    g_auto(GStrv) lines = g_strsplit(cli_read(cli, "out/users.jsonl"), "\n", -1);
    assert_int_equal(g_strv_length(lines), 101);
    for (size_t i = 0; i < 100; i++) {
        json_auto_t *row = json_loads(lines[i], JSON_ALLOW_NUL, NULL);
        assert_int_equal(json_integer_value(json_object_get(row, "id")), i + 1);
    }
}

/* `prefix` is shell text that runs before dbassay, or around it. */
static int run_hindered(Cli *cli, const char *prefix, const char *target, const char *rows)
{
    g_autofree char *command =
        g_strdup_printf("%s '" BUILD_DIR "/dbassay' generate s.sql %s --rows %s", prefix, target, rows);
    g_auto(ProcessResult) result = {0};
    assert_true(process_run(
        &(ProcessSpec){.argv = (const char *[]){"sh", "-c", command, NULL}, .folder = cli_path(cli, ".")},
        &result, NULL));
    return result.status;
}

static void earlier_output_survives_a_full_disk_and_a_kill(void **state)
{
    g_autoptr(Cli) cli = cli_with(SCHEMA);
    cli_write(cli, "out.sql", "earlier");
    cli_write(cli, "out/users.csv", "earlier");
    const char *db = sqlite_file_with(cli, "a.db", SCHEMA);
    const char *const targets[] = {"-o out.sql", "-o out --format csv", "--db a.db"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        assert_int_equal(run_hindered(cli, "ulimit -f 200;", targets[i], "30k"), 3);
        assert_int_not_equal(run_hindered(cli, "timeout -s KILL 0.4", targets[i], "90m"), 0);
    }
    assert_string_equal(cli_read(cli, "out.sql"), "earlier");
    assert_string_equal(cli_read(cli, "out/users.csv"), "earlier");
    assert_false(cli_exists(cli, "out/posts.csv"));
    assert_query_at(sqlite_file_with(cli, "a.db", "PRAGMA integrity_check"), "SELECT count(*) FROM users",
                    "0");
    cli_run(cli, 2, "generate s.sql -o s.sql");
    cli_run(cli, 2, "generate --db '%s' -o a.db", db);
    assert_string_equal(cli_read(cli, "s.sql"), SCHEMA);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_do_not_change_the_bytes),
        cmocka_unit_test(shards_make_up_the_whole),
        cmocka_unit_test(awkward_names_and_values_stay_text),
        cmocka_unit_test(every_line_is_json),
        cmocka_unit_test(earlier_output_survives_a_full_disk_and_a_kill),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
