/* Suites on SQLite: as a user runs them, and with mutants. */
#include "support/cli.h"

#include "run/suite.h"
#include "tap/marks.h"

#include <sqlite3.h>

#define APP BUILD_DIR "/tests/sqlite_app"
#define STATIC_APP BUILD_DIR "/tests/static_app"
#define PYTHON "/usr/bin/python3"

static const char python_suite[] = "import sqlite3, unittest\n"
                                   "class Orders(unittest.TestCase):\n"
                                   "    @classmethod\n"
                                   "    def setUpClass(cls):\n"
                                   "        cls.db = sqlite3.connect('app.db')\n"
                                   "        cls.db.execute('SELECT count(*) FROM orders')\n"
                                   "    def test_big(self):\n"
                                   "        rows = self.db.execute('SELECT id FROM orders '\n"
                                   "                               'WHERE total > ?', [10])\n"
                                   "        self.assertEqual(rows.fetchall(), [(2,)])\n"
                                   "    def test_purge(self):\n"
                                   "        self.db.execute('DELETE FROM orders WHERE shipped_at IS NULL')\n"
                                   "        self.db.commit()\n"
                                   "    def test_wrong(self):\n"
                                   "        with self.subTest():\n"
                                   "            self.assertEqual(1, 2)\n"
                                   "    @unittest.skip('later')\n"
                                   "    def test_zero(self): pass\n";

static void execute(Cli *cli, const char *name, const char *sql)
{
    sqlite3 *db;
    sqlite3_open(cli_path(cli, name), &db);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static Cli *project(void)
{
    Cli *cli = cli_new();
    execute(cli, "app.db",
            "PRAGMA synchronous = OFF; CREATE TABLE orders (id integer PRIMARY KEY, total int NOT NULL, "
            "shipped_at);"
            "INSERT INTO orders VALUES (1, 5, NULL), (2, 50, 'May')");
    execute(cli, "other.db",
            "PRAGMA journal_mode = WAL; CREATE TABLE notes (n); INSERT INTO notes VALUES (1)");
    cli_write(cli, "test_orders.py", python_suite);
    cli_set_variable(cli, "DATABASE_URL");
    cli_set_variable(cli, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1");
    return cli;
}

static char *checksum(Cli *cli, const char *name)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(cli_path(cli, name), &bytes, &size, NULL));
    return g_compute_checksum_for_string(G_CHECKSUM_SHA1, bytes, (gssize)size);
}

static void assert_unchanged(Cli *cli, const char *name, const char *before)
{
    g_autofree char *now = checksum(cli, name);
    assert_string_equal(now, before);
}

static void assert_matches(const char *text, const char *pattern)
{
    if (!g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0))
        fail_msg("no match for %s in:\n%s", pattern, text);
}

static void an_application_cannot_tell_and_its_files_stay(void **state)
{
    g_autoptr(Cli) cli = project();
    g_autofree char *app = checksum(cli, "app.db"), *other = checksum(cli, "other.db");
    const ProcessResult *tapped = cli_run(cli, 0, "test --db app.db -- '%s'", APP);
    assert_contains(tapped->out->str, "3 passed");
    assert_unchanged(cli, "app.db", app);
    assert_unchanged(cli, "other.db", other);

    const char *report = cli_run(cli, 0, "report --matrix - --tables-used -")->out->str;
    assert_matches(report, "^bindings\t[0-9.]+\t.*\\.row\\.");
    assert_contains(report, "scripts\treads\torders\tid,shipped_at,total\n");
    assert_contains(report, "contention\twrites\torders\ttotal\n");
    const char *uncovered = cli_run(cli, 0, "report --uncovered -")->out->str;
    assert_contains(uncovered, "WHERE id <> ?");
    assert_null(strstr(uncovered, "words_"));

    g_auto(ProcessResult) plain = {0};
    assert_true(
        process_run(&(ProcessSpec){(const char *[]){APP, NULL}, .folder = cli_path(cli, ".")}, &plain, NULL));
    assert_contains(plain.out->str, "w=hi\n");
    assert_contains(plain.out->str, "0 failures\ntotal=95\n");
    assert_string_equal(tapped->err->str, plain.out->str);
}

