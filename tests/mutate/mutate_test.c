/* `dbassay mutate` as a user runs it, and schema mutants on each engine. */
#include "support/database.h"
#include "support/scenario.h"

#include "db/copy.h"
#include "mutate/schema_mutants.h"

#include <jansson.h>

#define PYTHON "/usr/bin/python3"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

static const char compiler[] = BUILD_DIR "/dbassay-cc";

static const char ORDERS[] =
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, total INT NOT NULL CHECK (total >= 0), paid INT);"
    "INSERT INTO orders VALUES (1, 5, 0), (2, 50, 1), (3, 70, 0)";

static const char CASES[] = "- name: big\n"
                            "  sql: SELECT id FROM orders WHERE total > 10 ORDER BY id\n"
                            "  expect: {rows: [{id: 2}, {id: 3}]}\n"
                            "- name: any big\n"
                            "  sql: SELECT id FROM orders WHERE total > 60 ORDER BY id\n"
                            "  expect: {rows: [{id: 3}]}\n"
                            "- name: negative\n"
                            "  sql: INSERT INTO orders VALUES (4, -1, 0)\n"
                            "  expect: {error: CHECK}\n";

static Cli *project(void)
{
    Cli *cli = cli_new();
    sqlite_file_with(cli, "app.db", ORDERS);
    cli_write(cli, "cases.yaml", CASES);
    cli_set_variable(cli, "DATABASE_URL");
    cli_set_variable(cli, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1");
    return cli;
}

static const char *member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

/* A line for each mutant: "OPERATOR BEFORE: VERDICT". */
static char *verdicts(Cli *cli, const char *options)
{
    g_autoptr(json_t) report =
        json_loads(cli_run(cli, 0, "mutate --json --show 0 %s", options)->out->str, 0, NULL);
    const json_t *mutants = json_object_get(json_object_get(report, "mutation"), "mutants");
    assert_non_null(mutants);
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(mutants); i++) {
        const json_t *mutant = json_array_get(mutants, i);
        g_string_append_printf(lines, "%s %s: %s\n", member(mutant, "operator"), member(mutant, "before"),
                               member(mutant, "verdict"));
    }
    return g_string_free(lines, FALSE);
}

static void survivors_come_with_rows_that_kill_them(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_run(cli, 2, "mutate");
    cli_run(cli, 0, "test --db app.db");
    cli_run(cli, 2, "report --stryker -");
    assert_contains(cli_run(cli, 2, "mutate --operators boundry")->err->str, "did you mean \"boundary\"");
    const char *out = cli_run(cli, 1, "mutate --min 100")->out->str;
    assert_contains(out, "  - total > ?\n  + total >= ?\n  run by big, any big\n");
    assert_contains(cli_run(cli, 0, "report --matrix -")->out->str, "schema:drop-check:");
    g_autoptr(json_t) stryker = json_loads(cli_run(cli, 0, "report --stryker -")->out->str, 0, NULL);
    assert_contains(member(json_object_get(json_object_get(stryker, "files"), "schema.sql"), "source"),
                    "total NOT NULL");

    const char *rows = strstr(out, "INSERT INTO");
    assert_non_null(rows);
    g_autofree char *insert = g_strndup(rows, strcspn(rows, ";"));
    g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, ORDERS);
    must_execute(db, insert);
    assert_query(db, "SELECT count(*) FROM orders WHERE total IN (10, 60)", "1");

    cli_run(cli, 0, "report --save-baseline .dbassay/known");
    assert_contains(cli_run(cli, 0, "mutate --baseline .dbassay/known")->out->str, "verdicts were reused");
    cli_write(cli, "dbassay.yaml", "dismiss:\n  '*:boundary:*': totals are never round\n");
    out = cli_run(cli, 0, "mutate --kinds sql --filter total --min 100")->out->str;
    assert_contains(out, "1 dismissed");
    assert_null(strstr(out, "reused"));
    assert_null(strstr(cli_run(cli, 0, "report --matrix -")->out->str, "schema:"));
}

