#include "support/test.h"

#include "base/error.h"
#include "base/pattern.h"
#include "base/random.h"

#include <string.h>

static bool is_good(const char *pcre, const char *text, size_t length, int64_t min, int64_t max)
{
    assert_int_equal(strlen(text), length);
    int64_t characters = g_utf8_strlen(text, -1);
    if (characters < min || (max >= 0 && characters > max))
        fail_msg("%s gave \"%s\", of the wrong length", pcre, text);
    return pattern_matches(pcre, text, length);
}

/* Checks all that the header promises, and returns how many of `count` draws matched. */
static int check_pattern(const Pattern *pattern, const char *pcre, int64_t min, int64_t max, int count)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    uint64_t capacity = pattern_capacity(pattern);
    assert_in_range(capacity, 1, INT64_MAX);
    int good = 0;
    size_t length;
    for (int i = 0; i < count; i++) {
        const char *text = pattern_draw(pattern, random_at(7, i), &scratch, &length);
        if (is_good(pcre, text, length, min, max))
            good++;
        else if (pattern_is_exact(pattern))
            fail_msg("%s drew \"%s\"", pcre, text);
    }
    for (uint64_t i = 0; i < MIN(capacity, (uint64_t)count) && pattern_is_exact(pattern); i++) {
        uint64_t index = i % 2 ? capacity - 1 - i / 2 : i / 2;
        const char *text = pattern_nth(pattern, index, &scratch, &length);
        if (!is_good(pcre, text, length, min, max) || !g_hash_table_add(seen, g_utf8_casefold(text, -1)))
            fail_msg("%s gave the wrong or repeated \"%s\"", pcre, text);
    }
    return good;
}

static Pattern *must_compile(const char *pcre, int64_t min, int64_t max, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    Pattern *pattern = pattern_new(pcre, min, max, arena, &error);
    assert_no_error(error);
    return pattern;
}

static void exact_patterns_have_their_capacity(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *pcre;
        int64_t min, max;
        uint64_t capacity; /* 0: not stated */
    } cases[] = {
        {"^[A-Z]{2}$", 0, -1, 676},
        {"^[A-Za-z]$", 0, -1, 26},
        {"^[a-z0-9_-]$", 0, -1, 38},
        {"^\\d{1,3}$", 0, -1, 1110},
        {"^\\d+$", 2, 3, 1100},
        {"^(?:red|green|RED|blue)\\z", 0, -1, 3},
        {"^([a-c]|[b-z])$", 0, -1, 26},
        {"^a*a*$", 0, 5, 6},
        {"^(ab|cd){8}$", 0, -1, 256},
        {"^([01]\\d|2[0-3]):[0-5]\\d$", 0, -1, 1440},
        {"^$", 0, -1, 1},
        {"^[а-я]{2}$", 0, -1, 1024},
        {"^\\Qa.b*\\E+\\x41\\x{20AC}[]x]$", 0, 7, 2},
        {"(?x) ^ \\d {2}  # two digits\n - $", 0, -1, 100},
        {"^[a-z]+$", 0, -1, INT64_MAX},
        {"^[A-Za-z0-9.~_-]{43,128}$", 0, -1, INT64_MAX},
        {"^[a-z]+-[a-z]+$", 300, 300, INT64_MAX},
        {"@", 0, -1, INT64_MAX},
        {"", 20, 30, INT64_MAX},
        {"^T-?\\d{3}.?\\d{3}.?\\d{3}[-.]?\\d$", 0, 15, 0},
        {"(?i)^[A-Z0-9._%+-]+@[A-Z0-9.-]+\\.[A-Z]{2,}$", 0, 12, 0},
        {"^[^@\\s]+@[^@\\s]+\\.[^@\\s]+$", 0, -1, 0},
        {"^[[:alpha:]][[:alnum:]_]*(?<part>\\.\\p{Han}+)?$", 0, -1, 0},
        {"(^|,)admin($|,)", 12, 20, 0},
        {"^(?=.*[a-z])(?=.*[A-Z])(?=.*\\d)(?=.*[!@#]).{8,}$", 0, -1, 0},
        {"^(?=.{32}$)[a-f]+\\d+", 0, -1, 0},
        {"^(?=(?s:.*?)(?:^[A-Z]{2}-\\d{4}$))(?=(?s:.*?)7)", 0, -1, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        const Pattern *pattern = must_compile(cases[i].pcre, cases[i].min, cases[i].max, &arena);
        if (!pattern_is_exact(pattern) ||
            (cases[i].capacity && cases[i].capacity != pattern_capacity(pattern)))
            fail_msg("%s is inexact, or has the capacity %" G_GUINT64_FORMAT, cases[i].pcre,
                     pattern_capacity(pattern));
        check_pattern(pattern, cases[i].pcre, cases[i].min, cases[i].max, 1500);
    }
}

