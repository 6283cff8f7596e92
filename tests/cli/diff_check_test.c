/* The diff and check commands, on every engine. */
#include "support/database.h"
#include "support/mysql.h"
#include "support/postgres.h"
#include "support/scenario.h"

#include <jansson.h>

static const char *output(Cli *cli, int status, const char *arguments)
{
    return cli_run(cli, status, "%s", arguments)->out->str;
}

static void assert_json(const char *text, const char *expected)
{
    json_t *found = json_loads(text, 0, NULL), *wanted = json_loads(expected, 0, NULL);
    if (!json_equal(found, wanted))
        fail_msg("%s is not %s", text, expected);
    json_decref(found);
    json_decref(wanted);
}

static void shows_changes_as_text_and_json(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "a.db",
                     "CREATE TABLE t (id INTEGER PRIMARY KEY, v JSON, seen); CREATE TABLE gone (x);"
                     "INSERT INTO t VALUES (1, NULL, 1), (2, '{', 1), (3, 3, 1)");
    sqlite_file_with(cli, "b.db",
                     "CREATE TABLE t (id INTEGER PRIMARY KEY, v JSON, seen, extra);"
                     "INSERT INTO t VALUES (1, x'00', 1, 0), (3, 3, 2, 0), (4, CAST(x'ff' AS TEXT), 1, 0)");
    assert_string_equal(output(cli, 0, "diff a.db sqlite:a.db"), "");
    assert_string_equal(output(cli, 0, "diff a.db a.db --format sql"), "");
    assert_string_equal(output(cli, 1, "diff a.db b.db --limit 2"),
                        "gone: the table is only in the first database\n"
                        "t.extra: the column is only in the second database\n"
                        "t: 1 inserted, 1 deleted, 2 updated\n  ~ id=1: v NULL -> x'00'\n"
                        "  - id=2, v='{', seen=1, extra=NULL\n  ... and 2 more\n");
    assert_json(output(cli, 1, "diff a.db b.db --json --only t --mask seen"),
                "{\"schema\": [\"t.extra: the column is only in the second database\"], \"changes\": ["
                "{\"table\": \"t\", \"change\": \"update\","
                " \"before\": {\"id\": 1, \"v\": null, \"seen\": 1, \"extra\": 0},"
                " \"after\": {\"id\": 1, \"v\": {\"blob\": \"00\"}, \"seen\": 1, \"extra\": 0}},"
                "{\"table\": \"t\", \"change\": \"delete\", \"after\": null,"
                " \"before\": {\"id\": 2, \"v\": \"{\", \"seen\": 1, \"extra\": null}},"
                "{\"table\": \"t\", \"change\": \"insert\", \"before\": null,"
                " \"after\": {\"id\": 4, \"v\": {\"bytes\": \"ff\"}, \"seen\": 1, \"extra\": 0}}]}");
    assert_string_equal(output(cli, 0, "diff a.db b.db --mask 't.*,gone.*'"), "");

    static const char *const refusals[][2] = {
        {"diff a.db", "name two databases"},
        {"diff a.db c.db", "c.db: there is no such database"},
        {"diff a.db b.db --format sql", "a patch changes only rows"},
        {"diff a.db a.db --format sql --mask id", "needs the primary key"},
        {"diff a.db b.db --mask t.sen", "did you mean \"t.seen\""},
        {"diff a.db b.db --only nothing", "nothing"},
        {"diff a.db b.db --seed 2", "unknown option"},
        {"check a.db", "name the database in --db"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++)
        assert_contains(cli_run(cli, 2, "%s", refusals[i][0])->err->str, refusals[i][1]);
    assert_false(cli_exists(cli, "c.db"));
}