static void files_that_the_suite_makes_are_its_own(void **state)
{
    g_autoptr(Cli) cli = project();
    const ProcessResult *run = cli_run(
        cli, 0,
        "test -- sh -c 'sqlite3 new.db \"CREATE TABLE t (a)\" && test -s new.db &&"
        " sqlite3 app.db \"DELETE FROM orders\" && cp other.db app.db && sqlite3 app.db \"SELECT n FROM "
        "notes\"'");
    assert_contains(run->err->str, "app.db itself, and not its private copy");
    assert_matches(cli_run(cli, 0, "report --matrix -")->out->str, "^sh\t[0-9.]+\tsql:");
}

/* Without LD_LIBRARY_PATH a program has the real SQLite, as if by an RPATH. */
static void a_sqlite_that_is_not_seen_gets_the_copies(void **state)
{
    g_autoptr(Cli) cli = project();
    g_autofree char *app = checksum(cli, "app.db"), *other = checksum(cli, "other.db");
    cli_write(
        cli, "run.sh",
        "set -e; own='env LD_LIBRARY_PATH= sqlite3'\n"
        "$own app.db 'BEGIN; DELETE FROM orders' '.system test ! -e app.db-journal || echo beside' COMMIT\n"
        "$own other.db 'INSERT INTO notes VALUES (2)'\n"
        "$own new.db 'CREATE TABLE t (a)'; test -s new.db\n"
        "echo $(sqlite3 app.db 'SELECT count(*) FROM orders') $(sqlite3 other.db 'SELECT sum(n) FROM notes')"
        " $($own -readonly other.db 'SELECT sum(n) FROM notes')");
    const char *said = cli_run(cli, 0, "test --db app.db -- sh run.sh")->err->str;
    assert_matches(said, "\\Awarning: .*app.db with a SQLite of its own.*\n0 3 3\n\\z");
    assert_unchanged(cli, "app.db", app);
    assert_unchanged(cli, "other.db", other);

    cli_write(cli, "run.sh",
              "sqlite3 other.db 'SELECT n FROM notes'; env -i sqlite3 other.db 'DELETE FROM notes'");
    cli_set_variable(cli, "DBASSAY_GUARD=off");
    assert_contains(cli_run(cli, 0, "test -- sh run.sh")->err->str,
                    "other.db was opened for writing past the tap");
}

static void a_static_program_cannot_write_to_the_users_files(void **state)
{
    g_autoptr(Cli) cli = project();
    g_autofree char *app = checksum(cli, "app.db"), *other = checksum(cli, "other.db");
    cli_write(cli, "run.sh",
              "run() { '" STATIC_APP "' \"$@\"; }\n"
              "run app.db 'DELETE FROM orders'; run other.db 'DELETE FROM notes'\n"
              "run new.db 'CREATE TABLE t (a)'; run new.db 'INSERT INTO t VALUES (7)'\n"
              "run \"$DATABASE_URL\" 'DELETE FROM orders WHERE id = 1'\n"
              "sqlite3 new.db 'SELECT a FROM t'; sqlite3 app.db 'SELECT id FROM orders'");
    assert_matches(cli_run(cli, 0, "test --db app.db -- sh run.sh")->err->str,
                   "\\A(attempt to write a readonly database\n){2}(not an error\n){3}7\n2\n"
                   "warning: .*app.db was reached past the tap, and writing to it was refused");
    cli_write(cli, "plain.py", "import os\nos.write(os.open(os.path.abspath('app.db'), os.O_RDWR), b'x')\n");
    assert_contains(cli_run(cli, 3, "test -- " PYTHON " plain.py")->err->str, "PermissionError");
    cli_run(cli, 3, "test -- '" STATIC_APP "' app.db 'DELETE FROM orders'");
    cli_write(cli, "cases.yaml",
              "cases:\n- {name: a, command: ['" STATIC_APP "', app.db, DELETE FROM orders]}\n");
    assert_contains(cli_run(cli, 1, "test cases.yaml --db app.db")->err->str, "writing to it was refused");
    assert_unchanged(cli, "app.db", app);
    assert_unchanged(cli, "other.db", other);
}

