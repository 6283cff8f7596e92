#include "inputs/auxiliary.h"
#include "support/database.h"
#include "support/mysql.h"
#include "support/postgres.h"
#include "support/scenario.h"

#include <jansson.h>
#include <sqlite3.h>

static const char schema[] =
    "CREATE TABLE people (id INTEGER PRIMARY KEY, name VARCHAR(10) NOT NULL UNIQUE, zip INTEGER, born DATE);"
    "CREATE TABLE loans (id INTEGER PRIMARY KEY, person INTEGER NOT NULL, kind VARCHAR(5) NOT NULL,"
    "  amount NUMERIC(8, 2) NOT NULL, made TIMESTAMP DEFAULT CURRENT_TIMESTAMP,"
    "  FOREIGN KEY (person) REFERENCES people (id), CONSTRAINT positive CHECK (amount > 0),"
    "  CONSTRAINT kinds CHECK (kind IN ('car', 'home')));"
    "INSERT INTO people VALUES (1, 'Ann', 27695, '1980-02-29'), (2, 'O''Neil', 28223, '1991-07-01'),"
    "  (3, 'Andy', 28223, NULL), (4, 'Di', NULL, '2001-01-01');"
    "INSERT INTO loans (id, person, kind, amount) VALUES (1, 1, 'car', 10.5), (2, 2, 'home', 300),"
    "  (3, 2, 'car', 20), (4, 3, 'home', 99.99), (5, 2, 'car', 5);";

/* Each expectation is a label, then the rows that it matches, or "many", "refused" or "accepted". */
static const struct {
    const char *sql, *expectations;
} samples[] = {
    {"SELECT * FROM people p JOIN loans l ON l.person = p.id WHERE p.zip = ? + 1 ORDER BY l.id",
     "one row=1|many rows=many|no rows=0"},
    {"SELECT id FROM loans WHERE amount > :least",
     ":least is below the boundary=1|:least is on the boundary=0|many rows=many|:least is NULL=0"},
    {"SELECT id FROM people WHERE name LIKE :name OR born < :day",
     "only name LIKE :name=1|only born < :day=1|many rows=many|no rows=0"},
    {"SELECT id FROM people WHERE id IN (SELECT person FROM loans WHERE kind = :kind AND amount <= :most)",
     "one row=1|many rows=many|:kind is 'car'=accepted|:kind is 'home'=accepted"},
    {"SELECT person, sum(amount) FROM loans WHERE kind = :kind GROUP BY 1 HAVING count(*) >= :n",
     "one row=1|many rows=2|no rows=0|:n is above the boundary=0"},
    {"SELECT count(*) FROM people WHERE zip = :zip",
     ":zip is in group east=1|:zip is in group none=0|many rows=2"},
    {"INSERT INTO loans (id, person, kind, amount) VALUES (?, ?, ?, ?)",
     "succeeds=accepted|breaks positive=refused|breaks kinds=refused|breaks NOT NULL (person)=refused|"
     "amount is at the lower limit=accepted|amount is past the lower limit=refused"},
    {"UPDATE loans SET amount = amount - :paid WHERE id = :id",
     "succeeds=1|breaks positive=refused|no rows=0"},
    {"SELECT id FROM loans WHERE (amount, id) > (:amount, :id) ORDER BY amount, id", "one row=1|no rows=0"},
    {"SELECT id FROM people WHERE zip = :zip UNION SELECT id FROM loans WHERE kind = :kind", "one row=1"},
    {"SELECT id FROM people WHERE name LIKE ltrim(:part)", "many rows=many"},
    {"DELETE FROM people WHERE name = :name", "succeeds=1|no rows=0"},
};

static json_t *parse_lines(const ProcessResult *result)
{
    json_t *sets = json_array();
    g_auto(GStrv) lines = g_strsplit(result->out->str, "\n", -1);
    for (char **line = lines; *line && **line; line++)
        assert_int_equal(json_array_append_new(sets, json_loads(*line, 0, NULL)), 0);
    return sets;
}

static const json_t *find_set(const json_t *sets, const char *sql, const char *label)
{
    for (size_t i = 0; i < json_array_size(sets); i++) {
        const json_t *set = json_array_get(sets, i), *labels = json_object_get(set, "labels");
        for (size_t at = 0; at < json_array_size(labels); at++)
            if (g_str_equal(json_string_value(json_object_get(set, "sql")), sql) &&
                g_str_equal(json_string_value(json_array_get(labels, at)), label))
                return set;
    }
    fail_msg("%s: nothing is labelled \"%s\"", sql, label);
    return NULL;
}