static void make_random_file(Cli *cli, const char *name, GRand *dice)
{
    static const char *const values[] = {"NULL",  "1",
                                         "1.0",   "0.1 + 0.2",
                                         "'a'",   "'A'",
                                         "''",    "x'61'",
                                         "x''",   "'it''s' || char(10, 0)",
                                         "9e999", "-9223372036854775808"};
    static const char *const tables[] = {"keyed", "loose", "nameless", "pairs"};
    g_autoptr(GString) sql = g_string_new(
        "CREATE TABLE keyed (id INTEGER PRIMARY KEY, a UNIQUE, b, c AS (typeof(b)));"
        "CREATE TABLE loose (id TEXT COLLATE NOCASE PRIMARY KEY, a, b REFERENCES keyed ON DELETE CASCADE);"
        "CREATE TABLE nameless (id, a COLLATE NOCASE, b);"
        "CREATE TABLE pairs (id, a, b, PRIMARY KEY (a, id)) WITHOUT ROWID; CREATE TABLE log (x);"
        "CREATE TRIGGER noted AFTER INSERT ON keyed BEGIN INSERT INTO log VALUES (new.id); END;"
        "PRAGMA foreign_keys = OFF;");
    for (int i = 0; i < 200; i++) {
        const char *a = values[g_rand_int(dice) % G_N_ELEMENTS(values)];
        g_string_append_printf(sql, "INSERT OR IGNORE INTO %s VALUES (nullif(%u, 0), %s, ", tables[i % 4],
                               g_rand_int(dice) % (i % 4 ? 3 : 12), a);
        g_string_append_printf(sql, "%s);", values[g_rand_int(dice) % G_N_ELEMENTS(values)]);
    }
    sqlite_file_with(cli, name, sql->str);
}

static void patches_turn_one_random_file_into_another(void **state)
{
    for (guint32 seed = 1; seed <= 5; seed++) {
        g_autoptr(Cli) cli = cli_new();
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        make_random_file(cli, "a.db", dice);
        make_random_file(cli, "b.db", dice);
        sqlite_file_with(cli, "a.db", output(cli, 1, "diff a.db b.db --format sql"));
        assert_string_equal(output(cli, 0, "diff a.db b.db"), "");
    }
}

/* UTF-8 files are read page by page, and the others by SELECT. */
static void pages_give_the_rows_that_sqlite_gives(void **state)
{
    static const char rows[] =
        "PRAGMA page_size = 512; CREATE TABLE t (r REAL, id INTEGER PRIMARY KEY, v, n \"floating point\");"
        "CREATE TABLE w (v, k TEXT, r DOUBLE, PRIMARY KEY (r, k DESC)) WITHOUT ROWID;"
        "CREATE TABLE d (id INTEGER PRIMARY KEY DESC, v); CREATE INDEX backwards ON w (v DESC);"
        "WITH RECURSIVE s(i) AS (SELECT -400 UNION ALL SELECT i + 1 FROM s WHERE i < 400)"
        "INSERT INTO t SELECT i / 4.0, i << 50, CASE abs(i) % 5 WHEN 0 THEN zeroblob(abs(i) * 3)"
        " WHEN 1 THEN printf('%.*c', abs(i) * 2, 'x') WHEN 2 THEN -i << abs(i) % 64 WHEN 3 THEN i % 2 END, i "
        "FROM s;"
        "INSERT INTO w SELECT v, id, r FROM t; INSERT INTO d SELECT id, v FROM t; DELETE FROM t WHERE n % 7 "
        "= 0;"
        "ALTER TABLE t ADD late REAL DEFAULT '5'; ALTER TABLE w ADD late DEFAULT 'x';"
        "UPDATE t SET late = 6 WHERE n < 0; UPDATE w SET late = NULL WHERE r < 0;"
        "CREATE TABLE g (a, s REAL AS (b * 2) STORED, b); INSERT INTO g SELECT n, n FROM t;";
    static const char *const setups[] = {"PRAGMA encoding = 'UTF-16';", "", "PRAGMA journal_mode = WAL;"};
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "empty.db", "CREATE TABLE other (x)");
    const char *expected = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(setups); i++) {
        g_autofree char *name = g_strdup_printf("%zu.db", i), *sql = g_strconcat(setups[i], rows, NULL);
        sqlite_file_with(cli, name, sql);
        const char *found = cli_run(cli, 1, "diff empty.db %s --json", name)->out->str;
        expected = expected ? expected : found;
        assert_true(g_str_equal(found, expected));
    }
    g_autoptr(Db) writer = must_open(cli_path(cli, "2.db"), DB_WRITE);
    must_execute(writer, "UPDATE t SET n = 0 WHERE n = 1");
    assert_contains(output(cli, 1, "diff 1.db 2.db"), "t: 1 updated\n");
    /* Into the log go pages past the file's end, and others that are never committed. */
    must_execute(writer,
                 "UPDATE t SET n = 1 WHERE r = 0.25; CREATE TABLE more AS SELECT * FROM t; DROP TABLE d;"
                 "PRAGMA cache_size = 1; BEGIN; UPDATE t SET v = 1");
    assert_string_equal(output(cli, 0, "diff 1.db 2.db --only t --only w"), "");
    assert_contains(output(cli, 1, "diff 1.db 2.db"), "more: 686 inserted\n");

    FILE *file = fopen(cli_path(cli, "1.db"), "r+e");
    assert_true(file && fseek(file, 512 + 8, SEEK_SET) == 0 && fwrite("\0\0\0\2", 4, 1, file) == 1);
    assert_int_equal(fclose(file), 0);
    assert_contains(cli_run(cli, 3, "diff 0.db 1.db")->err->str, "t: 1.db is damaged");
}

