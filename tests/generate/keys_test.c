/* Keys, cycles, CHECKs and existing rows, in SQL that every engine reads. */
#include "support/mysql.h"
#include "support/postgres.h"
#include "support/scenario.h"

#define CLUBS                                                                                                \
    "CREATE TABLE members (id INT PRIMARY KEY); CREATE TABLE clubs (id INT PRIMARY KEY);"                    \
    "CREATE TABLE memberships (member INT NOT NULL, club INT NOT NULL, UNIQUE (member, club),"               \
    " FOREIGN KEY (member) REFERENCES members (id), FOREIGN KEY (club) REFERENCES clubs (id));"
#define USERS                                                                                                \
    "CREATE TABLE users (id INT PRIMARY KEY, email VARCHAR(60) NOT NULL UNIQUE);"                            \
    "CREATE TABLE posts (id INT PRIMARY KEY, author INT NOT NULL, FOREIGN KEY (author) REFERENCES users "    \
    "(id));"                                                                                                 \
    "INSERT INTO users VALUES (7, 'a@example.com'), (900, 'b@example.com');"

static const Scenario scenarios[] = {
    {"a cycle that a key of the configuration closes",
     "CREATE TABLE s (id INT PRIMARY KEY, boss INT NOT NULL);"
     "CREATE TABLE p (id INT PRIMARY KEY, s INT NOT NULL, FOREIGN KEY (s) REFERENCES s (id));"
     "CREATE TABLE z (id INT PRIMARY KEY, p INT NOT NULL); CREATE TABLE q (id INT PRIMARY KEY, z INT NOT "
     "NULL,"
     " FOREIGN KEY (z) REFERENCES z (id));",
     "tables: {s: {references: {boss: p}}, z: {references: {p: q}}}", NULL,
     "SELECT count(*) FROM s JOIN p ON p.id = s.boss", "100"},
    {"every pair of a junction", CLUBS, NULL, "--rows 10 --rows memberships=100",
     "SELECT count(*) FROM memberships", "100"},
    {"one pair too many", CLUBS, NULL, "--rows 10 --rows memberships=101", "SELECT count(*) FROM members",
     "0", 2, "Ask for at most 100"},
    {"the pairs that are left",
     CLUBS "INSERT INTO members VALUES (1), (2), (5); INSERT INTO clubs VALUES (1), (2), (3);"
           "INSERT INTO memberships VALUES (1, 1), (2, 3), (5, 2);",
     NULL, "--append --only memberships", "SELECT count(*) FROM memberships", "9", 0, "capped"},
    {"stored rows are kept and serve as parents", USERS, NULL, NULL,
     "SELECT (SELECT count(*) FROM users), count(*), count(DISTINCT author) FROM posts", "2|100|2"},
    {"appended keys follow the stored ones", USERS, NULL, "--append --rows 50",
     "SELECT count(*), max(id) FROM users", "52|950"},
    {"replaced rows are gone", USERS, NULL, "--replace --rows 5", "SELECT count(*), max(id) FROM users",
     "5|5"},
    {"a dry run writes nothing", USERS, NULL, "--replace --dry-run", "SELECT count(*) FROM users", "2"},
    {"nothing to fill", USERS "INSERT INTO posts VALUES (1, 7);", NULL, NULL, "SELECT count(*) FROM posts",
     "1", 2, "--append"},
    {"chosen tables bring their parents", CLUBS "CREATE TABLE other (id INT PRIMARY KEY);", NULL,
     "--only memberships --rows 5",
     "SELECT (SELECT count(*) FROM clubs), (SELECT count(*) FROM memberships), count(*) FROM other", "5|5|0"},
    {"keys that share a tenant",
     "CREATE TABLE tenants (id INT PRIMARY KEY);"
     "CREATE TABLE people (tenant INT, id INT, boss INT, PRIMARY KEY (tenant, id),"
     " FOREIGN KEY (tenant) REFERENCES tenants (id), FOREIGN KEY (tenant, boss) REFERENCES people (tenant, "
     "id));"
     "CREATE TABLE teams (tenant INT, code CHAR(3), PRIMARY KEY (tenant, code),"
     " FOREIGN KEY (tenant) REFERENCES tenants (id));"
     "CREATE TABLE seats (tenant INT, person INT, team CHAR(3), PRIMARY KEY (tenant, person, team),"
     " FOREIGN KEY (tenant, person) REFERENCES people (tenant, id),"
     " FOREIGN KEY (tenant, team) REFERENCES teams (tenant, code));",
     NULL, "--rows tenants=5",
     "SELECT count(*), (SELECT CASE WHEN count(boss) BETWEEN 30 AND 95 THEN 1 END FROM people) FROM seats s"
     " JOIN people p ON p.tenant = s.tenant AND p.id = s.person JOIN teams t ON t.tenant = s.tenant AND "
     "t.code = s.team",
     "100|1"},
    {"an ordered pair",
     "CREATE TABLE people (id INT PRIMARY KEY);"
     "CREATE TABLE friends (a INT, b INT, PRIMARY KEY (a, b), CHECK (a < b),"
     " FOREIGN KEY (a) REFERENCES people (id), FOREIGN KEY (b) REFERENCES people (id));",
     NULL, "--rows people=10 --rows friends=45", "SELECT count(*) FROM friends", "45"},
    {"a child narrower than its parent",
     "CREATE TABLE codes (code VARCHAR(40) PRIMARY KEY);"
     "CREATE TABLE uses (a VARCHAR(4) NOT NULL, b VARCHAR(40) NOT NULL CHECK (b IN ('in', 'out')),"
     " FOREIGN KEY (a) REFERENCES codes (code), FOREIGN KEY (b) REFERENCES codes (code));",
     NULL, NULL, "SELECT count(*), count(DISTINCT b) FROM uses JOIN codes ON code = a WHERE length(a) <= 4",
     "100|2"},
    {"every branch of a CHECK",
     "CREATE TABLE jobs (id INT PRIMARY KEY, state VARCHAR(9) NOT NULL, done_on DATE, reason VARCHAR(30),"
     " CHECK ((state = 'new' AND done_on IS NULL AND reason IS NULL) OR (state = 'done' AND done_on IS NOT "
     "NULL)"
     " OR (state = 'failed' AND reason IS NOT NULL)))",
     NULL, "--rows 10", "SELECT count(DISTINCT state) FROM jobs", "3"},
    {"a nullable key outlasts its values", "CREATE TABLE t (flag INT UNIQUE CHECK (flag IN (0, 1)))", NULL,
     NULL, "SELECT count(*) FROM t", "100"},
    {"an impossible table stops everything",
     USERS "CREATE TABLE never (a INT NOT NULL, b INT NOT NULL, CONSTRAINT up CHECK (a < b), CONSTRAINT down "
           "CHECK (b < a));",
     NULL, NULL, "SELECT count(*) FROM posts", "0", 1, "never: "},
    {"or only itself", USERS "CREATE TABLE never (a INT NOT NULL CHECK (a > 5 AND a < 3));", NULL,
     "--keep-going", "SELECT count(*) FROM posts", "100", 1, "unfilled"},
};