static void shortcuts_and_shards_change_no_verdict(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_run(cli, 0, "test --db app.db");
    g_autofree char *quick = verdicts(cli, "--operators all"),
                    *slow = verdicts(cli, "--operators all --exhaustive");
    assert_string_equal(quick, slow);
    g_autofree char *first = verdicts(cli, "--operators all --shard 1/2"),
                    *second = verdicts(cli, "--operators all --shard 2/2");
    assert_true(*first && *second && cli_exists(cli, ".dbassay/run-2-of-2.db"));
    assert_int_equal(strlen(first) + strlen(second), strlen(quick));
    assert_contains(cli_run(cli, 0, "mutate --json --all-killers --filter negate")->out->str,
                    "\"big\", \"any big\"]");
    assert_contains(cli_run(cli, 0, "mutate --kinds schema --sample 2")->out->str, " of 2 (");
}

static void hard_coded_databases_stay_unchanged(void **state)
{
    g_autoptr(Cli) cli = project();
    const char *other = sqlite_file_with(cli, "other.db", ORDERS);
    cli_write(cli, "purge.sh",
              "for file in app.db other.db; do\n"
              "  test $(sqlite3 $file 'DELETE FROM orders WHERE id = 1; SELECT count(*) FROM orders') = 2 || "
              "status=1\n"
              "done\nexit $status\n");
    cli_run(cli, 0, "test --db app.db -- sh purge.sh");
    g_autofree char *found = verdicts(cli, "--kinds sql");
    assert_contains(found, "drop-condition id = ?: killed");
    assert_query_at(cli_path(cli, "app.db"), "SELECT count(*) FROM orders", "3");
    assert_query_at(other, "SELECT count(*) FROM orders", "3");

    cli_write(cli, "purge.sh", "sqlite3 app.db 'DELETE FROM orders WHERE id = 1'; : >> app.db");
    assert_contains(cli_run(cli, 2, "mutate")->err->str, "past the tap");
}

static void unreliable_tests_kill_nothing(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(
        cli, "cases.yaml",
        "- name: wrong\n  sql: SELECT id FROM orders WHERE paid = 1\n  expect: {rows: []}\n"
        "- name: passes twice\n"
        "  command: [sh, -c, \"sqlite3 app.db 'SELECT 1 FROM orders WHERE total < 9'; echo >> runs; test "
        "$(wc -l < runs) -lt 3\"]\n"
        "- name: one at a time\n"
        "  command: [sh, -c, \"sqlite3 app.db 'SELECT 1 FROM orders WHERE id > 2'; ln -sn $DATABASE_URL "
        "first; test $(readlink first) = $DATABASE_URL\"]\n");
    cli_run(cli, 1, "test --db app.db");
    assert_int_equal(remove(cli_path(cli, "first")), 0);
    const char *out = cli_run(cli, 0, "mutate --kinds sql --jobs 2 --show 0")->out->str;
    assert_contains(out, "\"wrong\" fails without a mutant");
    assert_contains(out, "\"passes twice\" is flaky");
    assert_contains(out, "\"one at a time\" failed beside others, so one job was used");
    assert_contains(out, "Mutation score: 0 of");
}

static void a_test_that_is_flaky_later_loses_its_kills(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "cases.yaml",
              "- name: sound\n  sql: SELECT 1\n"
              "- name: fails each fourth time\n"
              "  command: [sh, -c, \"sqlite3 app.db 'SELECT 1 FROM orders WHERE total < 9'; echo >> runs; "
              "expr $(wc -l < runs) % 4\"]\n");
    cli_run(cli, 0, "test --db app.db");
    const char *out = cli_run(cli, 0, "mutate --kinds sql --jobs 1 --show 0")->out->str;
    assert_contains(out, "\"fails each fourth time\" is flaky");
    assert_null(strstr(out, "survived"));
    assert_contains(out, "Mutation score: 0 of");
}

