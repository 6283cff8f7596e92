#include "support/test.h"

#include "base/cleanup.h"
#include "base/error.h"
#include "config/settings.h"

static const char *describe(const char *text, Arena *arena)
{
    g_autoptr(GError) error = NULL;
    const DataGroups *groups = data_groups_parse(text, "city", arena, &error);
    if (!groups) {
        assert_true(error_is(error, ERROR_INPUT));
        return arena_strdup(arena, error->message);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < groups->groups->len; i++) {
        const DataGroup *group = groups->groups->pdata[i];
        g_string_append_printf(out, "%s %.3g", group->name, group->share);
        for (guint j = 0; j < group->values->len; j++)
            g_string_append_printf(out, " <%s>", (char *)group->values->pdata[j]);
        g_string_append(out, "; ");
    }
    return arena_printf(arena, "%snull %g", out->str, groups->null_rate);
}

static void reads_groups_or_names_the_fault(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"--choice_name: domestic\n--choice_prob: 90\nBrooklyn\nFlorham-Park\n----\n--choice_name: "
         "foreign\n--choice_prob: 10\nLondon\n",
         "domestic 0.9 <Brooklyn> <Florham-Park>; foreign 0.1 <London>; null -1"},
        {"city:\n--choice_name: low\n-5\n-----choice_name: high\n5000",
         "low 0.5 <-5>; high 0.5 <5000>; null -1"},
        {"--choice_name: status\n--null_prob: 50\n0\n1\n", "status 1 <0> <1>; null 0.5"},
        {"\n  New York \r\n\r\n-\n", "group 1 1 <New York> <->; null -1"},
        {"--Choice_Prob = 50 %\n-- CHOICE_NAME: a\nx\n--choice_name: b\ny\n--\nz\n---\n",
         "a 0.5 <x>; b 0.25 <y>; group 3 0.25 <z>; null -1"},
        {"--choice_prob: 33\na\n---choice_prob: 33\nb\n---choice_prob: 33\nc",
         "group 1 0.333 <a>; group 2 0.333 <b>; group 3 0.333 <c>; null -1"},
        {"", "city: there are no values; list at least one"},
        {"--choice_name: a\n---\nb", "city: the group \"a\" has no values; list at least one"},
        {"a\n--choise_name: b", "city:2: --choise_name is unknown; write --choice_name"},
        {"--null_prob: 150\na", "city:1: --null_prob takes a percentage from 0 to 100, not \"150\""},
        {"--null_prob: nan\na", "city:1: --null_prob takes a percentage from 0 to 100, not \"nan\""},
        {"--null_prob: 5\na\n--null_prob: 6",
         "city:3: --null_prob was already given as 5; keep one of the two"},
        {"--choice_prob: 90\na\n---\n--choice_prob: 20\nb",
         "city: the groups' shares add up to 110%; make that 100%"},
    };
    g_auto(Arena) arena = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(describe(cases[i][0], &arena), cases[i][1]);
}

static void reads_a_folder_in_order(G_GNUC_UNUSED void **state)
{
    g_autoptr(TempFolder) folder = temp_folder_new(NULL);
    g_autoptr(Settings) settings = settings_new();
    assert_false(settings_add_group_folder(settings, temp_folder_path(folder), NULL));
    static const char *const names[] = {"s.city", "color.txt", ".hidden", "color~", "age"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(temp_folder_path(folder), names[i], NULL);
        assert_true(g_file_set_contents(path, "\xef\xbb\xbf--choice_name: a\r\n1\r\n", -1, NULL));
    }
    for (int repeat = 0; repeat < 2; repeat++)
        assert_true(settings_add_group_folder(settings, temp_folder_path(folder), NULL));
    static const char *const expected[] = {"age", "color", "s.city"};
    assert_int_equal(settings->group_files->len, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const GroupFile *file = settings->group_files->pdata[i];
        assert_string_equal(file->name, expected[i]);
        assert_string_equal(((DataGroup *)file->groups->groups->pdata[0])->name, "a");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(reads_groups_or_names_the_fault),
                                       cmocka_unit_test(reads_a_folder_in_order)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
