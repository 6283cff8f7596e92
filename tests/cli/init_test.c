/* The init command, and the guide to Django. */
#include "support/scenario.h"

static const char rails[] =
    "CREATE TABLE schema_migrations (version varchar NOT NULL PRIMARY KEY);"
    "CREATE TABLE users (id integer PRIMARY KEY, email varchar NOT NULL);"
    "CREATE TABLE posts (id integer PRIMARY KEY, user_id integer NOT NULL, title varchar);"
    "CREATE TABLE photos (id integer PRIMARY KEY, url varchar);"
    "CREATE TABLE comments (id integer PRIMARY KEY, commentable_type varchar NOT NULL,"
    " commentable_id integer NOT NULL);"
    "CREATE TABLE \"a: #b\n\" (\"null\" text, \"${x}\" text, \"userId\" integer);";

static void proposes_keys_that_generate_obeys(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    assert_contains(cli_run(cli, 2, "init")->err->str, "name a schema file");
    cli_write(cli, "db/structure.sql", rails);
    cli_run(cli, 0, "init");
    const char *text = cli_read(cli, "dbassay.yaml");
    assert_contains(text, "schema: db/structure.sql\nengine: sqlite\n");
    assert_contains(text, "a migration tool's: schema_migrations\n");
    assert_contains(text, "users: email (email)\n");
    assert_contains(text, "      user_id: users\n");
    assert_contains(text, "      userId: users\n");
    assert_contains(text, "      commentable_id: {type_column: commentable_type, types: {");
    cli_run(cli, 0, "generate --db a.db --rows users=3 --rows posts=7");
    cli_run(cli, 0, "check --db a.db");
    assert_query_at(cli_path(cli, "a.db"), "SELECT count(*) FROM posts JOIN users ON users.id = user_id",
                    "7");

    cli_write(cli, "other/keep", "");
    cli_run(cli, 0, "init db/structure.sql -o other/settings.yaml");
    cli_run(cli, 0, "generate --config other/settings.yaml");
}

static void learns_from_rows(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "a.db", rails);
    sqlite_file_with(cli, "a.db",
                     "INSERT INTO photos VALUES (1, ''); INSERT INTO comments VALUES (1, 'Photo', 1);"
                     "INSERT INTO posts VALUES (1, 99, '')");
    const char *text = cli_run(cli, 0, "init --db a.db -o -")->out->str;
    assert_contains(text, "as they hold rows: comments, photos, posts\n");
    assert_contains(text, "types: {Photo: photos}}\n");
    assert_contains(text, "# user_id: users  # rows that are there break it\n");
    assert_false(cli_exists(cli, "dbassay.yaml"));
    cli_write(cli, "dbassay.yaml", text);
    cli_run(cli, 0, "generate");
}

static void gets_round_what_cannot_be_filled(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql",
              "CREATE TABLE stores (id integer PRIMARY KEY, clerk_id integer NOT NULL);"
              "CREATE TABLE clerks (id integer PRIMARY KEY, store_id integer NOT NULL REFERENCES stores);"
              "CREATE TRIGGER t AFTER INSERT ON clerks BEGIN SELECT own(new.id); END");
    cli_run(cli, 0, "init");
    assert_contains(cli_read(cli, "dbassay.yaml"), "\nno_triggers: true  # those of clerks");
    assert_contains(cli_read(cli, "dbassay.yaml"), "# clerk_id: clerks  # each table would need");
    cli_run(cli, 0, "generate");
}

static void harms_nothing_and_keeps_no_password(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "s.sql", rails);
    const char *text =
        cli_run(cli, 0, "init s.sql --db new.db --scratch postgres://me:se%%40cret@localhost/x -o -")
            ->out->str;
    assert_contains(text, "scratch: \"postgres://me:${SCRATCH_PASSWORD}@localhost/x\"\n");
    assert_false(cli_exists(cli, "new.db"));
    cli_write(cli, "dbassay.yml", "rows: 5");
    assert_contains(cli_run(cli, 2, "init s.sql")->err->str, "dbassay.yml exists");
    assert_contains(cli_run(cli, 2, "init s.sql -o s.sql")->err->str, "s.sql exists");
    assert_false(cli_exists(cli, "dbassay.yaml"));
    assert_string_equal(cli_read(cli, "s.sql"), rails);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(proposes_keys_that_generate_obeys),
        cmocka_unit_test(learns_from_rows),
        cmocka_unit_test(gets_round_what_cannot_be_filled),
        cmocka_unit_test(harms_nothing_and_keeps_no_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