/* test_b fails unless test_a ran before it, and would then seem to kill everything. */
static void python_suites_are_forked_and_keep_their_verdicts(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "test_it.py",
              "import sqlite3, unittest\n"
              "open('starts', 'a').write('.')\n"
              "db = sqlite3.connect(':memory:')\n"
              "db.execute('CREATE TABLE t (n)')\n"
              "db.execute('INSERT INTO t VALUES (1), (2), (3)')\n"
              "assert db.execute('SELECT max(n) FROM t').fetchone() == (3,)\n"
              "seen = []\n"
              "class Tests(unittest.TestCase):\n"
              "    def test_a(self):\n"
              "        seen.append(db.execute('DELETE FROM t WHERE n < 2').rowcount)\n"
              "        self.assertEqual(seen, [1])\n"
              "    def test_b(self):\n"
              "        db.execute('UPDATE t SET n = 3')\n"
              "        self.assertTrue(seen)\n");
    for (const char *const *runner = (const char *[]){"unittest", "pytest", NULL}; *runner; runner++) {
        cli_run(cli, 0, "test -- " PYTHON " -m %s", *runner);
        cli_write(cli, "starts", "");
        g_autofree char *found = verdicts(cli, "--jobs 1 --filter DELETE");
        assert_contains(found, "boundary n < ?: killed");
        assert_null(strstr(found, "survived"));
        assert_string_equal(cli_read(cli, "starts"), "..");
    }
    cli_run(cli, 0, "test -- " PYTHON " -m unittest");
    g_autofree char *found = verdicts(cli, "--operators skip-statement,aggregate --set-up");
    assert_true(g_regex_match_simple("UPDATE.*: survived", found, 0, 0));
    assert_true(g_regex_match_simple("aggregate.*: killed", found, 0, 0));
    assert_true(g_regex_match_simple("INSERT.*: killed", found, 0, 0));
}

static void must_run(Cli *cli, const char *const *argv)
{
    g_auto(ProcessResult) built = {0};
    assert_true(process_run(&(ProcessSpec){argv, .folder = cli_path(cli, ".")}, &built, NULL));
    assert_int_equal(built.status, 0);
}

static void compile_up(Cli *cli, const char *option)
{
    must_run(cli, (const char *[]){compiler, "up.c", "-o", "up", option, NULL});
}

