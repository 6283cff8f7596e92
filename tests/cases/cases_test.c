/* Case files: reading, writing, binding, and editing in place. */
#include "support/test.h"

#include "cases/accept.h"

static GPtrArray *parse(const char *text, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    GPtrArray *cases = arena_list(arena);
    cases_parse(text, "c.yaml", cases, arena, &error);
    assert_no_error(error);
    return cases;
}

static void layers_add_up_and_parameters_fill_in(void **state)
{
    g_auto(Arena) arena = {0};
    GPtrArray *cases =
        parse("command: app 'two words'\nparams: {a: 1, b: x}\nenv: {A: $a}\ngiven: DELETE FROM t\n"
              "cases:\n"
              "- name: n\n  args: [$a-$b, $$a, $HOME]\n  expect: {exit: 2, stdout: $b}\n"
              "  given: {t: {id: $a, code: 007, price: 1.50, raw: x'00ff', gap: null, s: '5'}}\n"
              "  each:\n  - {params: {b: y}, expect: {exit: any}}\n  - {name: last, skip: later}\n",
              &arena);
    g_autofree char *text = cases_format(cases);
    assert_contains(text,
                    "  - name: n [1]\n"
                    "    command: [app, two words, \"1-y\", \"$$a\", \"$HOME\"]\n"
                    "    params: {a: 1, b: y}\n"
                    "    env: {A: 1}\n"
                    "    given:\n"
                    "      - DELETE FROM t\n"
                    "      - t: {id: 1, code: \"007\", price: 1.50, raw: x'00ff', gap: null, s: \"5\"}\n"
                    "    expect:\n      exit: any\n      stdout: y\n\n"
                    "  - name: n [last]\n    skip: later\n");
    assert_int_equal(((Case *)cases->pdata[1])->expect.exit, 2);
    const Case *refused = parse("- {sql: a, expect: {error: True}}", &arena)->pdata[0];
    assert_true(refused->expect.refused && !refused->expect.error.contains);
}