static void a_daemon_can_open_files_after_the_run(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "daemon.py",
              "import signal\n"
              "signal.alarm(60)\n"
              "open('up', 'w').close()\n"
              "open('go').read()\n"
              "with open('done', 'w') as done: done.write(open('/dev/null', 'r+').name)\n");
    cli_write(cli, "run.sh",
              "mkfifo up go done; setsid " PYTHON " daemon.py >log 2>&1 &\n"
              "cat up; sqlite3 app.db 'SELECT id FROM orders'");
    cli_run(cli, 0, "test -- sh run.sh");
    g_auto(ProcessResult) later = {0};
    ProcessSpec asker = {(const char *[]){"sh", "-c", "echo >go; cat done", NULL},
                         .folder = cli_path(cli, "."), .time_limit = 60};
    assert_true(process_run(&asker, &later, NULL));
    assert_string_equal(later.out->str, "/dev/null");
}

static void a_guard_within_another_says_what_it_refuses(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "run.sh",
              "sqlite3 app.db 'SELECT id FROM orders'; ! '" STATIC_APP "' new.db 'CREATE TABLE t (a)'");
    cli_write(cli, "outer.sh",
              "sqlite3 app.db 'SELECT total FROM orders'; mkdir inner; cp app.db inner; cd inner\n"
              "'" BUILD_DIR "/dbassay' test -- sh ../run.sh");
    assert_contains(cli_run(cli, 0, "test -- sh outer.sh")->err->str, "DBASSAY_GUARD=off");
}

/* Each migration changes a group of 100 tables, and moves data by a statement of a new shape. */
static void tables_are_seen_after_many_migrations(void **state)
{
    g_autoptr(Cli) cli = project();
    g_autoptr(GString) script = g_string_new(NULL);
    for (int i = 0; i < 100; i++)
        g_string_append_printf(script, "CREATE TABLE t%d (a REFERENCES t0);", i);
    for (int i = 0; i < 110; i++)
        g_string_append_printf(script,
                               "CREATE VIEW v%d AS SELECT a FROM t0; SELECT a FROM v%d; DROP VIEW v%d;"
                               " SELECT a FROM t1 WHERE a > %d;\n",
                               i, i, i, i);
    cli_write(cli, "run.sql", g_string_append(script, "CREATE TABLE last (b); SELECT b FROM last;")->str);
    cli_run(cli, 0, "test -- sqlite3 :memory: '.read run.sql'");
    const char *used = cli_run(cli, 0, "report --tables-used -")->out->str;
    assert_contains(used, "reads\tt1\ta\n");
    assert_contains(used, "reads\tlast\tb\n");
}

static void functions_with_effects_are_not_called(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "run.py",
              "import sqlite3\n"
              "db, calls = sqlite3.connect('app.db'), []\n"
              "db.create_function('note', 1, calls.append)\n"
              "db.create_function('half', 1, lambda n: n / 2, deterministic=True)\n"
              "db.execute('SELECT id FROM orders WHERE NOTE (total) IS NULL').fetchall()\n"
              "db.execute('SELECT id FROM orders WHERE half(total) > 9').fetchall()\n"
              "assert calls == [5, 50], calls\n");
    cli_run(cli, 0, "test -- " PYTHON " run.py");
    assert_contains(cli_run(cli, 0, "report")->out->str, "boundary of half(total)");
}

static void a_template_is_located_and_its_gaps_are_told_once(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "list.sh",
              "for order in 'id, total, id, total, id, total' 'total, id, total, id, total, id'; do\n"
              "  sqlite3 app.db \"SELECT orders.id, orders.total FROM orders WHERE total > 99 ORDER BY "
              "$order, $order, $order\"\n"
              "done\n");
    cli_run(cli, 0, "test -- sh list.sh");
    const char *report = cli_run(cli, 0, "report")->out->str, *first = strstr(report, "list.sh:2: SELECT");
    assert_contains(report, "in 2 statements");
    assert_non_null(first);
    assert_null(strstr(first + 1, "list.sh:2: SELECT"));
}