static void c_mutants_are_switched_on_at_run_time(void **state)
{
    if (!g_file_test(compiler, G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(Cli) cli = project();
    cli_write(
        cli, "up.c",
        "int main(int count, char **words)\n{\n    int n = 0;\n    while (n < count)\n        n = n + 1;\n"
        "    if (count > 5)\n        return n * 2;\n    return n;\n}\n");
    compile_up(cli, "-O0");
    cli_write(cli, "cases.yaml", "- name: counts\n  command: [./up, a]\n  expect: {exit: 2}\n");
    cli_run(cli, 0, "test --db app.db");
    g_autofree char *found = verdicts(cli, "--kinds c");
    assert_true(g_regex_match_simple("relational.*<.*: killed", found, 0, 0));
    assert_true(g_regex_match_simple("relational.*>.*: survived", found, 0, 0));
    assert_true(g_regex_match_simple("arithmetic.*\\*.*: not covered", found, 0, 0));
    assert_contains(found, "arithmetic +: timed out");

    /* A suite need not run any SQL. */
    cli_write(cli, "check.sh", "./up a; test $? = 2");
    cli_run(cli, 0, "test -- sh check.sh");
    assert_contains(cli_run(cli, 0, "mutate --operators return")->out->str, "1 killed");
    assert_contains(cli_run(cli, 3, "mutate --kinds sql")->err->str, "no SQL was seen");

    compile_up(cli, "-static");
    cli_run(cli, 0, "test -- sh check.sh");
    assert_contains(cli_run(cli, 2, "mutate")->err->str, "linked statically");
    compile_up(cli, "-Wl,--no-as-needed,-lpq");
    cli_run(cli, 0, "test -- sh check.sh");
    assert_contains(cli_run(cli, 2, "mutate")->err->str, "could harm that server");
}

/* Each counts its starts with a library, and takes its arguments and its input from the case. */
static void programs_of_cases_are_forked_and_keep_their_verdicts(void **state)
{
    static const char *const programs[][4] = {
        {PYTHON " app", "PYTHONPATH", "counter.py",
         "import sqlite3, sys\nimport counter\ndb = sqlite3.connect('app.db')\n"
         "print(db.execute('UPDATE orders SET paid = ? WHERE total > ?', (input(), sys.argv[1])).rowcount)\n"
         "db.commit()\n"},
        {"ruby app", "RUBYLIB", "counter.rb",
         "require 'counter'\n"
         "exec 'sqlite3', 'app.db', \"UPDATE orders SET paid = #{$stdin.read} WHERE total > #{ARGV[0]};"
         " SELECT changes()\"\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autoptr(Cli) cli = project(), elsewhere = cli_new();
        g_autofree char *cases = g_strdup_printf(
            "command: %s\ngiven: {orders: {id: 4, total: $total, paid: 0}}\ncases:\n"
            "- {name: a, args: '60', stdin: '2', params: {total: 60},\n"
            "   expect: {stdout: '1', changes: {orders: {updated: {where: {id: 3}, set: {paid: 2}}}}}}\n"
            "- {name: b, args: '80', stdin: '3', params: {total: 90},\n"
            "   expect: {stdout: '1', changes: {orders: {updated: {where: {id: 4}, set: {paid: 3}}}}}}\n",
            programs[i][0]);
        g_autofree char *variable = g_strconcat(programs[i][1], "=", cli_path(elsewhere, "."), NULL);
        g_autofree char *comment = g_strnfill(20000, '#'),
                        *script = g_strconcat(comment, "\n", programs[i][3], NULL);
        cli_write(cli, "cases.yaml", cases);
        cli_write(cli, "app", script);
        cli_write(elsewhere, programs[i][2],
                  i ? "File.write('starts.log', '.', mode: 'a')"
                    : "with open('starts.log', 'a') as log: log.write('.')");
        cli_set_variable(cli, variable);
        cli_run(cli, 0, "test --db app.db");
        cli_write(cli, "starts.log", "");
        g_autofree char *quick = verdicts(cli, "--kinds sql --jobs 1");
        assert_string_equal(cli_read(cli, "starts.log"), ".");
        g_autofree char *slow = verdicts(cli, "--kinds sql --exhaustive");
        assert_string_equal(quick, slow);
        assert_contains(quick, "drop-assignment paid = ?: killed");
    }
}

/* The library's constructor runs before the fork, and children would share the position in its file. */
static void a_program_with_an_open_file_is_not_forked(void **state)
{
    if (!g_file_test(compiler, G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(Cli) cli = project();
    cli_write(cli, "key.c",
              "#include <fcntl.h>\nint key;\n"
              "__attribute__((constructor)) static void start(void) { key = open(\"key.c\", O_RDONLY); }\n");
    must_run(cli, (const char *[]){"cc", "-shared", "-fPIC", "key.c", "-o", "key.so", NULL});
    cli_write(cli, "up.c",
              "#include <unistd.h>\nextern int key;\nint main(int count, char **words)\n{\n    char first;\n"
              "    read(key, &first, 1);\n    return first != '#' || count > 5;\n}\n");
    compile_up(cli, "./key.so");
    cli_write(cli, "cases.yaml", "- name: reads\n  command: [./up]\n");
    cli_run(cli, 0, "test --db app.db");
    g_autofree char *found = verdicts(cli, "--kinds c --jobs 1");
    assert_contains(found, "relational >: survived");
    assert_contains(found, "relational !=: killed");
}

/* Optimised, the loop is a formula. In a mutant it takes about a second. */
static void a_function_that_is_only_slow_does_not_time_out(void **state)
{
    if (!g_file_test(compiler, G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(Cli) cli = project();
    cli_write(cli, "up.c",
              "int main(int count, char **words)\n{\n    long sum = 0;\n"
              "    for (long i = 0; i != 150000000; i++)\n        sum += i;\n    return sum < count;\n}\n");
    compile_up(cli, "-O2");
    cli_write(cli, "cases.yaml", "- name: sums\n  command: [./up]\n");
    cli_run(cli, 0, "test --db app.db --no-paths");
    g_autofree char *found = verdicts(cli, "--kinds c --operators relational --filter sum*count");
    assert_string_equal(found, "relational <: survived\n");
}

/* Under a mutant, each holds a lock, kills dbassay outright and waits. */
static void forked_programs_die_with_dbassay(void **state)
{
    static const char *const programs[][2] = {
        {"sh", "exec sh lock.sh"},
        {PYTHON, "import os\nos.system('sh lock.sh')"},
        {"ruby", "system('sh lock.sh')"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autoptr(Cli) cli = project();
        g_autofree char *cases = g_strdup_printf("- name: waits\n  command: [%s, app]\n", programs[i][0]);
        g_autofree char *temporary = g_strconcat("TMPDIR=", cli_path(cli, "."), NULL);
        cli_write(cli, "cases.yaml", cases);
        cli_write(cli, "app", programs[i][1]);
        cli_write(cli, "lock.sh",
                  "test $(sqlite3 app.db 'SELECT count(*) FROM orders WHERE id > 0') = 3 && exit\n"
                  "exec 9> lock; flock 9; kill -KILL $(cat pid); sleep 60\n");
        cli_run(cli, 0, "test --db app.db");
        must_run(cli,
                 (const char *[]){"env", temporary, "sh", "-c",
                                  "sh -c 'echo $$ > pid; exec \"$0\" mutate --kinds sql --jobs 1' \"$0\";"
                                  " test $? = 137 && flock --wait 20 lock true",
                                  BUILD_DIR "/dbassay", NULL});
    }
}

static void python_hashes_alike_in_every_run(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_set_variable(cli, "PYTHONHASHSEED");
    cli_write(cli, "app.py", "print(hash('a'), file=open('hashes.log', 'a'))\n");
    cli_write(cli, "cases.yaml", "- name: hashes\n  command: [" PYTHON ", app.py]\n");
    cli_run(cli, 0, "test --db app.db");
    cli_write(cli, "hashes.log", "");
    cli_run(cli, 0, "mutate --kinds sql --jobs 2");
    assert_true(g_regex_match_simple("^(.+\n)\\1{2}$", cli_read(cli, "hashes.log"), 0, 0));
}

static void tests_of_check_are_marked_and_chosen(void **state)
{
    if (!g_file_test(compiler, G_FILE_TEST_EXISTS))
        skip();
    g_autoptr(Cli) cli = project();
    cli_write(cli, "sums.h",
              "static int sum(int a, int b)\n{\n    return a + b;\n}\n"
              "static int product(int a, int b)\n{\n    return a * b;\n}\n");
    cli_write(cli, "up.c",
              "#include <check.h>\n#include <stdio.h>\n#include \"sums.h\"\n"
              "#define TEST(name, holds) START_TEST(name) { FILE *log = fopen(\"ran.log\", \"a\"); "
              "fputs(#name, log); fclose(log); ck_assert(holds); } END_TEST\n"
              "TEST(a, sum(2, 2) == 4)\nTEST(b, product(2, 1) == 2)\nTEST(c, 0)\n"
              "int main(void)\n{\n    Suite *all = suite_create(\"all\");\n"
              "    TCase *one = tcase_create(\"one\"), *two = tcase_create(\"two\");\n"
              "    suite_add_tcase(all, one);\n    tcase_add_test(one, a);\n    tcase_add_test(one, b);\n"
              "    tcase_add_test(two, c);\n    suite_add_tcase(all, two);\n"
              "    SRunner *runner = srunner_create(all);\n    srunner_run_all(runner, CK_SILENT);\n"
              "    return srunner_ntests_failed(runner);\n}\n");
    compile_up(cli, "-Wl,-lcheck_pic,-lsubunit,-lm");
    cli_write(cli, "order.txt", "up.c:c\nup.c:b\n");
    cli_run(cli, 1, "test --tests order.txt -- ./up");
    assert_string_equal(cli_read(cli, "ran.log"), "cb");
    assert_contains(cli_run(cli, 1, "test -- ./up")->out->str, "up.c:c");
    const char *out = cli_run(cli, 0, "mutate --operators arithmetic --filter sums.h")->out->str;
    assert_contains(out, "  - return a * b;\n  + return a / b;\n  run by up.c:b\n");
    assert_contains(out, "1 killed, 1 survived");
}

static const char CONSTRAINED[] =
    "CREATE TABLE teams (id INT NOT NULL PRIMARY KEY, name VARCHAR(30) NOT NULL UNIQUE, motto VARCHAR(9));\n"
    "CREATE TABLE users (id INT, team INT NOT NULL, email VARCHAR(60), age INT CHECK (age BETWEEN 13 AND "
    "120),"
    " role VARCHAR(9), PRIMARY KEY (id), UNIQUE (team, email), FOREIGN KEY (team) REFERENCES teams (id),"
    " CONSTRAINT known CHECK (role IN ('a', 'b') AND age < 200));\n";

static void assert_script_kills(SqlDialect dialect)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "schema.sql", CONSTRAINED);
    cli_run(cli, 0, "generate schema.sql --invalid --engine %s -o test.sql", db_dialect_name(dialect));
    g_autoptr(GRegex) for_client = g_regex_new("^[.\\\\].*", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *script =
        g_regex_replace_literal(for_client, cli_read(cli, "test.sql"), -1, 0, "", 0, NULL);
    g_autoptr(DbPristine) pristine = db_pristine_of_scratch(open_scratch_with(dialect, CONSTRAINED), NULL);
    g_autoptr(DbCopy) copy = db_copy_new(pristine, NULL);
    g_auto(Arena) arena = {0};
    const GPtrArray *mutants = schema_mutants(db_copy_schema(copy), &arena);
    g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
    FOR_EACH(const SchemaMutant, mutant, mutants) {
        /* `age < 200` follows from the other CHECK, so it has no mutants of its own. */
        assert_null(strstr(mutant->after, "<= 200"));
        if (!g_hash_table_add(tried, (void *)mutant->op) && dialect != SQL_SQLITE)
            continue;
        g_autoptr(GError) error = NULL;
        db_alter(db_copy_connection(copy, NULL), &mutant->alteration, &error);
        assert_no_error(error);
        if (!g_str_equal(mutant->op->family, "tighten") &&
            db_execute(db_copy_connection(copy, NULL), script, &error))
            fail_msg("%s survives as \"%s\" on %s", mutant->before, mutant->after, db_dialect_name(dialect));
        if (error)
            assert_contains(error->message, "FAILED: ");
        assert_true(db_copy_reset(copy, NULL));
    }
    size_t operators;
    schema_operators(&operators);
    assert_int_equal(g_hash_table_size(tried), operators);
    must_execute(db_copy_connection(copy, NULL), script);
}

static void the_invalid_script_kills_weaker_schemas(void **state)
{
    assert_script_kills(SQL_SQLITE);
    assert_script_kills(SQL_POSTGRES);
    assert_script_kills(SQL_MARIADB);
}

static void a_rebuilt_sqlite_table_keeps_the_rest(void **state)
{
    static const char schema[] =
        "CREATE TABLE \"a b\" (id INTEGER PRIMARY KEY AUTOINCREMENT, n INT DEFAULT NULL CHECK (n > 0) -- "
        "why\n,"
        " twice AS (n * 2), up INT REFERENCES \"a b\" ON DELETE SET NULL NOT DEFERRABLE NOT NULL);"
        "CREATE TABLE w (k TEXT, v INT, PRIMARY KEY (k DESC)) STRICT, WITHOUT ROWID; CREATE TABLE r (v NOT "
        "NULL);"
        "CREATE INDEX i ON r (v); CREATE TRIGGER t AFTER INSERT ON r BEGIN DELETE FROM w; END;"
        "INSERT INTO r (rowid, v) VALUES (7, 1); INSERT INTO w VALUES ('k', 1);"
        "INSERT INTO \"a b\" VALUES (1, 2, 1), (9, 3, 1); DELETE FROM \"a b\" WHERE id = 9";
    g_autoptr(Db) first = open_scratch_with(SQL_SQLITE, schema);
    g_autoptr(DbSchema) model = must_read_schema(first);
    g_auto(Arena) arena = {0};
    const GPtrArray *mutants = schema_mutants(model, &arena);
    assert_true(mutants->len > 10);
    FOR_EACH(const SchemaMutant, mutant, mutants) {
        g_autoptr(Db) db = open_scratch_with(SQL_SQLITE, schema);
        g_autoptr(GError) error = NULL;
        db_alter(db, &mutant->alteration, &error);
        assert_no_error(error);
        assert_query(
            db,
            "SELECT r.rowid, k, twice, seq, (SELECT count(*) FROM sqlite_schema WHERE name IN ('i', 't'))"
            " FROM r, w, \"a b\", sqlite_sequence",
            "7|k|4|9|2");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survivors_come_with_rows_that_kill_them),
        cmocka_unit_test(shortcuts_and_shards_change_no_verdict),
        cmocka_unit_test(hard_coded_databases_stay_unchanged),
        cmocka_unit_test(unreliable_tests_kill_nothing),
        cmocka_unit_test(a_test_that_is_flaky_later_loses_its_kills),
        cmocka_unit_test(python_suites_are_forked_and_keep_their_verdicts),
        cmocka_unit_test(c_mutants_are_switched_on_at_run_time),
        cmocka_unit_test(programs_of_cases_are_forked_and_keep_their_verdicts),
        cmocka_unit_test(a_program_with_an_open_file_is_not_forked),
        cmocka_unit_test(a_function_that_is_only_slow_does_not_time_out),
        cmocka_unit_test(forked_programs_die_with_dbassay),
        cmocka_unit_test(python_hashes_alike_in_every_run),
        cmocka_unit_test(tests_of_check_are_marked_and_chosen),
        cmocka_unit_test(the_invalid_script_kills_weaker_schemas),
        cmocka_unit_test(a_rebuilt_sqlite_table_keeps_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
