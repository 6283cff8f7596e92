/* Triggers, and the constraints and rights that only some engines have. Each schema is filled directly, and
 * through a script. */
#include "support/mysql.h"
#include "support/postgres.h"
#include "support/scenario.h"

static const Scenario sqlite_scenarios[] = {
    {"rows that triggers make count, and serve as parents",
     "CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE profiles (user INT PRIMARY KEY REFERENCES "
     "users);"
     "CREATE TABLE photos (profile INT NOT NULL REFERENCES profiles);"
     "CREATE TRIGGER t AFTER INSERT ON users BEGIN INSERT INTO profiles VALUES (NEW.id); END;",
     NULL, NULL, "SELECT (SELECT count(*) FROM profiles), count(*) FROM photos", "100|100"},
    {"a trigger's own condition guides the values",
     "CREATE TABLE t (code TEXT NOT NULL, n INT NOT NULL); CREATE TRIGGER t1 BEFORE INSERT ON t BEGIN"
     " SELECT RAISE(ABORT, 'no') WHERE NEW.code NOT GLOB 'ZZ-[0-9][0-9]' OR NEW.n <> 123456; END;",
     NULL, NULL, "SELECT count(*) FROM t", "100"},
    {"a trigger that compares two parents",
     "CREATE TABLE shops (id INTEGER PRIMARY KEY); CREATE TABLE a (id INTEGER PRIMARY KEY, shop INT NOT NULL "
     "REFERENCES shops);"
     "CREATE TABLE b (id INTEGER PRIMARY KEY, shop INT NOT NULL REFERENCES shops);"
     "CREATE TABLE ab (a INT NOT NULL REFERENCES a, b INT NOT NULL REFERENCES b); CREATE TRIGGER t BEFORE "
     "INSERT ON ab"
     " WHEN (SELECT shop FROM a WHERE id = NEW.a) <> (SELECT shop FROM b WHERE id = NEW.b) BEGIN SELECT "
     "RAISE(ABORT, 'no'); END;",
     NULL, NULL, "SELECT count(*) FROM ab", "100"},
    {"a trigger that wants a parent which another table has not taken",
     "CREATE TABLE items (id INTEGER PRIMARY KEY); CREATE TABLE notes (item INTEGER PRIMARY KEY REFERENCES "
     "items);"
     "CREATE TABLE shelved (item INT NOT NULL REFERENCES items); CREATE TRIGGER t BEFORE INSERT ON shelved"
     " WHEN NEW.item IN (SELECT item FROM notes) BEGIN SELECT RAISE(ABORT, 'no'); END;",
     NULL, NULL, "SELECT (SELECT count(*) FROM items), count(*) FROM shelved", "110|100", 0,
     "items gets more rows"},
    {"rows that are dropped silently are made up for",
     "CREATE TABLE t (id INTEGER PRIMARY KEY, n INT NOT NULL);"
     "CREATE TRIGGER t1 BEFORE INSERT ON t WHEN NEW.n % 2 BEGIN SELECT RAISE(IGNORE); END;",
     NULL, NULL, "SELECT count(*) FROM t", "100"},
    {"a trigger that refuses all",
     "CREATE TABLE t (n INT); CREATE TRIGGER t1 BEFORE INSERT ON t BEGIN SELECT RAISE(ABORT, 'closed'); END;",
     NULL, "--keep-going", "SELECT count(*) FROM t", "0", 1, "closed"},
    {"unless it is off",
     "CREATE TABLE t (n INT); CREATE TRIGGER t1 BEFORE INSERT ON t BEGIN SELECT RAISE(ABORT, 'closed'); END;",
     NULL, "--no-triggers", "SELECT count(*), (SELECT count(*) FROM sqlite_master) FROM t", "100|2"},
    {"partial and expression keys",
     "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL, born DATE NOT NULL);"
     "CREATE UNIQUE INDEX a ON users (lower(email)); CREATE UNIQUE INDEX b ON users (strftime('%Y%m', born), "
     "id % 3);"
     "CREATE TABLE cards (user INT NOT NULL REFERENCES users, main BOOLEAN NOT NULL);"
     "CREATE UNIQUE INDEX c ON cards (user) WHERE main;",
     NULL, "--rows cards=300", "SELECT (SELECT count(*) FROM users), count(*), sum(main) > 10 FROM cards",
     "100|300|1"},
    {"a key that a CHECK derives",
     "CREATE TABLE a (id INTEGER PRIMARY KEY);"
     "CREATE TABLE b (id INTEGER PRIMARY KEY, a INT NOT NULL REFERENCES a, CHECK (id >> 32 = a));",
     NULL, NULL, "SELECT count(*) FROM b", "100"},
};