/* SQLite cannot add a key to a table, and the others cannot declare one to a table that is yet to come. */
#define CYCLE(null)                                                                                          \
    "CREATE TABLE stores (id INT PRIMARY KEY, manager INT " null " UNIQUE%s);"                               \
    "CREATE TABLE staff (id INT PRIMARY KEY, store INT NOT NULL, FOREIGN KEY (store) REFERENCES stores "     \
    "(id));%s"
#define MANAGERS "FROM stores JOIN staff ON staff.id = manager"

static void check_all(void *server, char *(*make_database)(void *, const char *))
{
    const char *inside = make_database ? "" : " REFERENCES staff";
    const char *after =
        make_database ? "ALTER TABLE stores ADD FOREIGN KEY (manager) REFERENCES staff (id);" : "";
    g_autofree char *required = g_strdup_printf(CYCLE("NOT NULL"), inside, after);
    g_autofree char *optional = g_strdup_printf(CYCLE(""), inside, after);
    const Scenario cycles[] = {
        {"a NOT NULL cycle", required, NULL, "--rows staff=40", "SELECT count(*) " MANAGERS, "40"},
        {"a nullable cycle", optional, NULL, NULL,
         "SELECT CASE WHEN count(*) BETWEEN 60 AND 99 THEN 1 END " MANAGERS, "1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios) + G_N_ELEMENTS(cycles); i++) {
        const Scenario *scenario =
            i < G_N_ELEMENTS(cycles) ? &cycles[i] : &scenarios[i - G_N_ELEMENTS(cycles)];
        g_autofree char *url = make_database ? make_database(server, scenario->schema) : NULL;
        if (url)
            scenario_check(scenario, url);
        else
            scenario_check_sqlite(scenario);
    }
}

static char *postgres_database(void *server, const char *sql)
{
    return test_postgres_database(server, sql);
}

static char *mysql_database(void *server, const char *sql)
{
    return test_mysql_database(server, sql);
}

/* Making each key anew from those of its two parents would take longer than any test may. */
static void a_tenant_passes_down_a_deep_chain(void **state)
{
    g_autoptr(GString) schema =
        g_string_new("CREATE TABLE t0 (tenant TEXT, id INT, PRIMARY KEY (tenant, id));");
    for (int i = 1; i <= 60; i++)
        g_string_append_printf(schema,
                               "CREATE TABLE t%d (tenant TEXT NOT NULL, id INT, a INT NOT NULL, b INT,"
                               " PRIMARY KEY (tenant, id), FOREIGN KEY (tenant, a) REFERENCES t%d,"
                               " FOREIGN KEY (tenant, b) REFERENCES t%d);",
                               i, i - 1, MAX(i - 2, 0));
    scenario_check_sqlite(
        &(Scenario){"tenants", schema->str, NULL, "--rows 20",
                    "SELECT count(*) FROM t60 JOIN t59 ON (t59.tenant, t59.id) = (t60.tenant, t60.a)", "20"});
}

static void on_sqlite(void **state)
{
    check_all(NULL, NULL);
}

static void on_postgres(void **state)
{
    check_all(*state, postgres_database);
}

static void on_mysql(void **state)
{
    check_all(*state, mysql_database);
}

int main(void)
{
    const struct CMUnitTest sqlite[] = {cmocka_unit_test(on_sqlite),
                                        cmocka_unit_test(a_tenant_passes_down_a_deep_chain)};
    const struct CMUnitTest postgres[] = {cmocka_unit_test(on_postgres)};
    const struct CMUnitTest mysql[] = {cmocka_unit_test(on_mysql)};
    return cmocka_run_group_tests(sqlite, NULL, NULL) +
           cmocka_run_group_tests(postgres, test_postgres_start, test_postgres_stop) +
           test_mysql_run(mysql, 1);
}