static void check_sample(const json_t *sets, const char *sql, const char *expectations)
{
    g_auto(GStrv) list = g_strsplit(expectations, "|", -1);
    for (char **label = list; *label; label++) {
        char *outcome = strrchr(*label, '=');
        *outcome++ = '\0';
        const json_t *set = find_set(sets, sql, *label);
        json_int_t rows = json_integer_value(json_object_get(set, "rows"));
        bool refused = json_is_string(json_object_get(set, "error"));
        if (refused != g_str_equal(outcome, "refused") || (g_str_equal(outcome, "many") && rows < 2) ||
            (g_ascii_isdigit(*outcome) && rows != g_ascii_strtoll(outcome, NULL, 10)))
            fail_msg("expected %s of %s", outcome, json_dumps(set, 0));
    }
}

static size_t count_refusals(const json_t *sets, const char *words)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(sets); i++) {
        const char *message = json_string_value(json_object_get(json_array_get(sets, i), "error"));
        count += message && g_regex_match_simple(words, message, G_REGEX_CASELESS, 0);
    }
    return count;
}

static void check_command(const char *url)
{
    g_autoptr(Cli) cli = cli_new();
    g_autoptr(GString) file = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        g_string_append_printf(file, "%s;\r\n", samples[i].sql);
    cli_write(cli, "queries.sql", file->str);
    cli_write(cli, "groups/zip", "--choice_name: east\n1\n27695\n----\n--choice_name: none\n2\n");
    json_t *sets = parse_lines(cli_run(cli, 0, "inputs queries.sql --groups groups -j1 --db '%s'", url));
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++)
        check_sample(sets, samples[i].sql, samples[i].expectations);
    assert_true(count_refusals(sets, "foreign key") >= 2);
    assert_int_equal(count_refusals(sets, "unique|duplicate"), 1);
    json_decref(sets);

    cli_write(cli, "queries.sql",
              "SELECT name, born FROM people WHERE born >= ?;"
              "INSERT INTO loans (id, person, kind, amount) VALUES (9, ?, 'car', 1); DELETE FROM people "
              "WHERE id = ?");
    cli_run(cli, 0, "inputs queries.sql -o cases/a.yaml -j1 --db '%s'", url);
    cli_run(cli, 0, "test -j1 --db '%s'", url);
    assert_query_at(url, "SELECT count(*), max(id) FROM loans", "5|5");
}

static void assert_found(Aux *aux, AuxGoal goal, int64_t expected)
{
    g_autoptr(GError) error = NULL;
    const GPtrArray *answers = aux_find(aux, &goal, &error);
    assert_no_error(error);
    assert_int_equal(answers->len, expected >= 0);
    if (answers->len)
        assert_true(sql_value_to_real(((AuxAnswer *)answers->pdata[0])->values) == (double)expected);
}

static void check_conditions(const char *url)
{
    g_autoptr(Db) db = must_open(url, DB_READ);
    g_autoptr(DbSchema) tables = must_read_schema(db);
    g_auto(Arena) arena = {0};
    Aux aux = {db, tables, &arena};
    const char *sql =
        "SELECT p.name, l.amount FROM people p, loans l WHERE l.person = p.id AND p.zip = :zip + 1";
    assert_found(&aux, (AuxGoal){sql, "c1 = 'Ann'", NULL, 1, AUX_ANY, 1}, 27694);
    assert_found(&aux, (AuxGoal){sql, "c2 * 2 > 500", NULL, 1, AUX_ANY, 1}, 28222);
    assert_found(&aux, (AuxGoal){sql, "c2 > 500", NULL, 1, AUX_ANY, 1}, -1);
    assert_found(&aux, (AuxGoal){sql, NULL, "sum(c2) > 400", 1, AUX_ANY, 1}, 28222);
    assert_found(&aux, (AuxGoal){sql, NULL, NULL, 4, 4, 1}, 28222);
    assert_found(&aux, (AuxGoal){"SELECT id FROM loans WHERE id <= :last", NULL, NULL, 3, 3, 1}, 3);
    sql = "SELECT count(*) FROM loans WHERE person = :person";
    assert_found(&aux, (AuxGoal){sql, "c1 > 2", NULL, 1, AUX_ANY, 1}, 2);
    sql = "SELECT name FROM people WHERE EXISTS (SELECT 1 FROM people b WHERE zip = people.zip AND id = :id)";
    assert_found(&aux, (AuxGoal){sql, "c1 = 'Ann'", NULL, 1, AUX_ANY, 1}, 1);
}

