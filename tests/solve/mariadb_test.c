/* MariaDB takes the rows that are made for CHECKs as its catalog prints them. */
#include "support/solving.h"

static void solves_checks(void **state)
{
    (void)state;
    static const SolvingCase cases[] = {
        {"a json, b varchar(9) CHECK (b IN ('x', 'y')), c int unsigned CHECK (c < 3), d varchar(20) "
         "CHECK (d <> ''), e varchar(20) CHECK (char_length(e) > 15), f varchar(9) CHECK (f REGEXP "
         "'^[a-c]{3}$')",
         SOLVED_BY_DOMAINS, "a IS NOT NULL; b = 'y'; c = 0; e > ''; f > ''"},
        {"a int, b int, CHECK ((a IS NULL) XOR (b IS NULL)), c enum('on', 'off', 'x') NOT NULL CHECK "
         "(c <> 'x'), d bool NOT NULL, CHECK (d = (c = 'on'))",
         SOLVED_BY_DOMAINS, "a IS NULL; b IS NULL; c = 'on'; c = 'off'"},
        {"a longtext NOT NULL CHECK (json_valid(a) AND json_type(a) = 'ARRAY'), b int CHECK (b MOD 5 ="
         " 0), c date CHECK (year(c) = 1990)",
         SOLVED_BY_DOMAINS, "b > 0; c IS NOT NULL"},
        {"starts datetime NOT NULL, ends datetime NOT NULL, CHECK (ends > starts AND ends <= starts + "
         "INTERVAL 2 DAY), a date NOT NULL, b date NOT NULL, CHECK (datediff(b, a) BETWEEN 3 AND 5)",
         SOLVED_BY_PROGRAM, NULL},
        {"price decimal(8,2) NOT NULL, quantity tinyint NOT NULL, total decimal(12,2) NOT NULL, CHECK "
         "(total = price * quantity)",
         SOLVED_BY_PROGRAM, "total > 0"},
    };
    assert_solves(SQL_MARIADB, cases, G_N_ELEMENTS(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solves_checks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