static const Scenario postgres_scenarios[] = {
    {"hashes of other columns",
     "CREATE TABLE t (body text NOT NULL, data bytea NOT NULL, etag char(32) NOT NULL UNIQUE CHECK (etag = "
     "md5(body)),"
     " digest bytea NOT NULL CHECK (digest = sha256(data)),"
     " hex text CHECK (hex = encode(sha256(convert_to(body, 'UTF8')), 'hex')))",
     NULL, NULL, "SELECT count(*), (count(hex) > 50)::int FROM t", "100|1"},
    {"the lengths and open ends of ranges",
     "CREATE TABLE t (a daterange NOT NULL CHECK (upper(a) - lower(a) >= 30), b tstzrange NOT NULL"
     " CHECK (upper(b) - lower(b) = '30 minutes'), c tsrange NOT NULL CHECK (upper_inf(c)));",
     NULL, NULL, "SELECT count(*) FROM t", "100"},
    {"a value that only the default knows",
     "CREATE TABLE t (n int, owner text NOT NULL DEFAULT current_user CHECK (owner = current_user));", NULL,
     NULL, "SELECT count(*) FROM t", "100"},
    {"a deferred trigger that refuses all",
     "CREATE TABLE t (n int); CREATE TABLE other (n int); CREATE FUNCTION f() RETURNS trigger LANGUAGE "
     "plpgsql AS"
     " $$ BEGIN RAISE 'unbalanced'; END $$;"
     "CREATE CONSTRAINT TRIGGER t AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION f();",
     NULL, "--keep-going", "SELECT count(*) FROM other", "100", 1, "at the commit: unbalanced"},
    {"exclusion, equal NULLs, collations and a user's function",
     "CREATE EXTENSION btree_gist; CREATE EXTENSION citext; CREATE TABLE rooms (id serial PRIMARY KEY, name "
     "citext UNIQUE);"
     "CREATE FUNCTION odd(n int) RETURNS bool LANGUAGE plpgsql AS 'BEGIN RETURN n % 2 = 1; END';"
     "CREATE TABLE stays (room int NOT NULL REFERENCES rooms, a timestamp NOT NULL, b timestamp NOT NULL "
     "CHECK (b > a),"
     " guests int NOT NULL CHECK (odd(guests)), tag text, UNIQUE NULLS NOT DISTINCT (tag),"
     " EXCLUDE USING gist (room WITH =, tsrange(a, b) WITH &&));",
     NULL, NULL, "SELECT count(*) FROM stays", "100"},
    {"partitions, inheritance and extension types",
     "CREATE EXTENSION hstore; CREATE EXTENSION ltree;"
     "CREATE TABLE logs (id bigserial, at date, h hstore NOT NULL, p ltree NOT NULL, PRIMARY KEY (id, at)) "
     "PARTITION BY RANGE (at);"
     "CREATE TABLE logs_a PARTITION OF logs FOR VALUES FROM ('2001-01-01') TO ('2001-02-01');"
     "CREATE TABLE logs_b PARTITION OF logs FOR VALUES FROM ('2040-01-01') TO ('2040-02-01');"
     "CREATE TABLE base (id serial PRIMARY KEY); CREATE TABLE heir (n int CHECK (n < 0)) INHERITS (base);",
     NULL, NULL, "SELECT count(*), count(DISTINCT tableoid), (SELECT count(*) FROM base) FROM logs",
     "100|2|200"},
    {"a trigger that needs a row of the table that it writes",
     "CREATE TABLE kinds (id serial PRIMARY KEY, parent int REFERENCES kinds); CREATE TABLE a_things (id "
     "serial PRIMARY KEY);"
     "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO kinds (parent) VALUES (3); "
     "RETURN NEW; END';"
     "CREATE TRIGGER t AFTER INSERT ON a_things FOR EACH ROW EXECUTE FUNCTION f();",
     NULL, NULL, "SELECT count(*) FROM a_things", "100"},
};