static void inexact_patterns_mostly_match(G_GNUC_UNUSED void **state)
{
    static const char *const cases[] = {
        "^(?!.*\\d)(?!a)\\w{12}$",
        "^(?!-)[a-z0-9-]{1,63}(?<!-)$",
        "^(\\w{3})-\\1$",
        "\\bword\\b",
        "^\\d++[a-z]$",
        "^(?!000)\\d{3}$",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        const Pattern *pattern = must_compile(cases[i], 0, -1, &arena);
        assert_false(pattern_is_exact(pattern));
        assert_in_range(check_pattern(pattern, cases[i], 0, -1, 200), 190, 200);
    }
}

static void draws_are_readable(G_GNUC_UNUSED void **state)
{
    g_auto(Arena) arena = {0};
    const Pattern *pattern = must_compile("^.+@[^ ]*$", 0, 255, &arena);
    for (uint64_t i = 0; i < 200; i++) {
        size_t length;
        const char *text = i % 2 ? pattern_draw(pattern, random_at(1, i), &arena, &length)
                                 : pattern_nth(pattern, i, &arena, &length);
        assert_true(pattern_matches("^[a-z0-9]{3,10}@[a-z0-9]{3,10}$", text, length));
    }
}

static void only_a_fragment_is_padded(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {{"^https://", "^https://\\w+$"}, {"\\d{8}", "^\\d{8}$"}};
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        size_t length;
        const char *text =
            pattern_draw(must_compile(cases[i][0], 0, -1, &arena), random_at(1, i), &arena, &length);
        assert_true(pattern_matches(cases[i][1], text, length));
    }
}

static void bad_patterns_are_refused(G_GNUC_UNUSED void **state)
{
    static const struct {
        const char *pcre;
        ErrorCode code;
    } cases[] = {
        {"(a", ERROR_INPUT},     {"\xff", ERROR_INPUT},       {"^\\d{11}$", ERROR_UNFILLED},
        {"a^b", ERROR_UNFILLED}, {"^(?=a)b", ERROR_UNFILLED}, {"((a{999}){999}){999}", ERROR_INPUT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Arena) arena = {0};
        g_autoptr(GError) error = NULL;
        assert_null(pattern_new(cases[i].pcre, 0, 10, &arena, &error));
        assert_true(error_is(error, cases[i].code));
    }
    assert_false(pattern_matches("(a", "a", 1));
}

static void append_random_expression(GString *out, uint64_t *random, int depth)
{
    static const char *const atoms[] = {"a",   "A",     "b",    "é",      "-",   ".",        "\\d",
                                        "\\W", "[a-c]", "[^a]", "[A-Cb]", "\\.", "(?i:[^b])"};
    static const char *const groups[] = {"(", "(", "(?:", "(?i:", "(?=", "(?!"};
    static const char *const repeats[] = {"", "", "", "", "?", "*", "+", "{2}", "{1,3}", "+?"};
    uint64_t bits = random_next(random);
    for (uint64_t items = 1 + random_take(&bits, 3); items > 0; items--) {
        if (depth > 0 && random_take(&bits, 3) == 0) {
            g_string_append(out, groups[random_take(&bits, G_N_ELEMENTS(groups))]);
            append_random_expression(out, random, depth - 1);
            g_string_append(out, random_take(&bits, 2) ? "|" : "");
            append_random_expression(out, random, depth - 1);
            g_string_append_c(out, ')');
        } else {
            g_string_append(out, atoms[random_take(&bits, G_N_ELEMENTS(atoms))]);
        }
        g_string_append(out, repeats[random_take(&bits, G_N_ELEMENTS(repeats))]);
    }
}

static void random_patterns_agree_with_pcre(G_GNUC_UNUSED void **state)
{
    enum { ROUNDS = 100 };
    uint64_t random = 1;
    int built = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_auto(Arena) arena = {0};
        g_autoptr(GString) pcre = g_string_new(round % 4 ? "^" : "");
        append_random_expression(pcre, &random, 2);
        g_string_append(pcre, round % 3 ? "$" : "");
        int64_t min = round % 5, max = min + 3 + round % 11;
        const Pattern *pattern = pattern_new(pcre->str, min, max, &arena, NULL);
        built += pattern && check_pattern(pattern, pcre->str, min, max, 200) > 0;
    }
    assert_in_range(built, ROUNDS * 3 / 4, ROUNDS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exact_patterns_have_their_capacity),
        cmocka_unit_test(inexact_patterns_mostly_match),
        cmocka_unit_test(draws_are_readable),
        cmocka_unit_test(only_a_fragment_is_padded),
        cmocka_unit_test(bad_patterns_are_refused),
        cmocka_unit_test(random_patterns_agree_with_pcre),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