/* Saved cases are run in full. Other sets are only rehearsed, where that gives the same. */
static void check_rehearsal(const char *url, const char *more)
{
    static const char *const writes[] = {"INSERT INTO notes (person) VALUES (?)",
                                         "DELETE FROM people WHERE id = ?"};
    g_autoptr(Db) db = must_open(url, DB_WRITE);
    assert_true(db_execute(db, more, NULL));
    g_autoptr(Cli) cli = cli_new();
    g_autofree char *file = g_strjoin(" -- a note\n;", writes[0], writes[1], NULL);
    cli_write(cli, "queries.sql", file);
    json_t *sets = parse_lines(cli_run(cli, 0, "inputs queries.sql -j1 --db '%s'", url));
    check_sample(sets, writes[1], "breaks late of notes=refused");
    cli_run(cli, 0, "inputs queries.sql -o a.yaml -j1 --db '%s'", url);
    g_auto(GStrv) saved = g_strsplit(cli_read(cli, "a.yaml"), "- name: ", -1);
    assert_int_equal(g_strv_length(saved), json_array_size(sets) + 1);
    for (size_t i = 0; i < json_array_size(sets); i++)
        assert_int_equal(json_is_string(json_object_get(json_array_get(sets, i), "error")),
                         strstr(saved[i + 1], "error:") != NULL);
    json_decref(sets);
}

/* A key that is checked at the commit, and an id that is allowed only once. */
#define NOTES(id)                                                                                            \
    "CREATE TABLE notes (id " id " PRIMARY KEY CHECK (id < 2), person INTEGER CONSTRAINT late"               \
    "  REFERENCES people (id) DEFERRABLE INITIALLY DEFERRED); INSERT INTO notes VALUES (0, 4)"

static void test_sqlite(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    const char *path = sqlite_file_with(cli, "app.db", schema);
    check_conditions(path);
    check_command(path);
    check_rehearsal(path, NOTES("INTEGER"));
}

static void test_postgres(void **state)
{
    static const char take_a_job[] =
        "WITH job AS (SELECT id FROM loans WHERE kind = $1 LIMIT 1 FOR UPDATE SKIP LOCKED) DELETE FROM loans "
        "USING job WHERE loans.id = job.id OR loans.id = (SELECT id FROM loans WHERE id < 0 FOR UPDATE)";
    g_autofree char *url = test_postgres_database(*state, schema);
    check_conditions(url);
    check_command(url);
    check_rehearsal(url, NOTES("SERIAL"));
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "queue.sql", take_a_job);
    json_t *sets = parse_lines(cli_run(cli, 0, "inputs queue.sql -j1 --db '%s'", url));
    check_sample(sets, take_a_job, "succeeds=1|no rows=0");
    json_decref(sets);
}

static void test_mysql(void **state)
{
    g_autofree char *url = test_mysql_database(*state, schema);
    check_conditions(url);
    check_command(url);
}

static void test_bad_statements(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "app.db", schema);
    cli_write(
        cli, "q.sql",
        "-- name: good\nSELECT 1 FROM people WHERE id = ?;\nSELECT nope FROM people;\nDROP TABLE loans");
    const ProcessResult *result = cli_run(cli, 1, "inputs q.sql --db app.db");
    assert_contains(result->out->str, "\"statement\": \"good\"");
    assert_contains(result->err->str,
                    "q.sql:3: no values were found with which it runs: no such column: nope");
    assert_contains(result->err->str, "q.sql:4: ");
    assert_contains(cli_run(cli, 2, "inputs q.sql")->err->str, "--db");
    assert_contains(cli_run(cli, 2, "inputs --db app.db")->err->str, "no file of statements was named");
    cli_set_input(cli, "-- nothing\n");
    assert_contains(cli_run(cli, 2, "inputs - --db app.db")->err->str, "there are no statements");
    cli_set_input(cli, "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n "
                       "WHERE i < ? AND i < 0");
    assert_contains(cli_run(cli, 2, "inputs - --db app.db --timeout 20ms")->err->str, "too long");
}

static void test_limits_of_computed_cells(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "app.db", schema);
    cli_set_input(cli,
                  "UPDATE loans SET amount = CASE WHEN amount > 900 THEN 1 ELSE amount + ? END WHERE id = ?");
    g_auto(GStrv) lines = g_strsplit(cli_run(cli, 0, "inputs - --db app.db")->out->str, "\n", -1);
    for (char **line = lines; *line; line++)
        assert_false(strstr(*line, "past the lower limit") && strstr(*line, "\"error\": null"));
}