static void mistakes_name_their_line(void **state)
{
    static const char *const cases[][2] = {
        {"cases:\n- comand: x", "c.yaml:2: unknown key \"comand\"; did you mean \"command\"?"},
        {"- name:\u00a0a\n  sql: b", "c.yaml:1: a no-break space"},
        {"- name: a", "needs a command or sql"},
        {"- {sql: a, command: b}", "not both"},
        {"- sql: a\n  expect: {exit: 1}", "c.yaml:2: \"exit\" is only for a case with a command"},
        {"- {command: a, expect: {exit: 256}}", "from 0 to 255"},
        {"- {command: a, timeout: soon}", "is not a time"},
        {"- {command: a 'b}", "open quote"},
        {"- {sql: a, each: []}", "a list of rows"},
        {"- {sql: a, expect: {changes: {t: {updated: {where: {a: 1}}}}}}", "needs set"},
        {"- {sql: a, given: {t: {a: [1]}}}", "a single value"},
        {"sql: a", "has no cases"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        g_autoptr(GError) error = NULL;
        assert_false(cases_parse(cases[i][0], "c.yaml", arena_list(&arena), &arena, &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void parameters_become_literals(void **state)
{
    static const struct {
        SqlDialect dialect;
        const char *params, *sql, *bound;
    } cases[] = {
        {SQL_SQLITE, "[-5, \"it's\"]", "SELECT 1-?, '?', ?2, ?1 -- ?",
         "SELECT 1-(-5), '?', 'it''s', (-5) -- ?"},
        {SQL_SQLITE, "{a: null, b: x'00'}", "SELECT :a, @b, $a", "SELECT NULL, x'00', NULL"},
        {SQL_POSTGRES, "[true, 2]", "SELECT $2::int, j ? 'k', $1", "SELECT 2::int, j ? 'k', true"},
        {SQL_POSTGRES, "[1, 2]", "SELECT a=? LIMIT?", "SELECT a=1 LIMIT 2"},
        {SQL_POSTGRES, "{a: 1}", "SELECT v[1:n], :a", "SELECT v[1:n], 1"},
        {SQL_MARIADB, "['\\']", "CALL p(?, @out)", "CALL p('\\\\', @out)"},
        {SQL_SQLITE, "[1]", "SELECT ?, ?", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        const Case *test =
            parse(arena_printf(&arena, "- {sql: a, params: %s}", cases[i].params), &arena)->pdata[0];
        g_autofree char *bound = case_bind(cases[i].dialect, cases[i].sql, test->params, NULL);
        assert_string_equal(bound ? bound : "none", cases[i].bound ? cases[i].bound : "none");
    }
}

static const char *awkward_text(GRand *random, Arena *arena)
{
    static const char *const pieces[] = {"a",    "b c",  " ",  "\n",    "\n", "\r",  "\t",     "#",     " #",
                                         ": ",   ":",    "'",  "\"",    "\\", "-",   "{",      "]",     ",",
                                         "null", "1",    ".5", "x'00'", "$",  "$p",  "é",      "|",     "*",
                                         "&",    "\x1b", "<<", "true",  "?",  "any", "\u2028", "\ufeff"};
    const char *text = "";
    for (int count = g_rand_int_range(random, 0, 6); count > 0; count--)
        text = arena_printf(arena, "%s%s", text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return text;
}

static CaseExpect random_expect(GRand *random, Arena *arena)
{
    CaseExpect expect = {g_rand_int_range(random, 0, 3), .out.equals = awkward_text(random, arena),
                         .changes = arena_list(arena)};
    for (int tables = g_rand_int_range(random, 0, 3); tables > 0; tables--) {
        CaseTableChanges *table = arena_new(arena, CaseTableChanges, 1);
        table->table = tables == 2 ? "u" : g_rand_boolean(random) ? "t" : "w";
        table->kinds[CASE_INSERTED].rows = arena_list(arena);
        for (int rows = g_rand_int_range(random, 1, 4); rows > 0; rows--) {
            CaseChange change = {NULL, arena_list(arena)};
            case_add_field(change.after, "id", sql_int(rows), arena);
            case_add_field(change.after, "v", sql_text(awkward_text(random, arena)), arena);
            g_ptr_array_add(table->kinds[CASE_INSERTED].rows, arena_copy(arena, &change, sizeof change));
        }
        g_ptr_array_add(expect.changes, table);
    }
    return expect;
}

static void any_text_survives_saving(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 1000; i++) {
        g_auto(Arena) arena = {0};
        Case test = {.name = "n",
                     .comment = awkward_text(random, &arena),
                     .command = arena_list(&arena),
                     .params = arena_list(&arena),
                     .input = awkward_text(random, &arena),
                     .expect = random_expect(random, &arena)};
        g_ptr_array_add(test.command, (void *)awkward_text(random, &arena));
        const char *value = awkward_text(random, &arena);
        case_add_field(test.params, "p", sql_text(value), &arena);
        g_autofree char *text = cases_format(&(GPtrArray){(void *[]){&test}, 1});
        const Case *read = parse(text, &arena)->pdata[0];
        assert_string_equal(read->command->pdata[0], test.command->pdata[0]);
        assert_string_equal(read->input, test.input);
        assert_string_equal(read->expect.out.equals, test.expect.out.equals);
        assert_int_equal(case_find_field(read->params, "p")->kind, SQL_TEXT);
        assert_string_equal(case_value_text(case_find_field(read->params, "p"), &arena), value);
    }
}

/* Accepts `seen` for each case of `text`, and counts the refusals. */
static const char *accept_all(const char *text, const CaseExpect *seen, unsigned parts, int *refusals,
                              Arena *arena)
{
    GPtrArray *acceptances = arena_list(arena);
    const GPtrArray *cases = parse(text, arena);
    FOR_EACH(const Case, test, cases)
        g_ptr_array_add(acceptances,
                        arena_copy(arena, &(CaseAcceptance){test, seen, parts}, sizeof(CaseAcceptance)));
    g_autoptr(GError) error = NULL;
    char *edited = cases_accept_text(text, "c.yaml", acceptances, &error);
    assert_no_error(error);
    *refusals = 0;
    FOR_EACH(const CaseAcceptance, acceptance, acceptances)
        *refusals += acceptance->refusal != NULL;
    return arena_own(arena, edited, g_free);
}

static void accepting_changes_only_what_differs(void **state)
{
    static const char *const cases[][2] = {
        {"- command: é   # one\n  expect:\n    exit:  0 # two\n\n    stdout: old  # three\n# four\n",
         "- command: é   # one\n  expect:\n    exit:  3 # two\n\n    stdout: |  # three\n      a\n      b\n# "
         "four\n"},
        {"\ufeff- command: x\r\n\r\n# end", "\ufeff- command: x\r\n  expect:\r\n    exit: 3\r\n    stdout: "
                                            "|\r\n      a\r\n      b\r\n\r\n# end"},
        {"- {command: x }  # c", "- {command: x, expect: {exit: 3, stdout: \"a\\nb\\n\"} }  # c"},
        {"- command: x\n  expect:\n    stdout:\n      # why\n      contains: z\n    exit: 3\n",
         "- command: x\n  expect:\n    # why\n    stdout: |\n      a\n      b\n    exit: 3\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        int refusals;
        assert_string_equal(accept_all(cases[i][0], &(CaseExpect){3, .out.equals = "a\nb\n"},
                                       CASE_EXIT | CASE_STDOUT, &refusals, &arena),
                            cases[i][1]);
    }
}

static void accepting_adds_and_removes_single_rows(void **state)
{
    g_auto(Arena) arena = {0};
    const Case *seen =
        parse("- {sql: x, expect: {rows: [[0], [1], [3]], changes: {t: {deleted: 1}}}}", &arena)->pdata[0];
    int refusals;
    assert_string_equal(
        accept_all("- sql: x\n  expect:\n    rows:\n    - [ 1 ] # one\n\n    - [ 3 ]\n    changes:\n"
                   "      u:\n        deleted: 2 # gone\n      t:   { deleted: 1 }\n",
                   &seen->expect, CASE_ROWS | CASE_CHANGES, &refusals, &arena),
        "- sql: x\n  expect:\n    rows:\n    - [0]\n    - [ 1 ] # one\n\n    - [ 3 ]\n    changes:\n"
        "      # gone\n      t:   { deleted: 1 }\n");
}

static void accepting_spares_cases_that_share_an_anchor(void **state)
{
    g_auto(Arena) arena = {0};
    const char *text = "- {command: a, expect: &e {exit: 1}}\n- {command: b, expect: *e}\n";
    CaseAcceptance first = {parse(text, &arena)->pdata[0], &(CaseExpect){2}, CASE_EXIT};
    g_autofree char *edited = cases_accept_text(text, "c.yaml", &(GPtrArray){(void *[]){&first}, 1}, NULL);
    assert_string_equal(edited, text);
    assert_contains(first.refusal, "anchor");
}

static void accepting_again_and_again_keeps_every_comment(void **state)
{
    static const char start[] =
        "# c1.\nparams: {p: 1}\ncases:\n"
        "- &base\n  name: a # c2.\n  command: x\n  expect: # c3.\n    changes: # c4.\n"
        "      # c5.\n      t:\n        inserted:\n        - id: 1 # c6.\n          v: 'a # b' # c7.\n"
        "          # c8.\n    stdout: > # c9.\n      old # text\n\n    # c10.\n"
        "- {name: b, command: x, # c11.\n   expect: {stdout: {}, # c12.\n            }}\n"
        "- name: c\n  command: x\n  each:\n    - {}\n    - name: r\n      # c13.\n          # c14.\n"
        "    - expect:\n  # c15.\n- <<: {command: x, expect: {exit: 9}}\n  stdin: |\n    text\n";
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 60; round++) {
        g_auto(Arena) arena = {0};
        GString *text = g_string_new(start);
        g_string_replace(text, "\n", round % 2 ? "\r\n" : "\n", 0);
        const char *edited = arena_own(&arena, g_string_free(text, FALSE), g_free);
        for (int again = 0; again < 3; again++) {
            CaseExpect seen = random_expect(random, &arena);
            int refusals;
            edited = accept_all(edited, &seen, CASE_EXIT | CASE_STDOUT | CASE_CHANGES, &refusals, &arena);
            if (refusals)
                fail_msg("refused in:\n%s", edited);
            for (int comment = 1; comment <= 15; comment++)
                assert_contains(edited, arena_printf(&arena, "# c%d.", comment));
            const GPtrArray *cases = parse(edited, &arena);
            FOR_EACH(const Case, test, cases)
                assert_string_equal(test->expect.out.equals, seen.out.equals);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_add_up_and_parameters_fill_in),
        cmocka_unit_test(mistakes_name_their_line),
        cmocka_unit_test(parameters_become_literals),
        cmocka_unit_test(any_text_survives_saving),
        cmocka_unit_test(accepting_changes_only_what_differs),
        cmocka_unit_test(accepting_adds_and_removes_single_rows),
        cmocka_unit_test(accepting_spares_cases_that_share_an_anchor),
        cmocka_unit_test(accepting_again_and_again_keeps_every_comment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