static void compares_what_sqlite_does_not_store_as_rows(void **state)
{
    static const char tables[] =
        "CREATE TABLE t (v AS (b + 1), id INTEGER PRIMARY KEY, b); INSERT INTO t VALUES (1, 1), (2, 2);"
        "CREATE TABLE w (v AS (unicode(k) + b), b, k COLLATE NOCASE, PRIMARY KEY (k COLLATE BINARY)) WITHOUT "
        "ROWID;"
        "INSERT INTO w VALUES (0, 'a'), (0, 'A');"
        "CREATE VIRTUAL TABLE docs USING fts5(body); INSERT INTO docs VALUES ('one'), ('two');";
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "a.db", tables);
    sqlite_file_with(cli, "b.db", tables);
    sqlite_file_with(cli, "b.db",
                     "UPDATE t SET b = 5 WHERE id = 2; UPDATE w SET b = 1 ;"
                     "UPDATE docs SET body = 'three' WHERE rowid = 2");
    assert_string_equal(output(cli, 1, "diff a.db b.db"),
                        "docs: 1 updated\n  ~ rowid=2: body 'two' -> 'three'\n"
                        "t: 1 updated\n  ~ id=2: v 3 -> 6, b 2 -> 5\nw: 2 updated\n  ~ k='A': v 65 -> 66, b "
                        "0 -> 1\n  ~ k='a': v 97 -> 98, b 0 -> 1\n");
    assert_contains(output(cli, 1, "diff a.db b.db --only t --mask b"), "~ id=2: v 3 -> 6\n");
    sqlite_file_with(cli, "a.db", output(cli, 1, "diff a.db b.db --format sql"));
    assert_string_equal(output(cli, 0, "diff a.db b.db"), "");
    sqlite_file_with(cli, "b.db", "ALTER TABLE t DROP v; ALTER TABLE t ADD v AS (b * 2)");
    assert_string_equal(output(cli, 1, "diff a.db b.db"), "t: 1 updated\n  ~ id=2: v 6 -> 10\n");
}

static void finds_what_sqlite_does_not_enforce(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "a.db",
                     "CREATE TABLE p (k varchar(2) PRIMARY KEY, n int CHECK (n > 0));"
                     "CREATE TABLE c (id INTEGER PRIMARY KEY, k int REFERENCES p, m REFERENCES missing);"
                     "PRAGMA ignore_check_constraints = ON; PRAGMA foreign_keys = OFF;"
                     "INSERT INTO p VALUES (NULL, 1), ('abc', 'x'), ('1', 0), ('02', NULL);"
                     "INSERT INTO c VALUES (1, 1, NULL), (2, 2, NULL), (3, NULL, 5)");
    const char *found = output(cli, 1, "check --db a.db --only p");
    assert_string_equal(found,
                        "p: 1 row breaks k NOT NULL\n  k=NULL\np: 1 row breaks k varchar(2)\n  k='abc'\n"
                        "p: 1 row breaks n INT\n  k='abc', n='x'\n"
                        "p: 1 row breaks CHECK (n > 0)\n  k='1', n=0\n");
    found = output(cli, 1, "check --db a.db --only c");
    assert_contains(found, "\n  id=2, k=2\n");
    assert_contains(found, "\n  id=3, m=5\n");
    assert_null(strstr(found, "id=1"));

    sqlite_file_with(
        cli, "b.db",
        "CREATE TABLE t (x CHECK (abs(x))); INSERT INTO t VALUES (1); PRAGMA writable_schema = ON;"
        "UPDATE sqlite_schema SET sql = replace(sql, 'abs', 'own')");
    assert_contains(output(cli, 3, "check --db b.db"), "t: cannot check CHECK (own(x)): ");
}

#define ADDED_SCHEMA                                                                                         \
    "CREATE TABLE posts (id int PRIMARY KEY, slug varchar(9));"                                              \
    "CREATE TABLE notes (id int PRIMARY KEY, post_id int, on_type varchar(9), on_id varchar(9));"            \
    "INSERT INTO posts VALUES (1, 'a'), (2, 'a'), (3, NULL), (4, NULL);"                                     \
    "INSERT INTO notes VALUES (1, 1, 'Post', '1'), (2, 9, 'Photo', '9'), (3, NULL, 'Post', '9');"