static void minitest_is_told_test_by_test(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "order_test.rb",
              "require 'minitest/autorun'\n"
              "require 'sqlite3'; Minitest::Test.class_eval { alias_method :inner, :run; def run = inner }\n"
              "class OrderTest < Minitest::Test\n"
              "  parallelize_me!\n"
              "  def rows(sql) = SQLite3::Database.new('app.db').execute(sql)\n"
              "  def test_orders = assert_equal([[2]], rows('SELECT id FROM orders WHERE total > 9'))\n"
              "  def test_wrong = assert_empty(rows('SELECT total FROM orders'))\n"
              "  def test_later = skip\n"
              "end\n");
    const char *out = cli_run(cli, 1, "test -- ruby order_test.rb")->out->str;
    assert_contains(out, "FAILED OrderTest#test_wrong (order_test.rb:7)\n");
    assert_contains(out, "1 passed, 1 failed, 1 skipped");
    assert_contains(cli_run(cli, 0, "report --tables-used -")->out->str,
                    "OrderTest#test_orders\treads\torders\tid,total\n");
    cli_write(cli, "order", "OrderTest#test_later\nOrderTest#test_orders\n");
    assert_contains(cli_run(cli, 0, "test --tests order -- ruby order_test.rb")->out->str,
                    "1 passed, 1 skipped");
}

static void mocha_is_told_test_by_test(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_set_variable(cli, "NODE_PATH=/usr/share/nodejs"); /* Debian's modules, for any Node.js */
    cli_write(cli, "test/a.js",
              "const sql = (text) => require('child_process').execFileSync('sqlite3', ['app.db', text]);\n"
              "describe('orders', () => {\n"
              "  it('big', () => sql('SELECT id FROM orders WHERE total > 9'));\n"
              "  it('wrong', () => { throw new Error('no total'); });\n"
              "  it('later');\n"
              "});\n");
    const char *out = cli_run(cli, 1, "test -- mocha")->out->str;
    assert_contains(out, "FAILED test/a.js > orders > wrong (test/a.js)\n  no total\n");
    assert_contains(out, "1 passed, 1 failed, 1 skipped");
    assert_contains(cli_run(cli, 0, "report --tables-used -")->out->str,
                    "test/a.js > orders > big\treads\torders\tid,total\n");
    cli_write(cli, "order", "test/a.js > orders > later\ntest/a.js > orders > big\n");
    const ProcessResult *chosen = cli_run(cli, 0, "test --tests order -- mocha -R tap");
    assert_contains(chosen->out->str, "1 passed, 1 skipped");
    assert_contains(chosen->err->str, "ok 2 orders big");
}

static void parallel_workers_keep_their_statements(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "worker.sh",
              "mark() { echo $1 $$ $2 >>$DBASSAY_MARKS; }\n"
              "if [ $1 = a ]; then mark begin a; echo >begun; read _ <read\n"
              "  sqlite3 app.db 'SELECT id FROM orders'\n"
              "else mark end; read _ <begun; sqlite3 other.db 'SELECT n FROM notes'\n"
              "  mark begin b; sqlite3 app.db 'SELECT total FROM orders'; echo >read\n"
              "fi; mark end passed\n");
    cli_run(cli, 0, "test -- sh -c 'mkfifo begun read; sh worker.sh a & sh worker.sh b; wait'");
    const char *used = cli_run(cli, 0, "report --tables-used -")->out->str;
    assert_matches(used, "^a\treads\torders\tid$");
    assert_matches(used, "^b\treads\torders\ttotal$");
    assert_matches(used, "^\\(outside any test\\)\treads\tnotes\tn$");
}

/* Only the first test's statements wait for an answer. */
static void repeated_shapes_keep_their_tests(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(
        cli, "run.sh",
        "for n in 1 2 3; do echo begin $$ t$n >>$DBASSAY_MARKS; sqlite3 :memory: \"CREATE TABLE a (x, y);\n"
        "  CREATE TABLE b$n (z); INSERT INTO b$n VALUES ('it''s $n'); SELECT x, y FROM a ORDER BY 1;\n"
        "  SELECT /* it's */ x FROM a WHERE x = $n; SELECT /* it's */ z FROM b$n\"; done\n"
        "echo begin $$ t4 >>$DBASSAY_MARKS\n"
        "sqlite3 :memory: 'CREATE TABLE c (v); SELECT v FROM c; CREATE TABLE a (x, y); SELECT x, y FROM a "
        "ORDER BY 2'");
    assert_contains(cli_run(cli, 0, "test --no-rules -- sh run.sh")->out->str, "in 10 statements");
    const char *used = cli_run(cli, 0, "report --tables-used -")->out->str;
    assert_matches(used, "^t2\treads\ta\tx,y\nt2\treads\tb2\tz\nt2\twrites\tb2\tz\nt3\treads\ta\tx,y$");
    assert_matches(used, "^t4\treads\ta\tx,y$");
}

