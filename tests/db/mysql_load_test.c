#include "base/cleanup.h"
#include "base/random.h"
#include "db/engine.h"
#include "support/database.h"
#include "support/mysql.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

typedef enum { CAUTIOUS = 1, NO_TRIGGERS = 2, SCRIPT = 4, STREAM = 8 } Mode;

typedef struct {
    char *url;
    unsigned mode;
    Db *db;
    DbSchema *schema;
    uint64_t rows[4];
    DbLoadSpec spec;
    DbLoad *load;
    GString *script;
    GError *error; /* of the last step */
} Job;

static void disconnect(Job *job)
{
    g_clear_pointer(&job->load, db_load_free);
    g_clear_pointer(&job->db, db_close);
}

static void job_clear(Job *job)
{
    disconnect(job);
    db_schema_free(job->schema);
    g_string_free(job->script, TRUE);
    g_clear_error(&job->error);
    g_free(job->url);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static bool collect(void *script, const char *bytes, size_t size, G_GNUC_UNUSED GError **error)
{
    assert_in_range(size, 1, 1 << 20);
    g_string_append_len(script, bytes, (gssize)size);
    return true;
}

static void start_at(Job *job, char *url, unsigned mode)
{
    *job =
        (Job){url, mode, test_mysql_open(url, DB_WRITE), .rows = {1, 1, 1, 1}, .script = g_string_new(NULL)};
    job->schema = must_read_schema(job->db);
    job->spec =
        (DbLoadSpec){job->schema, job->rows, .no_triggers = mode & NO_TRIGGERS, .cautious = mode & CAUTIOUS};
    assert_true(db_begin(job->db, NULL));
    job->load = mode & SCRIPT ? db_mysql_engine.script(&job->spec, collect, job->script, &job->error)
                              : db_load_into(job->db, &job->spec, &job->error);
}

static void start(Job *job, void **state, const char *sql, unsigned mode)
{
    start_at(job, test_mysql_database(*state, sql), mode);
}

static void commit(Job *job)
{
    g_clear_error(&job->error);
    if (job->load->finish(job->load, &job->error))
        db_commit(job->db, &job->error);
    assert_no_error(job->error);
    if (job->mode & SCRIPT)
        assert_mysql(job->url, job->script->str, "");
}

static DbTarget whole_rows(const Job *job, const char *name)
{
    static int order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    const DbTable *table = must_find_table(job->schema, name);
    return (DbTarget){table, {order, table->column_count}, .rows = job->mode & STREAM ? 100000 : 1};
}

/* Rows of two integers, given as "1 10, 2 20". */
static bool put(Job *job, const char *table, const char *numbers)
{
    SqlValue cells[16];
    size_t count = 0;
    for (char *at = (char *)numbers; *at; at += *at == ',')
        cells[count++] = sql_int(g_ascii_strtoll(at, &at, 10));
    DbTarget target = whole_rows(job, table);
    g_clear_error(&job->error);
    return load_rows(job->load, &target, cells, count / 2, &job->error);
}

static void assert_rejected(Job *job, const char *table, const char *numbers)
{
    assert_false(put(job, table, numbers));
    assert_true(error_is(job->error, ERROR_REJECTED));
}

static SqlValue awkward_bytes(SqlValueKind kind, uint64_t *seed, Arena *arena)
{
    static const char *const pieces[] = {"\t", "\n",  "\r\n", "\\",   "\\N", "NULL", "'",
                                         "\"", ";\n", "😀",    "\x1a", "",    "\xff"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint64_t left = random_below(random_next(seed), 5); left; left--) {
        const char *piece =
            pieces[random_below(random_next(seed), G_N_ELEMENTS(pieces) - (kind == SQL_TEXT))];
        g_string_append_len(text, piece, (gssize)MAX(strlen(piece), 1));
    }
    return sql_bytes(kind, arena_strndup(arena, text->str, text->len), text->len);
}

static void compare_row(const SqlValue *row, size_t count, void *data)
{
    const SqlValue **next = data;
    for (size_t i = 0; i < count; i++, ++*next)
        assert_int_equal(sql_value_compare(&row[i], *next), 0);
}

static void values_arrive_unchanged_by_every_path(void **state)
{
    enum { ROWS = 6000, WIDTH = 8 };
    static const char point[25] = {[4] = 1, [5] = 1, [16] = 0x40, [24] = 0x40};
    g_auto(Arena) arena = {0};
    SqlValue *cells = arena_new(&arena, SqlValue, ROWS * WIDTH);
    uint64_t seed = 1;
    for (int64_t i = 0; i < ROWS; i++) {
        const SqlValue row[WIDTH] = {sql_int(i),
                                     awkward_bytes(SQL_TEXT, &seed, &arena),
                                     i % 7 ? awkward_bytes(SQL_BLOB, &seed, &arena) : sql_null(),
                                     i % 5 ? sql_int(i % 512) : sql_null(),
                                     sql_counted(SQL_BOOL, i % 2),
                                     sql_counted(SQL_TIMESTAMP, (i + 1) * 1234567891),
                                     sql_decimal(i * 7 - 99, 2),
                                     sql_bytes(SQL_BLOB, point, sizeof point)};
        memcpy(cells + i * WIDTH, row, sizeof row);
    }
    static const unsigned modes[] = {0, STREAM, SCRIPT};
    for (size_t m = 0; m < G_N_ELEMENTS(modes); m++) {
        g_auto(Job) job;
        start(&job, state,
              "CREATE TABLE `t`` x` (id int AUTO_INCREMENT PRIMARY KEY, a text, b blob, c bit(9), d bit(1),"
              " e timestamp(6) NULL, f decimal(9, 2), g point NOT NULL)",
              modes[m]);
        DbTarget target = whole_rows(&job, "t` x");
        load_rows(job.load, &target, cells, ROWS, &job.error);
        assert_no_error(job.error);
        commit(&job);
        const SqlValue *next = cells;
        assert_true(db_query(job.db, "SELECT * FROM `t`` x` ORDER BY id", compare_row, &next, NULL));
        assert_int_equal(next - cells, ROWS * WIDTH);
    }
}

static void a_refused_sink_leaves_nothing_and_the_load_goes_on(void **state)
{
    static const char *const engines[] = {"InnoDB", "MyISAM"};
    for (unsigned i = 0; i < 4; i++) {
        g_autofree char *sql = g_strdup_printf(
            "CREATE TABLE t (a int PRIMARY KEY, b tinyint UNIQUE CHECK (b > 0)) ENGINE = %s", engines[i / 2]);
        g_auto(Job) job;
        start(&job, state, sql, CAUTIOUS | (i % 2 ? STREAM : 0));
        assert_true(put(&job, "t", "1 1"));
        assert_rejected(&job, "t", "2 2, 1 3");
        assert_contains(job.error->message, "Duplicate");
        assert_rejected(&job, "t", "2 2, 3 300");
        assert_rejected(&job, "t", "2 2, 3 -1");
        assert_rejected(&job, "t", "2 1");
        assert_true(put(&job, "t", "4 4, 5 5"));
        commit(&job);
        assert_mysql(job.url, "SELECT a FROM t ORDER BY a", "1\n4\n5");
    }
}

static void a_bulk_load_never_commits_in_part(void **state)
{
    static const char *const duplicates[] = {"1 1, 1 2", "1 1, 2 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(duplicates); i++) {
        g_auto(Job) job;
        start(&job, state, "CREATE TABLE p (a int PRIMARY KEY, b int UNIQUE); CREATE TABLE t LIKE p", STREAM);
        assert_true(put(&job, "p", "1 1, 2 2"));
        assert_false(put(&job, "t", duplicates[i]));
        bool goes_on = error_is(job.error, ERROR_REJECTED);
        assert_int_equal(db_commit(job.db, NULL), goes_on);
        disconnect(&job);
        assert_mysql(job.url, "SELECT count(*) FROM p; SELECT count(*) FROM t", goes_on ? "2\n0" : "0\n0");
    }
}

static void large_sinks_work_without_local_infile(void **state)
{
    g_auto(Job) job;
    start(&job, state, "SET GLOBAL local_infile = 0; CREATE TABLE t (a int, b int)", STREAM);
    bool done = put(&job, "t", "1 1, 2 2");
    must_execute(job.db, "SET GLOBAL local_infile = 1");
    assert_true(done);
    assert_query(job.db, "SELECT count(*) FROM t", "2");
}

static const char mixed_engines[] =
    "CREATE TABLE t (a int, b int); CREATE TABLE log (a int) ENGINE = MyISAM; CREATE TABLE big (a int, b "
    "int);"
    "CREATE TABLE m (a int, b int) ENGINE = MyISAM; INSERT INTO m VALUES (7, NULL);"
    "CREATE TRIGGER tr AFTER INSERT ON t FOR EACH ROW INSERT INTO log VALUES (10 DIV NEW.b)";

static void assert_untouched(const char *url)
{
    assert_mysql(url, "SELECT a FROM t; SELECT a FROM log; SELECT a FROM big; SELECT a FROM m", "7");
}

static void closing_takes_back_rows_from_every_engine(void **state)
{
    g_auto(Job) job;
    start(&job, state, mixed_engines, STREAM);
    if (put(&job, "big", "1 1") && put(&job, "m", "1 1, 7 7"))
        put(&job, "t", "1 1");
    assert_no_error(job.error);
    assert_rejected(&job, "t", "2 2, 3 0");
    assert_query(job.db, "SELECT a FROM log", "10");
    disconnect(&job);
    assert_untouched(job.url);
}

static void a_signal_takes_back_rows_in_the_middle_of_a_stream(void **state)
{
    g_autofree char *url = test_mysql_database(*state, mixed_engines);
    pid_t child = fork();
    if (child == 0) {
        execl("/proc/self/exe", "child", url, NULL);
        _exit(1);
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    assert_untouched(url);
}

static int load_until_signal(const char *url)
{
    cleanup_watch_signals();
    g_auto(Job) job;
    start_at(&job, g_strdup(url), STREAM);
    assert_true(put(&job, "big", "1 1") && put(&job, "t", "1 1"));
    DbTarget target = whole_rows(&job, "m");
    DbSink *sink = job.load->open(job.load, &target, NULL);
    sink->encode(sink, (SqlValue[]){sql_int(1), sql_int(1)}, 1, job.script);
    for (int i = 0; sink->write(sink, job.script->str, job.script->len, NULL); i++)
        if (i == 5000)
            kill(getpid(), SIGTERM);
    sink->close(sink, false, NULL);
    return 1;
}

static const char cycle[] =
    "CREATE TABLE a (id int PRIMARY KEY, other int NOT NULL);"
    "CREATE TABLE b (id int PRIMARY KEY, other int NOT NULL, FOREIGN KEY (other) REFERENCES a (id));"
    "ALTER TABLE a ADD CONSTRAINT to_b FOREIGN KEY (other) REFERENCES b (id);";

static void cycles_go_in_and_come_out(void **state)
{
    static const unsigned modes[] = {STREAM, CAUTIOUS, SCRIPT};
    for (size_t m = 0; m < G_N_ELEMENTS(modes); m++) {
        g_auto(Job) job;
        start(&job, state, cycle, modes[m]);
        assert_true(job.load->begin_cycle(job.load, NULL) && put(&job, "a", "1 2") && put(&job, "b", "2 1") &&
                    job.load->end_cycle(job.load, true, NULL));
        commit(&job);
        assert_true(db_begin(job.db, NULL));
        assert_true(db_mysql_engine.delete_rows(job.db, (const DbTable **)job.schema->tables->pdata,
                                                (const char *[]){NULL, NULL}, 2, NULL));
        assert_query(job.db, "SELECT count(*) FROM a", "0");
        disconnect(&job);
        assert_mysql(job.url, "SELECT * FROM a, b", "1|2|2|1");
    }
}

static void a_cautious_cycle_is_checked(void **state)
{
    g_auto(Job) job;
    start(&job, state, cycle, CAUTIOUS);
    assert_true(job.load->begin_cycle(job.load, NULL) && put(&job, "a", "1 9") && put(&job, "b", "2 1"));
    assert_false(job.load->end_cycle(job.load, true, &job.error));
    assert_contains(job.error->message, "to_b");
    assert_true(job.load->end_cycle(job.load, false, NULL));
    assert_query(job.db, "SELECT id FROM a UNION SELECT id FROM b", "");
    assert_rejected(&job, "a", "1 9");
}

static void updates_leave_timestamps_alone(void **state)
{
    g_auto(Job) job;
    start(&job, state,
          "CREATE TABLE t (a int, b int, at datetime ON UPDATE now()); INSERT INTO t VALUES (1, 0, "
          "'2020-01-01')",
          0);
    int order[] = {0, 1};
    DbTarget target = {must_find_table(job.schema, "t"), {order + 1, 1}, {order, 1}, 1};
    assert_true(load_rows(job.load, &target, (SqlValue[]){sql_int(1), sql_int(5), sql_null()}, 1, NULL));
    DbTarget defaults = {.table = target.table, .rows = 100000};
    assert_true(load_rows(job.load, &defaults, (SqlValue[6]){0}, 2, NULL));
    assert_query(job.db, "SELECT * FROM t", "1|5|2020-01-01 00:00:00\nNULL|NULL|NULL\nNULL|NULL|NULL");
}

static void updates_of_many_rows_reach_each(void **state)
{
    enum { ROWS = 129, WIDTH = 4 };
    g_auto(Job) job;
    start(&job, state,
          "CREATE TABLE t (id int PRIMARY KEY, a bigint, b int, at datetime ON UPDATE now());"
          "INSERT INTO t WITH RECURSIVE n(i) AS (SELECT 0 UNION SELECT i + 1 FROM n WHERE i < 130)"
          " SELECT i, 7, 7, '2020-01-01' FROM n",
          0);
    int order[] = {0, 1, 2};
    SqlValue cells[ROWS][WIDTH] = {0};
    for (int i = 0; i < ROWS; i++) {
        cells[i][0] = sql_int(i);
        cells[i][1] = sql_int(INT64_MAX - i);
        cells[i][2] = i % 2 ? sql_int(-i) : sql_null();
    }
    DbTarget target = {must_find_table(job.schema, "t"), {order + 1, 2}, {order, 1}, ROWS};
    assert_true(load_rows(job.load, &target, (SqlValue *)cells, ROWS, NULL));
    assert_query(job.db,
                 "SELECT id FROM t WHERE NOT (a = 9223372036854775807 - id AND b <=> IF(id % 2, -id, NULL)"
                 " AND at = '2020-01-01')",
                 "129\n130");
}

static void deleted_rows_come_back_without_rollback(void **state)
{
    g_auto(Job) job;
    start(&job, state,
          "CREATE TABLE m (a int, b float) ENGINE = MyISAM; INSERT INTO m VALUES (1, 1), (2, 1234567)", 0);
    const DbTable *table = must_find_table(job.schema, "m");
    assert_true(db_mysql_engine.delete_rows(job.db, &table, (const char *[]){"a > 1"}, 1, NULL));
    assert_true(put(&job, "m", "3 3"));
    assert_query(job.db, "SELECT a FROM m", "1\n3");
    disconnect(&job);
    assert_mysql(job.url, "SELECT a, b + 0e0 FROM m ORDER BY a", "1|1\n2|1234567");
}

static void a_table_that_could_not_be_restored_is_refused(void **state)
{
    g_auto(Job) job;
    g_free(test_mysql_database(
        *state, "CREATE DATABASE limited; CREATE TABLE limited.m (a int, b int) ENGINE = MyISAM;"
                "CREATE USER u@localhost; GRANT SELECT, INSERT ON limited.* TO u@localhost"));
    start_at(&job, test_mysql_url(*state, "u", "limited"), 0);
    assert_rejected(&job, "m", "1 1");
    assert_contains(job.error->message, "right to DELETE");
}

static void rows_in_another_database_stop_a_delete(void **state)
{
    g_auto(Job) job;
    g_free(test_mysql_database(*state, "CREATE DATABASE shared; CREATE TABLE shared.p (id int PRIMARY KEY);"
                                       "CREATE TABLE c (p int, FOREIGN KEY (p) REFERENCES shared.p (id));"
                                       "INSERT INTO shared.p VALUES (1); INSERT INTO c VALUES (1)"));
    start_at(&job, test_mysql_url(*state, "root", "shared"), 0);
    const DbTable *table = must_find_table(job.schema, "p");
    assert_false(db_mysql_engine.delete_rows(job.db, &table, (const char *[]){NULL}, 1, &job.error));
    assert_contains(job.error->message, ".c refer to it");
}

static void rows_that_the_user_cannot_see_stop_a_delete(void **state)
{
    g_auto(Job) job;
    g_free(test_mysql_database(
        *state, "CREATE DATABASE seen; CREATE TABLE seen.p (id int PRIMARY KEY, boss int, FOREIGN KEY (boss) "
                "REFERENCES seen.p (id));"
                "CREATE TABLE hidden (p int, FOREIGN KEY (p) REFERENCES seen.p (id));"
                "INSERT INTO seen.p VALUES (1, NULL), (2, 1), (3, 2); INSERT INTO hidden VALUES (1);"
                "CREATE USER blind@localhost; GRANT ALL ON seen.* TO blind@localhost"));
    start_at(&job, test_mysql_url(*state, "blind", "seen"), 0);
    const DbTable *table = must_find_table(job.schema, "p");
    assert_false(db_mysql_engine.delete_rows(job.db, &table, (const char *[]){NULL}, 1, &job.error));
    assert_contains(job.error->message, "may not see");
    assert_query(job.db, "SELECT count(boss) FROM p", "2");
    assert_true(db_mysql_engine.delete_rows(job.db, &table, (const char *[]){"id > 1"}, 1, NULL));
    assert_query(job.db, "SELECT id FROM p", "1");
}

static void sequences_move_past_the_rows(void **state)
{
    if (test_mysql_dialect(*state) != SQL_MARIADB)
        skip();
    for (unsigned mode = 0; mode <= SCRIPT; mode += SCRIPT) {
        g_auto(Job) job;
        start(&job, state, "CREATE SEQUENCE s; CREATE TABLE t (a int DEFAULT nextval(s), b int)", mode);
        assert_true(put(&job, "t", "41 1"));
        commit(&job);
        assert_mysql(job.url, "SELECT nextval(s)", "42");
    }
}

static void the_triggers_of_a_live_database_stay(void **state)
{
    for (unsigned mode = 0; mode <= SCRIPT; mode += SCRIPT) {
        g_auto(Job) job;
        start(&job, state, mixed_engines, mode | NO_TRIGGERS);
        assert_true(error_is(job.error, ERROR_INPUT));
        assert_contains(job.error ? job.error->message : NULL, "the trigger tr");
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(values_arrive_unchanged_by_every_path),
                                       cmocka_unit_test(a_refused_sink_leaves_nothing_and_the_load_goes_on),
                                       cmocka_unit_test(a_bulk_load_never_commits_in_part),
                                       cmocka_unit_test(large_sinks_work_without_local_infile),
                                       cmocka_unit_test(closing_takes_back_rows_from_every_engine),
                                       cmocka_unit_test(a_signal_takes_back_rows_in_the_middle_of_a_stream),
                                       cmocka_unit_test(cycles_go_in_and_come_out),
                                       cmocka_unit_test(a_cautious_cycle_is_checked),
                                       cmocka_unit_test(updates_leave_timestamps_alone),
                                       cmocka_unit_test(updates_of_many_rows_reach_each),
                                       cmocka_unit_test(deleted_rows_come_back_without_rollback),
                                       cmocka_unit_test(a_table_that_could_not_be_restored_is_refused),
                                       cmocka_unit_test(rows_in_another_database_stop_a_delete),
                                       cmocka_unit_test(rows_that_the_user_cannot_see_stop_a_delete),
                                       cmocka_unit_test(sequences_move_past_the_rows),
                                       cmocka_unit_test(the_triggers_of_a_live_database_stay)};
    return argc > 1 ? load_until_signal(argv[1]) : test_mysql_run(tests, G_N_ELEMENTS(tests));
}
