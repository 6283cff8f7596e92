/* PostgreSQL takes the rows that are made for CHECKs as its catalog prints them. */
#include "support/solving.h"

static void solves_checks(void **state)
{
    (void)state;
    static const SolvingCase cases[] = {
        {"a varchar(9) CHECK (a IN ('x', 'y')), b numeric(5,2) CHECK (b > 0), c char(1) CHECK "
         "(upper(c) IN ('M', 'F')), d text CHECK (d NOT IN ('a', 'b')), e smallint CHECK (e = ANY "
         "('{4,5}'))",
         SOLVED_BY_DOMAINS, "a = 'y'; b > 0; c = 'F'; e = 5"},
        {"a varchar(20) CHECK (a LIKE '$2_$%'), b text CHECK (b ~ '^[A-Z]{2}\\d{7}$'), c text CHECK (c "
         "!~* '\\s'), d varchar(9) CHECK (d = lower(d)), e text CHECK (e SIMILAR TO '(a|b)+')",
         SOLVED_BY_DOMAINS, "a > ''; b > ''; e > ''"},
        {"a real CHECK (a > 0.1 AND a <= 0.3), b float8 CHECK (b BETWEEN -90 AND 90), c bytea CHECK "
         "(length(c) = 32), d interval CHECK (d > '400 days')",
         SOLVED_BY_DOMAINS, "a > 0; d IS NOT NULL"},
        {"born date CHECK (born BETWEEN '1930-01-01' AND now() - interval '18 years'), ends "
         "timestamptz NOT NULL CHECK (ends > now()), made timestamp CHECK (made <= current_timestamp)",
         SOLVED_BY_DOMAINS, "born IS NOT NULL; ends > '2050-01-01'; made IS NOT NULL"},
        {"seen timestamptz NOT NULL CHECK (seen BETWEEN now() - interval '1 day' AND now() + interval "
         "'40 years')",
         SOLVED_BY_DOMAINS, NULL},
        {"a int, b text, c uuid, CHECK (num_nonnulls(a, b, c) = 1)", SOLVED_BY_DOMAINS,
         "a IS NOT NULL; b IS NOT NULL; c IS NOT NULL"},
        {"a int, b int, CHECK ((a IS NULL)::int + (b IS NULL)::int = 1)", SOLVED_BY_DOMAINS,
         "a IS NULL; b IS NULL"},
        {"ended boolean NOT NULL, y int, m int, CHECK ((y IS NOT NULL OR m IS NOT NULL) AND ended = "
         "TRUE OR y IS NULL AND m IS NULL), CHECK (ended IS FALSE OR y > 1900)",
         SOLVED_BY_DOMAINS, "y > 0; m IS NOT NULL; NOT ended"},
        {"a jsonb CHECK (jsonb_typeof(a) = 'object' AND a ? 'id'), b jsonb CHECK (jsonb_typeof(b) = "
         "'array' AND jsonb_array_length(b) > 2)",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b IS NOT NULL"},
        {"a jsonb NOT NULL CHECK (a ->> 'kind' IN ('x', 'y') AND (a -> 'size' ->> 'w')::int > 9000), b"
         " jsonb NOT NULL CHECK (b @> '{\"v\": 2}')",
         SOLVED_BY_PROGRAM, "a ->> 'kind' = 'x'"},
        {"a text[] CHECK (cardinality(a) BETWEEN 1 AND 2 AND a <@ ARRAY['r', 'w']), b int[] CHECK (0 <"
         " ALL (b) AND 7 = ANY (b)), c text[] CHECK (NOT ('none' = ANY (c)) AND array_length(c, 1) <= "
         "2)",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b IS NOT NULL"},
        {"starts timestamptz NOT NULL, ends timestamptz NOT NULL, CHECK (ends > starts AND ends <= "
         "starts + interval '30 days'), a date, b date, CHECK (b - a BETWEEN 1 AND 14), c date, CHECK "
         "(c >= a + interval '1 year')",
         SOLVED_BY_PROGRAM, "b > a; c > a"},
        {"price numeric(8,2) NOT NULL CHECK (price > 0), quantity int NOT NULL CHECK (quantity > 0), "
         "net numeric(12,2) NOT NULL, tax numeric(10,2) NOT NULL, total numeric(12,2) NOT NULL CHECK "
         "(total <= 5000), CHECK (net = price * quantity), CHECK (tax = round(net * 0.19, 2)), CHECK "
         "(total = net + tax)",
         SOLVED_BY_PROGRAM, "quantity > 1"},
        {"price numeric(8,2) NOT NULL, tax numeric(8,2) NOT NULL CHECK (tax = price * 0.0825), cents "
         "numeric(6,2) CHECK (cents % 0.05 = 0)",
         SOLVED_BY_PROGRAM, "tax > 0"},
        {"month date NOT NULL CHECK (month = date_trunc('month', month)), at timestamp NOT NULL CHECK "
         "(extract(minute FROM at) = 7 AND extract(year FROM at) = 1999), day date NOT NULL CHECK (day"
         " = at::date)",
         SOLVED_BY_PROGRAM, NULL},
        {"opens time NOT NULL, closes time NOT NULL, CHECK (closes >= opens + interval '6 hours'), a "
         "uuid, b uuid, CHECK (a < b)",
         SOLVED_BY_PROGRAM, "a < b"},
        {"a text NOT NULL CHECK (length(a) = 3 AND pg_column_size(a) > 0), b int CHECK (b > 5 OR "
         "pg_backend_pid() < 0)",
         SOLVED_BY_ENGINE, "b > 5"},
    };
    assert_solves(SQL_POSTGRES, cases, G_N_ELEMENTS(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