static void a_recorded_run_gives_inputs_and_rows(void **state)
{
    g_autoptr(Cli) cli = project();
    static const char run[] =
        "test --db app.db -- sqlite3 app.db 'SELECT id FROM orders WHERE total > 70 AND shipped_at IS NULL'";
    cli_run(cli, 0, "%s", run);
    cli_run(cli, 1, "report --min 100");
    assert_contains(cli_run(cli, 0, "inputs --db app.db")->out->str, "one row");
    cli_run(cli, 0, "generate --db app.db --cover --append");
    cli_run(cli, 0, "%s", run);
    cli_run(cli, 0, "report --min 100");
}

static void python_suites_are_told_test_by_test(void **state)
{
    static const char *const runners[][2] = {{"unittest", "test_orders.Orders."},
                                             {"pytest", "test_orders.py::Orders::"}};
    for (size_t i = 0; i < G_N_ELEMENTS(runners); i++) {
        g_autoptr(Cli) cli = project();
        const char *runner = runners[i][0], *prefix = runners[i][1];
        const char *out = cli_run(cli, 1, "test -- " PYTHON " -m %s", runner)->out->str;
        assert_contains(out, "test_wrong (test_orders.py:14)\n");
        assert_contains(out, "2 passed, 1 failed, 1 skipped");
        const char *report = cli_run(cli, 0, "report --uncovered -")->out->str;
        assert_matches(report, "^test_orders.py:8: SELECT id FROM orders WHERE total > \\?\n(  - no test "
                               ".*\n)+  run by .*test_big$");
        assert_matches(cli_run(cli, 0, "report --tables-used -")->out->str,
                       "^\\(outside any test\\)\treads\torders\t$");

        g_autofree char *order = g_strdup_printf("%stest_purge\r\n\n%stest_big\n", prefix, prefix);
        cli_write(cli, "order", order);
        cli_run(cli, 0, "test --tests order --no-rules -- " PYTHON " -m %s", runner);
        assert_matches(cli_run(cli, 0, "report --matrix -")->out->str,
                       "\\A.*test_purge\t.*\n.*test_big\t.*\n\\z");
        cli_run(cli, 1, "test --order order --no-rules -- " PYTHON " -m %s", runner);
        assert_matches(cli_run(cli, 0, "report --matrix -")->out->str,
                       "\\A.*test_wrong\t.*\n.*test_purge\t.*\n.*test_big\t.*\n\\z");
    }
}

static void an_orm_statement_has_its_caller(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(
        cli, "shop.py",
        "import django, django.conf, django.db.models\n"
        "django.conf.settings.configure(DATABASES={'default': {'ENGINE': 'django.db.backends.sqlite3',\n"
        "                                                      'NAME': 'app.db'}})\n"
        "django.setup()\n"
        "class Order(django.db.models.Model):\n"
        "    total = django.db.models.IntegerField()\n"
        "    class Meta: app_label, db_table = 'shop', 'orders'\n"
        "print(Order.objects.filter(total__gt=10).count())\n");
    cli_run(cli, 0, "test -- " PYTHON " shop.py");
    assert_matches(cli_run(cli, 0, "report")->out->str, "^shop.py:8: SELECT COUNT");
}

