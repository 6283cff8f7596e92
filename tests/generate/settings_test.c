/* What the configuration and the heuristics do to the rows. */
#include "support/scenario.h"

#define BLOG                                                                                                 \
    "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT NOT NULL UNIQUE, role TEXT NOT NULL DEFAULT "    \
    "'guest',"                                                                                               \
    " age INT CHECK (age BETWEEN 13 AND 120), nick VARCHAR(8), deleted_at TIMESTAMP);"                       \
    "CREATE TABLE posts (id INTEGER PRIMARY KEY, user_id INT NOT NULL REFERENCES users, title TEXT NOT "     \
    "NULL);"                                                                                                 \
    "CREATE TABLE notes (owner_type TEXT NOT NULL, owner_id INT NOT NULL, a INT NOT NULL, b INT NOT NULL);"

#define MOMENTS                                                                                              \
    "CREATE TABLE t (created_at DATETIME NOT NULL, updated_at DATETIME NOT NULL, deleted_at DATETIME)"

static const Scenario scenarios[] = {
    {"rows per parent", BLOG, "tables: {posts: {rows: {per: users, min: 2, max: 5}}}", NULL,
     "SELECT count(*), min(n), max(n) FROM (SELECT count(*) n FROM posts GROUP BY user_id)", "100|2|5"},
    {"a fixed row takes defaults, and counts", BLOG,
     "tables: {users: {fixed_rows: [{email: me@example.com}]}}", NULL,
     "SELECT (SELECT count(*) FROM users), role, deleted_at FROM users WHERE email = 'me@example.com'",
     "100|guest|NULL"},
    {"fixed rows with keys out of order all serve as parents", BLOG,
     "tables: {users: {rows: 4, fixed_rows: [{id: 9}, {id: 3}, {age: 20}, {id: 5}]}}", NULL,
     "SELECT group_concat(user_id) FROM (SELECT DISTINCT user_id FROM posts ORDER BY 1)", "3,5,9,10"},
    {"a fixed row gets the parent that it names", BLOG,
     "tables: {posts: {fixed_rows: [{user_id: 5000, title: Hi}]}}", NULL,
     "SELECT users.id FROM posts JOIN users ON users.id = user_id WHERE title = 'Hi'", "5000"},
    {"a fixed row that breaks a CHECK", BLOG, "tables: {users: {fixed_rows: [{age: 5}]}}", NULL,
     "SELECT count(*) FROM users", "0", 2, "dbassay.yaml:1: this row cannot go into users"},
    {"ranges, patterns, constants and defaults", BLOG,
     "tables: {users: {columns: {age: {min: 30, max: 31, null_rate: 0}, nick: {pattern: 'x[0-9]'}, role: "
     "{default: true},"
     " deleted_at: {value: null}}}}",
     NULL,
     "SELECT min(age), max(age), count(age), min(nick GLOB 'x[0-9]'), max(role), count(deleted_at) FROM "
     "users",
     "30|31|100|1|guest|0"},
    {"Zipf over parents", BLOG, "tables: {posts: {rows: 2000, columns: {user_id: {distribution: zipf}}}}",
     NULL, "SELECT max(n) > 200 FROM (SELECT count(*) n FROM posts GROUP BY user_id)", "1"},
    {"undeclared keys and checks", BLOG,
     "tables: {notes: {unique: [[a, b]], checks: ['a + b = 100'], references: {owner_id: {type_column: "
     "owner_type,"
     " types: {User: users, Post: posts}}}}}",
     "--rows users=3 --rows posts=50",
     "SELECT count(DISTINCT a), min(a + b = 100), count(DISTINCT owner_type),"
     " min(owner_id BETWEEN 1 AND iif(owner_type = 'User', 3, 50)) FROM notes",
     "100|1|2|1"},
    {"a range that a CHECK forbids", BLOG, "tables: {users: {columns: {age: {min: 200}}}}", NULL,
     "SELECT count(*) FROM users", "0", 2, "dbassay.yaml:1: users: no row can meet CHECK (age BETWEEN"},
    {"a pattern that does not fit", BLOG, "tables: {users: {columns: {nick: {pattern: 'x{9}'}}}}", NULL,
     "SELECT count(*) FROM users", "0", 2, "dbassay.yaml:1: found no text of this pattern"},
    {"moments follow a late creation", MOMENTS, "tables: {t: {columns: {created_at: {min: 2025-12-01}}}}",
     "--now 2026-01-01",
     "SELECT min(created_at <= updated_at), max(updated_at) < '2026-01-02', count(deleted_at) < 20 FROM t",
     "1|1|1"},
    {"creation precedes an early update", MOMENTS, "tables: {t: {columns: {updated_at: {max: 2010-01-01}}}}",
     NULL, "SELECT min(created_at <= updated_at) FROM t", "1"},
    {"text that is used as a date is one",
     "CREATE TABLE t (a TEXT NOT NULL CHECK (strftime('%w', a) NOT IN ('0', '6')), b TEXT NOT NULL, c TEXT "
     "NOT NULL,"
     " CHECK (julianday(c) - julianday(b) BETWEEN 1 AND 14))",
     NULL, NULL, "SELECT count(date(a)), count(date(b)), count(date(c)) FROM t", "100|100|100"},
    {"moments take the form of their defaults",
     "CREATE TABLE t (a TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),"
     " b INTEGER NOT NULL DEFAULT (unixepoch() * 1000))",
     NULL, NULL, "SELECT min(a IS strftime('%Y-%m-%dT%H:%M:%fZ', a)), min(b) > 1e12 FROM t", "1|1"},
    {"multiples stay near the usual range", "CREATE TABLE t (qty INT NOT NULL CHECK (qty % 12 = 0))", NULL,
     NULL, "SELECT min(qty) > 0, max(qty) < 200 FROM t", "1|1"},
    {"a skipped parent", BLOG, "skip: [users]", NULL, "SELECT count(*) FROM notes", "0", 1,
     "users, which has none: skipped"},
    {"a misspelt column", BLOG, "tables: {users: {columns: {emial: a}}}", NULL, "SELECT count(*) FROM users",
     "0", 2, "email"},
    {"boundaries", BLOG, NULL, "--heuristics boundary",
     "SELECT min(age), max(age), min(length(nick)), max(length(nick)), max(id), max(role LIKE '%''%'),"
     " max(length(role) < length(CAST(role AS BLOB))) FROM users",
     "13|120|0|8|100|1|1"},
    {"NULLs and childless parents", BLOG, NULL, "--heuristics nulls --rows users=3",
     "SELECT max(coalesce(age, nick, deleted_at) IS NULL), max(id NOT IN (SELECT user_id FROM posts)) FROM "
     "users",
     "1|1"},
    {"duplicates", BLOG, NULL, "--heuristics duplicates",
     "SELECT count(DISTINCT title) < 30, count(DISTINCT user_id || title) < 100 FROM posts", "1|1"},
    {"every group", BLOG,
     "tables: {users: {columns: {role: {groups: {common: {share: 99.9%, values: [a]}, rare: [b], rarer: "
     "[c]}}}}}",
     "--heuristics all-groups --rows 3", "SELECT count(DISTINCT role) FROM users", "3"},
};

static void each_setting_shows_in_the_rows(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++)
        scenario_check_sqlite(&scenarios[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_setting_shows_in_the_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