static const Scenario mysql_scenarios[] = {
    {"a hash of another column",
     "CREATE TABLE t (body TEXT NOT NULL, hash CHAR(64) NOT NULL, CHECK (hash = sha2(body, 256)))", NULL,
     NULL, "SELECT count(*) FROM t", "100"},
    {"numbers past 63 bits",
     "CREATE TABLE p (id BIGINT UNSIGNED PRIMARY KEY); INSERT INTO p VALUES (18446744073709551615);"
     "CREATE TABLE c (p BIGINT UNSIGNED NOT NULL, FOREIGN KEY (p) REFERENCES p (id),"
     " a BIGINT UNSIGNED NOT NULL UNIQUE CHECK (a > 9223372036854775807),"
     " b BIGINT UNSIGNED NOT NULL CHECK (b BETWEEN 10000000000000000000 AND 10000000000000000002),"
     " d DECIMAL(38, 18) NOT NULL CHECK (d >= 10000000000000),"
     " e BIGINT UNSIGNED NOT NULL CHECK (e IN (5, 11, 18446744073709551614) AND e > 10));",
     NULL, NULL, "SELECT count(*), count(DISTINCT b), count(DISTINCT e) FROM c", "100|3|2"},
    {"prefix keys, MyISAM and a trigger",
     "CREATE TABLE a (id INT AUTO_INCREMENT PRIMARY KEY, body TEXT NOT NULL, n INT NOT NULL, UNIQUE "
     "(body(3)));"
     "CREATE TABLE b (code CHAR(2) PRIMARY KEY) ENGINE = MyISAM;\nDELIMITER //\n"
     "CREATE TRIGGER t BEFORE INSERT ON a FOR EACH ROW IF NEW.n < 70000 THEN SIGNAL SQLSTATE '45000'; END "
     "IF//",
     NULL, NULL, "SELECT count(*), (SELECT count(*) FROM b) FROM a", "100|100"},
};

static const char *script_for(Cli *cli, const Scenario *scenario, const char *engine)
{
    cli_write(cli, "schema.sql", scenario->schema);
    return cli_run(cli, scenario->status, "generate schema.sql --engine %s %s", engine,
                   scenario->arguments ? scenario->arguments : "")
        ->out->str;
}

static void on_sqlite(void **state)
{
    for (const Scenario *scenario = sqlite_scenarios;
         scenario < sqlite_scenarios + G_N_ELEMENTS(sqlite_scenarios); scenario++) {
        g_autoptr(Cli) cli = cli_new();
        scenario_check_sqlite(scenario);
        sqlite_file_with(cli, "a.db", scenario->schema);
        assert_query_at(sqlite_file_with(cli, "a.db", script_for(cli, scenario, "sqlite")), scenario->query,
                        scenario->expected);
    }
}

static void on_postgres(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(postgres_scenarios); i++) {
        const Scenario *scenario = &postgres_scenarios[i];
        g_autoptr(Cli) cli = cli_new();
        g_autofree char *direct = test_postgres_database(*state, scenario->schema);
        g_autofree char *scripted = test_postgres_database(*state, scenario->schema);
        scenario_check(scenario, direct);
        g_free(test_postgres_psql(scripted, script_for(cli, scenario, "postgres")));
        assert_query_at(scripted, scenario->query, scenario->expected);
    }
}

static void as_a_user_who_may_only_insert(void **state)
{
    const Scenario scenario = {
        "keys come from the sequences",
        "CREATE TABLE users (id serial PRIMARY KEY, name text); CREATE TABLE secrets (n int);"
        "CREATE TABLE posts (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, author int NOT NULL "
        "REFERENCES users);"
        "CREATE ROLE app LOGIN; GRANT SELECT, INSERT ON users, posts TO app; GRANT USAGE ON users_id_seq TO "
        "app;"
        "SELECT setval('users_id_seq', 500);",
        NULL,
        "--only posts",
        "SELECT count(*), min(author) > 500 FROM posts",
        "100|1"};
    g_autofree char *url = test_postgres_database(*state, scenario.schema);
    g_autofree char *limited = test_postgres_as(url, "app");
    scenario_check(&scenario, limited);
}

static void on_mysql(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(mysql_scenarios); i++) {
        const Scenario *scenario = &mysql_scenarios[i];
        g_autoptr(Cli) cli = cli_new();
        g_autofree char *direct = test_mysql_database(*state, NULL);
        g_autofree char *scripted = test_mysql_database(*state, NULL);
        g_free(test_mysql_client(direct, scenario->schema));
        g_free(test_mysql_client(scripted, scenario->schema));
        scenario_check(scenario, direct);
        g_free(test_mysql_client(scripted,
                                 script_for(cli, scenario, db_dialect_name(test_mysql_dialect(*state)))));
        assert_query_at(scripted, scenario->query, scenario->expected);
    }
}

int main(void)
{
    const struct CMUnitTest sqlite[] = {cmocka_unit_test(on_sqlite)};
    const struct CMUnitTest postgres[] = {cmocka_unit_test(on_postgres),
                                          cmocka_unit_test(as_a_user_who_may_only_insert)};
    const struct CMUnitTest mysql[] = {cmocka_unit_test(on_mysql)};
    return cmocka_run_group_tests(sqlite, NULL, NULL) +
           cmocka_run_group_tests(postgres, test_postgres_start, test_postgres_stop) +
           test_mysql_run(mysql, 1);
}