/* Each column is compared once, so that some values match a row. */
static char *random_query(GRand *random)
{
    static const char *const columns[] = {"p.name", "p.zip", "p.born", "l.kind", "l.amount"};
    static const char *const forms[] = {"@ = :a#",  "@ < :a#",         ":a# <= @",
                                        "@ <> :a#", "@ IN (:a#, :b#)", "@ BETWEEN :a# AND :b#"};
    GString *sql = g_string_new("SELECT l.id FROM people p JOIN loans l ON l.person = p.id WHERE ");
    int first = g_rand_int_range(random, 0, G_N_ELEMENTS(columns));
    for (int i = 0, count = g_rand_int_range(random, 1, 4); i < count; i++) {
        g_string_append(sql, i == 0 ? "" : g_rand_boolean(random) ? " AND " : " OR ");
        g_string_append(sql, forms[g_rand_int_range(random, 0, G_N_ELEMENTS(forms))]);
        g_string_replace(sql, "@", columns[(size_t)(first + i) % G_N_ELEMENTS(columns)], 0);
        g_string_replace(sql, "#", (char[]){(char)('0' + i), '\0'}, 0);
    }
    return g_string_free(sql, FALSE);
}

/* With SQLite's own binding, and none of our code. */
static int count_with(sqlite3 *db, const char *sql, json_t *params)
{
    sqlite3_stmt *query = NULL;
    assert_int_equal(sqlite3_prepare_v2(db, sql, -1, &query, NULL), SQLITE_OK);
    for (int i = 1; i <= sqlite3_bind_parameter_count(query); i++) {
        const json_t *value = json_object_get(params, sqlite3_bind_parameter_name(query, i) + 1);
        if (json_is_number(value))
            sqlite3_bind_double(query, i, json_number_value(value));
        else
            sqlite3_bind_text(query, i, json_string_value(value), -1, SQLITE_STATIC);
    }
    int count = 0;
    while (sqlite3_step(query) == SQLITE_ROW)
        count++;
    sqlite3_finalize(query);
    return count;
}

static void test_labels_of_random_queries_are_true(void **state)
{
    enum { QUERIES = 25 };
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "app.db", schema);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(GString) file = g_string_new(NULL);
    for (int i = 0; i < QUERIES; i++) {
        g_autofree char *sql = random_query(random);
        g_string_append_printf(file, "%s AND %d = %d;\n", sql, i, i);
    }
    cli_set_input(cli, file->str);
    json_t *sets = parse_lines(cli_run(cli, 0, "inputs - --db app.db"));
    sqlite3 *db = NULL;
    assert_int_equal(sqlite3_open(cli_path(cli, "app.db"), &db), SQLITE_OK);
    g_autoptr(GHashTable) matched = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < json_array_size(sets); i++) {
        const json_t *set = json_array_get(sets, i);
        const char *sql = json_string_value(json_object_get(set, "sql"));
        int rows = count_with(db, sql, json_object_get(set, "params"));
        g_autofree char *labels = json_dumps(json_object_get(set, "labels"), 0);
        if (rows != json_integer_value(json_object_get(set, "rows")) || (strstr(labels, "no rows") && rows) ||
            (strstr(labels, "one row") && rows != 1) || (strstr(labels, "many rows") && rows < 2) ||
            (strstr(labels, "only ") && !rows))
            fail_msg("%d rows match %s", rows, json_dumps(set, 0));
        if (rows)
            g_hash_table_add(matched, (void *)sql);
    }
    assert_int_equal(g_hash_table_size(matched), QUERIES);
    sqlite3_close(db);
    json_decref(sets);
}

static void test_recorded_statements(void **state)
{
    g_autoptr(Cli) cli = cli_new();
    sqlite_file_with(cli, "app.db", schema);
    cli_run(cli, 0, "test --db app.db -- sqlite3 app.db \"UPDATE people SET name = 'x' WHERE id = 77\"");
    json_t *sets = parse_lines(cli_run(cli, 0, "inputs --db app.db"));
    check_sample(sets, "UPDATE people SET name = :v1 WHERE id = :v2",
                 "succeeds=1|breaks UNIQUE (name)=refused");
    json_decref(sets);
}

int main(void)
{
    const struct CMUnitTest local[] = {cmocka_unit_test(test_sqlite), cmocka_unit_test(test_bad_statements),
                                       cmocka_unit_test(test_limits_of_computed_cells),
                                       cmocka_unit_test(test_labels_of_random_queries_are_true),
                                       cmocka_unit_test(test_recorded_statements)};
    const struct CMUnitTest postgres[] = {cmocka_unit_test(test_postgres)};
    const struct CMUnitTest mysql[] = {cmocka_unit_test(test_mysql)};
    return cmocka_run_group_tests(local, NULL, NULL) +
           cmocka_run_group_tests(postgres, test_postgres_start, test_postgres_stop) +
           test_mysql_run(mysql, G_N_ELEMENTS(mysql));
}