static void commands_can_be_tests(void **state)
{
    g_autoptr(Cli) cli = project();
    cli_write(cli, "t/a b.sh", "sqlite3 app.db 'SELECT id FROM orders WHERE total = 5'");
    cli_write(cli, "t/bad.sh", "echo oops; exit 3");
    cli_write(cli, "t/skip.sh", "exit 77");
    const char *out = cli_run(cli, 1, "test --each t/*.sh -- sh {}")->out->str;
    assert_contains(
        out, "FAILED t/bad.sh (t/bad.sh)\n  its exit status was 3\n  oops\n1 passed, 1 failed, 1 skipped");
    assert_contains(cli_run(cli, 1, "test --each t/*.sh -x -- sh")->out->str, "1 passed, 1 failed (");
    cli_write(cli, "CTestTestfile.cmake", "add_test(a+b sh \"t/a b.sh\")\nadd_test(bad sh t/bad.sh)\n");
    assert_contains(cli_run(cli, 1, "test -- ctest")->out->str, "1 passed, 1 failed (");
    cli_write(cli, "order", "a+b\n");
    cli_run(cli, 0, "test --tests order -- ctest");
    assert_matches(cli_run(cli, 0, "report --matrix -")->out->str, "\\Aa\\+b\t[0-9.]+\tsql:.*\n\\z");
    cli_write(cli, "order", "a+b\nnone\n");
    assert_contains(cli_run(cli, 2, "test --tests order -- ctest")->err->str, "no test named \"none\"");
    cli_run(cli, 1, "test --order order -- ctest");
    assert_matches(cli_run(cli, 0, "report --matrix -")->out->str, "\\Abad\t.*\na\\+b\t.*\n\\z");
}

static void what_goes_wrong_is_said(void **state)
{
    g_autoptr(Cli) cli = project();
    assert_contains(cli_run(cli, 3, "test -- true")->err->str, "no SQL was seen");
    execute(cli, ".coverage", "CREATE TABLE file (path)");
    cli_run(cli, 3, "test -- sqlite3 .coverage 'INSERT INTO file VALUES (1)'");
    assert_false(cli_exists(cli, ".dbassay/run.db"));
    cli_write(cli, "run.sh",
              "echo begin $$ one >>$DBASSAY_MARKS; sqlite3 app.db 'SELECT 1 FROM orders';"
              "echo begin $$ two >>$DBASSAY_MARKS; kill -9 $$");
    assert_contains(cli_run(cli, 1, "test -- sh run.sh")->out->str,
                    "FAILED two\n  the command ended with status 137\n1 passed");
    cli_write(
        cli, "run.sh",
        "sqlite3 app.db 'SELECT 1'; LD_LIBRARY_PATH= LD_PRELOAD= sqlite3 app.db 'SELECT 1 FROM orders'");
    assert_contains(cli_run(cli, 1, "test --db app.db --min 1 -- sh run.sh")->err->str, "past the tap");
    g_autofree char *server = g_strconcat("DATABASE_URL=postgres:///shop?host=", cli_path(cli, "."), NULL);
    cli_set_variable(cli, server);
    assert_contains(cli_run(cli, 2, "test -- true")->err->str, "DATABASE_URL names a server");
}

static void cases_are_scored_and_gates_hold(void **state)
{
    static const char first[] =
        "cases:\n- {name: a, sql: 'SELECT id FROM orders WHERE total > :n', params: {n: 5}}\n";
    g_autoptr(Cli) cli = project();
    cli_write(cli, "dbassay.yaml", "db: app.db\n");
    cli_write(cli, "cases.yaml", first);
    cli_run(cli, 0, "test --min 50");
    assert_contains(cli_run(cli, 1, "report --min 100%% --save-baseline known")->err->str,
                    "under --min 100%");
    cli_run(cli, 0, "report --baseline known");

    g_autofree char *second = g_strconcat(
        first, "- {name: b, command: [sqlite3, other.db, 'DELETE FROM notes WHERE n < 9']}\n", NULL);
    g_autofree char *other = checksum(cli, "other.db");
    cli_write(cli, "cases.yaml", second);
    assert_contains(cli_run(cli, 1, "test --baseline known")->err->str, "not in known");
    assert_unchanged(cli, "other.db", other);
    assert_contains(cli_run(cli, 0, "test --baseline known --ignore 'delete*NOTES'")->out->str,
                    "; 1 ignored");
    cli_run(cli, 2, "report --baseline missing");
}

static const TapMutant *find_mutant(const GPtrArray *mutants, const char *text, const char *after)
{
    FOR_EACH(const TapMutant, mutant, mutants)
        if (strstr(mutant->text, text) && g_regex_match_simple(after, mutant->mutant.after, 0, 0))
            return mutant;
    fail_msg("%s has no mutant with %s", text, after);
    return NULL;
}

