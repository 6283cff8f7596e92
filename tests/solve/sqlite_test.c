/* SQLite takes the rows that are made for its CHECKs. */
#include "support/solving.h"

static void narrows_single_columns(void **state)
{
    (void)state;
    static const SolvingCase cases[] = {
        {"a int CHECK (a >= 0 AND a < 5*60*90000), b int NOT NULL CHECK (b BETWEEN -3 AND -1)",
         SOLVED_BY_DOMAINS, "a IS NULL; a > 0; b = -3; b = -1"},
        {"a text CHECK (a IN ('x', 'y')), b int CHECK (b = 1 OR b = 2), c text CHECK (upper(c) IN "
         "('M', 'F'))",
         SOLVED_BY_DOMAINS, "a = 'x'; a = 'y'; b = 1; b = 2; c = 'F'"},
        {"a text CHECK (a IS NULL OR length(a) = 10), b blob CHECK (length(b) = 256 / 8), c text CHECK"
         " (c <> '')",
         SOLVED_BY_DOMAINS, "a IS NULL; a IS NOT NULL; b IS NOT NULL"},
        {"a text CHECK (length(trim(a)) > 40), b text CHECK (b = lower(trim(b))), c text CHECK "
         "(trim(c) <> '')",
         SOLVED_BY_DOMAINS, "a > ''; b > ''"},
        {"a text CHECK (a LIKE 'ab_%z'), b text CHECK (b GLOB '[A-Z][0-9][0-9]'), c text CHECK (c NOT "
         "GLOB '*[^a-z]*')",
         SOLVED_BY_DOMAINS, "a > ''; b > ''; c > ''"},
        {"a text CHECK (length(a) IN (32, 64)), b text CHECK (substr(b, 1, 3) = 'ord')", SOLVED_BY_DOMAINS,
         "length(a) = 32; length(a) = 64; b > ''"},
        {"a int CHECK (length(a) = 10), b int CHECK (length(b) >= 1), c blob CHECK (length(c) <> 16)",
         SOLVED_BY_DOMAINS, "a > 0; b > 0; length(c) < 16; length(c) > 16"},
        {"a int CHECK (a % 15 = 0), b int CHECK (b % 2 <> 0), c int CHECK (c % 4 = 1 AND c % 6 = 3), d"
         " int CHECK (abs(d) < 3)",
         SOLVED_BY_DOMAINS, "a > 0; b > 0; c > 0; d > 0"},
        {"a real CHECK (a = 0 OR a >= 1.5), b real CHECK (b > 0 AND b < 0.00000001), c real CHECK (c >"
         " 1e15)",
         SOLVED_BY_DOMAINS, "a = 0; a > 1; b > 0; c > 0"},
        {"a CHECK (typeof(a) = 'integer'), b int CHECK (typeof(b) IN ('integer', 'null')), c CHECK (c "
         "> 5), d CHECK (typeof(d) = 'blob')",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b IS NULL; c > 5"},
        {"a text CHECK (date(a) IS a), b date CHECK (b IS date(b)), c text CHECK (datetime(c) IS NOT "
         "NULL), d text CHECK (d = strftime('%Y-%m', d || '-01')  OR d IS NULL OR d = 'never')",
         SOLVED_BY_PROGRAM, "a > ''; b IS NOT NULL"},
        {"a datetime CHECK (a BETWEEN '2020-12-30' AND '2020-12-31'), b date CHECK (b > '2100-01-01')",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b IS NOT NULL"},
        {"a text CHECK (json_valid(a) AND json_type(a) = 'array' AND json_array_length(a) BETWEEN 1 "
         "AND 2)",
         SOLVED_BY_DOMAINS, "a > ''"},
        {"a text NOT NULL CHECK (json_extract(a, '$.size.width') > 1000 AND a ->> '$.kind' IN ('x', "
         "'y'))",
         SOLVED_BY_PROGRAM, "a ->> '$.kind' = 'y'"},
        {"a int CHECK (coalesce(a, 0) > 0), b int CHECK (b * 2 + 1 < -100), c int CHECK (c IS NULL)",
         SOLVED_BY_DOMAINS, "b < 0"},
        {"a text CHECK (instr(a, '@') > 1), b text COLLATE NOCASE CHECK (b NOT IN ('a', 'b'))",
         SOLVED_BY_PROGRAM, "a > ''"},
    };
    assert_solves(SQL_SQLITE, cases, G_N_ELEMENTS(cases));
}

static void branches_on_alternatives(void **state)
{
    (void)state;
    static const SolvingCase cases[] = {
        {"state text NOT NULL CHECK (state IN ('run', 'held', 'done')), at datetime, why text, CHECK "
         "((state = 'held' AND at IS NOT NULL AND why IS NOT NULL) OR (state <> 'held' AND at IS NULL "
         "AND why IS NULL))",
         SOLVED_BY_DOMAINS, "state = 'run'; state = 'held'; state = 'done'"},
        {"kind text NOT NULL, price int NOT NULL, n int NOT NULL, CHECK (kind <> 'gift' OR price = 0), "
         "CHECK (n <> 777 OR price > 0)",
         SOLVED_BY_DOMAINS, "kind = 'gift'; kind <> 'gift'; n = 777"},
        {"a int, b text, CHECK ((a IS NULL) = (b IS NULL))", SOLVED_BY_DOMAINS, "a IS NULL; a IS NOT NULL"},
        {"a int, b int, c int, CHECK ((a IS NOT NULL) + (b IS NOT NULL) + (c IS NOT NULL) = 1)",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b IS NOT NULL; c IS NOT NULL"},
        {"a int, b int, c int, CHECK (CASE WHEN a IS NULL THEN 0 ELSE 1 END + iif(b IS NULL, 0, 1) + "
         "(c > 1000) = 1)",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b IS NOT NULL; c > 1000; a IS NULL AND b IS NULL"},
        {"kind text NOT NULL, n int NOT NULL, CHECK (CASE kind WHEN 'a' THEN n = 1 WHEN 'b' THEN n > "
         "1000000 ELSE n < 0 END)",
         SOLVED_BY_DOMAINS, "kind = 'a'; kind = 'b'; n < 0"},
        {"kind text CHECK (kind IN ('v', 'c', 'e')), n int CHECK (n BETWEEN 1 AND 3), CHECK (kind != "
         "'v' OR n = 1), CHECK (kind != 'c' OR n IN (2, 3))",
         SOLVED_BY_DOMAINS, "kind = 'v' AND n = 1; kind = 'c' AND n = 3; kind = 'e'"},
        {"a int, b int, c text, CHECK (NOT ((a IS NULL OR b IS NULL) AND c IS NULL)), CHECK (NOT (a IS"
         " NOT NULL AND b IS NOT NULL AND c IS NOT NULL))",
         SOLVED_BY_DOMAINS, "c IS NULL; a IS NULL; b IS NULL"},
        {"a int, b int, CHECK (coalesce(a, b) IS NOT NULL)", SOLVED_BY_DOMAINS, "a IS NULL; b IS NULL"},
        {"a int NOT NULL, b text NOT NULL, CHECK ((a, b) = (7, 'y') OR (a, b) = (9, 'z'))", SOLVED_BY_DOMAINS,
         "a = 7; a = 9"},
        {"a int, b int, CHECK (a IS NOT b), CHECK (a IS NULL OR a BETWEEN 1 AND 2), CHECK (b BETWEEN 1"
         " AND 2)",
         SOLVED_BY_PROGRAM, "a IS NULL; b IS NULL; a < b; a > b"},
        {"a text NOT NULL, b int NOT NULL, CHECK (json_extract(a, '$.n') > 5 OR b = 7)", SOLVED_BY_PROGRAM,
         "b = 7; b <> 7"},
    };
    assert_solves(SQL_SQLITE, cases, G_N_ELEMENTS(cases));
}

static void settles_compared_columns(void **state)
{
    (void)state;
    static const SolvingCase cases[] = {
        {"a int NOT NULL, b int NOT NULL, c int NOT NULL, d int NOT NULL, CHECK (a < b AND b < c), "
         "CHECK (c < d), CHECK (a >= 0 AND d <= 3)",
         SOLVED_BY_PROGRAM, "a = 0"},
        {"starts datetime NOT NULL, ends datetime, CHECK (ends > starts OR ends IS NULL)", SOLVED_BY_PROGRAM,
         "ends IS NULL; ends IS NOT NULL"},
        {"starts date NOT NULL, ends date NOT NULL, CHECK (ends > starts AND ends <= date(starts, '+3 "
         "days')), CHECK (julianday(ends) - julianday(starts) >= 2)",
         SOLVED_BY_PROGRAM, NULL},
        {"a text NOT NULL, b text NOT NULL, c text NOT NULL, CHECK (a < b AND b < c)", SOLVED_BY_PROGRAM,
         NULL},
        {"price decimal(8,2) NOT NULL, quantity int NOT NULL CHECK (quantity > 0), total decimal(10,2)"
         " NOT NULL, CHECK (total = price * quantity)",
         SOLVED_BY_PROGRAM, "total > price"},
        {"price real NOT NULL, tax real NOT NULL, total real NOT NULL, CHECK (tax = round(price * "
         "0.0825, 2)), CHECK (abs(total - (price + tax)) < 0.005)",
         SOLVED_BY_PROGRAM, "tax > 0"},
        {"a int NOT NULL CHECK (a >= 0), b int NOT NULL CHECK (b >= 0), c int NOT NULL CHECK (c >= 0),"
         " CHECK (a + b + c = 100)",
         SOLVED_BY_PROGRAM, "a > 0 AND b > 0 AND c > 0"},
        {"email text NOT NULL, folded text NOT NULL CHECK (folded = lower(email)), name varchar(9), "
         "sort_name text CHECK (sort_name = name)",
         SOLVED_BY_PROGRAM, "name = sort_name"},
        {"fixed_stream int NOT NULL, key_id int NOT NULL, CHECK (key_id >> 32 = fixed_stream)",
         SOLVED_BY_PROGRAM, NULL},
        {"fixed_a int NOT NULL, fixed_b int NOT NULL, key_c int NOT NULL, d int NOT NULL, CHECK "
         "(fixed_a < fixed_b), CHECK (key_c = d + 7), CHECK (d <> fixed_a)",
         SOLVED_BY_PROGRAM, NULL},
        {"w int NOT NULL CHECK (w > 0), h int NOT NULL CHECK (h > 0), area int GENERATED ALWAYS AS (w "
         "* h), CHECK (area BETWEEN 50 AND 60)",
         SOLVED_BY_PROGRAM, "w > 1"},
        {"price int NOT NULL CHECK (price > 0), discount int, CHECK (coalesce(discount, 0) <= price)",
         SOLVED_BY_PROGRAM, "discount IS NULL; discount > 0"},
    };
    assert_solves(SQL_SQLITE, cases, G_N_ELEMENTS(cases));
}

static void searches_for_rare_rows(void **state)
{
    (void)state;
    static const SolvingCase cases[] = {
        {"a int NOT NULL, b int NOT NULL, CHECK (a * a > b * b + 9000000000 AND max(a, b) < 100000)",
         SOLVED_BY_PROGRAM, NULL},
        {"name text NOT NULL, path text NOT NULL, CHECK (path LIKE name || '%')", SOLVED_BY_PROGRAM, NULL},
        {"a text NOT NULL, b text NOT NULL, CHECK (length(a) = length(b) + 30)", SOLVED_BY_PROGRAM, NULL},
        {"day date NOT NULL CHECK (strftime('%w', day) = '1'), flags int NOT NULL CHECK (flags & 12 = "
         "12)",
         SOLVED_BY_PROGRAM, NULL},
    };
    assert_solves(SQL_SQLITE, cases, G_N_ELEMENTS(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrows_single_columns),
        cmocka_unit_test(branches_on_alternatives),
        cmocka_unit_test(settles_compared_columns),
        cmocka_unit_test(searches_for_rare_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