static void assert_added_rules(const char *url)
{
    g_autoptr(Cli) cli = cli_new();
    g_autofree char *check = g_strdup_printf("check --db '%s' --only posts,notes", url);
    assert_string_equal(output(cli, 0, check), "");
    cli_write(cli, "dbassay.yaml",
              "tables:\n  posts: {unique: [slug], checks: [id < 4]}\n  notes:\n    references:\n"
              "      post_id: posts\n      on_id: {type_column: on_type, types: {Post: posts}}\n"
              "invariants:\n  slugs: SELECT id FROM posts WHERE slug IS NULL ORDER BY id;\n"
              "  some: EXISTS (SELECT 1 FROM posts)\n  unknown: (SELECT max(id) FROM posts) = NULL\n");
    assert_string_equal(output(cli, 1, check),
                        "notes: 1 row breaks the key to posts at dbassay.yaml:5\n  id=2, post_id=9\n"
                        "notes: 1 row breaks the key to posts at dbassay.yaml:6\n  id=3, on_id='9'\n"
                        "posts: 1 row breaks UNIQUE (slug)\n  slug='a', occurrences=2\n"
                        "posts: 1 row breaks CHECK (id < 4)\n  id=4\n"
                        "invariant: 2 rows break slugs\n  id=3\n  id=4\ninvariant: unknown does not hold\n");
    cli_write(cli, "dbassay.yaml",
              "invariants: [SELECT id FROM notes ORDER BY id, SELECT 1 FROM before.notes]");
    assert_contains(
        cli_run(cli, 1, "%s --json --limit 1", check)->out->str,
        "{\"table\": null, \"constraint\": \"SELECT id FROM notes ORDER BY id\", \"error\": null, "
        "\"count\": 3, \"rows\": [{\"id\": 1}]}");
    static const char *const bad[] = {"SELECT 1; SELECT 2", "SELECT nonsense FROM posts",
                                      "DELETE FROM notes"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autofree char *config = g_strconcat("\ninvariants: ", bad[i], NULL);
        cli_write(cli, "dbassay.yaml", config);
        assert_contains(cli_run(cli, 2, "%s", check)->err->str, "dbassay.yaml:2: ");
    }
    assert_query_at(url, "SELECT count(*) FROM notes", "3");
}

static void checks_added_rules_on_sqlite(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    assert_added_rules(sqlite_file_with(cli, "a.db", ADDED_SCHEMA));
}

static void assert_patch_works(const char *a, const char *b, char *(*client)(const char *, const char *))
{
    g_autoptr(Cli) cli = cli_new();
    g_free(client(a, cli_run(cli, 1, "diff '%s' '%s' --format sql", a, b)->out->str));
    assert_string_equal(cli_run(cli, 0, "diff '%s' '%s'", a, b)->out->str, "");
    sqlite_file_with(cli, "other.db", "CREATE TABLE t (x)");
    assert_contains(cli_run(cli, 2, "diff '%s' other.db", a)->err->str, "databases of one engine");
}

#define POSTGRES_SCHEMA                                                                                      \
    "CREATE TABLE p (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, u text UNIQUE, n numeric);"            \
    "CREATE TABLE c (id int PRIMARY KEY, p int REFERENCES p ON DELETE CASCADE);"                             \
    "CREATE TABLE m (n numeric, j json, f real, b bytea, t timestamptz, a int[], z char(3), y bool)"         \
    " PARTITION BY LIST (y); CREATE TABLE m1 PARTITION OF m FOR VALUES IN (true);"                           \
    "CREATE TABLE m2 PARTITION OF m DEFAULT; INSERT INTO m VALUES (1.00, '{ }', 1.1, '\\x00',"               \
    " '2020-01-01 1:00+05', '{1}', 'a', false), (7, NULL, NULL, NULL, NULL, NULL, NULL, false);"