static void mutants_are_compared_and_swapped_in(void **state)
{
    g_autoptr(Cli) cli = project();
    g_autofree char *before = checksum(cli, "app.db");
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_new();
    settings->db = cli_path(cli, "app.db");
    g_autoptr(Session) session = session_open(settings, &error);
    g_autoptr(SuiteTaps) taps = suite_taps_new(session, settings, &(TapLogSpec){TAP_MUTANTS}, &error);
    Worker *worker = session_worker(session, 0, &error);
    Tap *tap = suite_tap(taps, worker, &error);
    assert_no_error(error);
    SuiteSpec spec = {(const char *[]){PYTHON, "-m", "unittest", "-k", "big", "-k", "purge", NULL},
                      .folder = cli_path(cli, ".")};
    g_auto(SuiteResult) result = {0};
    assert_true(suite_run(worker, tap, &spec, &result, NULL) && result.passed);
    g_autoptr(GPtrArray) mutants = tap_log_mutants(suite_taps_log(taps));

    const TapMutant *same = find_mutant(mutants, "total > ?", ">="),
                    *other = find_mutant(mutants, "total > ?", "<=");
    assert_int_equal(same->tests->len, 0);
    assert_int_equal(other->tests->len, 1);
    assert_string_equal(other->tests->pdata[0], "test_orders.Orders.test_big");
    spec.mutant = same->mutant.id;
    assert_true(suite_run(worker, tap, &spec, &result, NULL) && result.passed && result.seen->mutant_ran);
    spec.mutant = other->mutant.id;
    assert_true(suite_run(worker, tap, &spec, &result, NULL) && !result.passed && !result.seen->invalid);
    assert_contains(((StoreTest *)result.tests->pdata[0])->message, "[(1,)] != [(2,)]");

    spec.mutant = find_mutant(mutants, "DELETE", "")->mutant.id;
    assert_true(suite_run(worker, tap, &spec, &result, NULL) && result.seen->mutant_ran &&
                !result.seen->bypass);
    assert_unchanged(cli, "app.db", before);
}

static void marks_follow_processes_and_positions(void **state)
{
    static const char text[] =
        "end 9000003\nbegin 9000001 a\r\nnonsense\nbegin 9000002 b\nend 9000001 failed 2.5\nend 9";
    g_auto(Marks) marks = {0};
    marks_reset(&marks);
    marks_add(&marks, text, strlen(text));
    int64_t both = strstr(text, "end 9000001") - text, end = (int64_t)strlen(text);
    assert_null(marks_test_at(&marks, 9000001, 12));
    assert_string_equal(marks_test_at(&marks, 9000001, both), "a");
    assert_string_equal(marks_test_at(&marks, 9000002, both), "b");
    assert_null(marks_test_at(&marks, 9000004, both));
    assert_null(marks_test_at(&marks, 9000003, end));
    assert_string_equal(marks_test_at(&marks, 9000004, end), "b");
    const TapTest *first = marks.tests->pdata[0];
    assert_true(first->record.outcome == OUTCOME_FAILED && first->record.cost == 2.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_application_cannot_tell_and_its_files_stay),
        cmocka_unit_test(files_that_the_suite_makes_are_its_own),
        cmocka_unit_test(a_sqlite_that_is_not_seen_gets_the_copies),
        cmocka_unit_test(a_static_program_cannot_write_to_the_users_files),
        cmocka_unit_test(a_daemon_can_open_files_after_the_run),
        cmocka_unit_test(a_guard_within_another_says_what_it_refuses),
        cmocka_unit_test(tables_are_seen_after_many_migrations),
        cmocka_unit_test(functions_with_effects_are_not_called),
        cmocka_unit_test(a_template_is_located_and_its_gaps_are_told_once),
        cmocka_unit_test(minitest_is_told_test_by_test),
        cmocka_unit_test(mocha_is_told_test_by_test),
        cmocka_unit_test(parallel_workers_keep_their_statements),
        cmocka_unit_test(repeated_shapes_keep_their_tests),
        cmocka_unit_test(a_recorded_run_gives_inputs_and_rows),
        cmocka_unit_test(python_suites_are_told_test_by_test),
        cmocka_unit_test(an_orm_statement_has_its_caller),
        cmocka_unit_test(commands_can_be_tests),
        cmocka_unit_test(what_goes_wrong_is_said),
        cmocka_unit_test(cases_are_scored_and_gates_hold),
        cmocka_unit_test(mutants_are_compared_and_swapped_in),
        cmocka_unit_test(marks_follow_processes_and_positions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