static void works_on_postgres(void **state)
{
    g_autofree char *a = test_postgres_database(
        *state, POSTGRES_SCHEMA "INSERT INTO p (u, n) VALUES ('x', 1), ('y', 2), ('z', 1.0);"
                                "INSERT INTO c VALUES (1, 1), (2, 2); INSERT INTO m SELECT * FROM m;"
                                "INSERT INTO m SELECT 1.0, j, f, b, t, a, z, true FROM m");
    g_autofree char *b = test_postgres_database(
        *state,
        POSTGRES_SCHEMA "INSERT INTO p (u, n) VALUES ('y', 1), ('x', 2), ('z', 1.00), ('\\''', 'NaN'),"
                        " (NULL, 123456789012345678901234567890.5); INSERT INTO c VALUES (1, 1), (2, 4)");
    assert_patch_works(a, b, test_postgres_psql);
    assert_psql(a, "INSERT INTO p DEFAULT VALUES RETURNING id", "6");

    g_autofree char *url = test_postgres_database(
        *state,
        ADDED_SCHEMA "CREATE TABLE p (a int, b int, UNIQUE (a, b)); CREATE TABLE c (a int, b int);"
                     "INSERT INTO p VALUES (1, 1); INSERT INTO c VALUES (1, 1), (1, NULL), (NULL, NULL);"
                     "ALTER TABLE c ADD CONSTRAINT k FOREIGN KEY (a, b) REFERENCES p (a, b) MATCH FULL"
                     " NOT VALID, ADD CONSTRAINT big CHECK (b > 1) NOT VALID");
    assert_added_rules(url);
    g_autoptr(Cli) cli = cli_new();
    assert_string_equal(cli_run(cli, 1, "check --db '%s'", url)->out->str,
                        "c: 1 row breaks big\n  a=1, b=1\nc: 1 row breaks k\n  a=1, b=NULL\n");
}

#define MYSQL_SCHEMA                                                                                         \
    "CREATE TABLE p (id varchar(9) PRIMARY KEY, u int UNIQUE, n decimal(40, 2),"                             \
    " at timestamp DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP);"                                       \
    "CREATE TABLE c (id int PRIMARY KEY, p varchar(9), CONSTRAINT k FOREIGN KEY (p) REFERENCES p (id)"       \
    " ON DELETE CASCADE); CREATE TABLE m (t varchar(9) CHARACTER SET latin1, f float, b blob, j json);"      \
    "INSERT INTO m VALUES ('\xc3\xa9', 1.1, x'00', '[1]');"

static void works_on_mysql(void **state)
{
    g_autofree char *a = test_mysql_database(
        *state,
        MYSQL_SCHEMA "INSERT INTO p (id, u, n) VALUES ('a', 1, 1), ('b', 2, 2), ('c', 3, 3), ('d', 4, 4);"
                     "INSERT INTO c VALUES (1, 'a'); INSERT INTO m SELECT upper(t), f, b, j FROM m");
    g_autofree char *b = test_mysql_database(
        *state, MYSQL_SCHEMA "INSERT INTO p (id, u, n) VALUES ('a', 2, 1), ('b', 1, 2), ('C', 3, 3),"
                             " ('d', 4, 123456789012345678901234567890.5); INSERT INTO c VALUES (1, 'a')");
    assert_patch_works(a, b, test_mysql_client);

    g_autofree char *url = test_mysql_database(*state, ADDED_SCHEMA MYSQL_SCHEMA
                                               "SET foreign_key_checks = 0; INSERT INTO c VALUES (1, 'a')");
    assert_added_rules(url);
    g_free(test_mysql_client(url, test_mysql_dialect(*state) == SQL_MYSQL
                                      ? "ALTER TABLE c ADD CONSTRAINT big CHECK (id > 1) NOT ENFORCED"
                                      : "SET check_constraint_checks = 0, foreign_key_checks = 0;"
                                        "ALTER TABLE c ADD CONSTRAINT big CHECK (id > 1)"));
    g_autoptr(Cli) cli = cli_new();
    assert_string_equal(cli_run(cli, 1, "check --db '%s'", url)->out->str,
                        "c: 1 row breaks big\n  id=1\nc: 1 row breaks k\n  id=1, p='a'\n");
}

int main(void)
{
    const struct CMUnitTest sqlite[] = {
        cmocka_unit_test(shows_changes_as_text_and_json),
        cmocka_unit_test(patches_turn_one_random_file_into_another),
        cmocka_unit_test(pages_give_the_rows_that_sqlite_gives),
        cmocka_unit_test(compares_what_sqlite_does_not_store_as_rows),
        cmocka_unit_test(finds_what_sqlite_does_not_enforce),
        cmocka_unit_test(checks_added_rules_on_sqlite),
    };
    const struct CMUnitTest postgres[] = {cmocka_unit_test(works_on_postgres)};
    const struct CMUnitTest mysql[] = {cmocka_unit_test(works_on_mysql)};
    return cmocka_run_group_tests(sqlite, NULL, NULL) +
           cmocka_run_group_tests(postgres, test_postgres_start, test_postgres_stop) +
           test_mysql_run(mysql, G_N_ELEMENTS(mysql));
}
