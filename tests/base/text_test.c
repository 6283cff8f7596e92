#include "support/cli.h"

#include "base/error.h"
#include "base/text.h"

static void reads_a_file_as_windows_saves_it(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "a", "\xef\xbb\xbfé\r\n\rb\r\n");
    g_autofree char *text = text_read_file(cli_path(cli, "a"), 1 << 20, NULL);
    assert_string_equal(text, "é\n\rb\n");
    cli_write(cli, "mac", "-- a\rb\r");
    g_autofree char *mac = text_read_file(cli_path(cli, "mac"), 1 << 20, NULL);
    assert_string_equal(mac, "-- a\nb\n");
}

static void names_what_is_wrong_with_a_file(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][2] = {
        {"latin", "latin:2: this is not UTF-8"},
        {"long", "larger than the limit of 1 MiB"},
        {"missing", "No such file"},
        {".", "Is a directory"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "latin", "a\ncaf\xe9");
    g_autofree char *too_long = g_strnfill((1 << 20) + 1, 'a');
    cli_write(cli, "long", too_long);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(text_read_file(cli_path(cli, cases[i][0]), 1 << 20, &error));
        assert_true(error_is(error, ERROR_INPUT));
        assert_contains(error->message, cases[i][1]);
    }
}

static void suggests_only_near_names(G_GNUC_UNUSED void **state)
{
    static const char *const names[] = {"id", "order_items", "orders", "customers", NULL};
    static const char *const cases[][2] = {{"order", "orders"},
                                           {"ORDRES", "orders"},
                                           {"OrderItems", "order_items"},
                                           {"cust", "customers"},
                                           {"di", "id"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(text_nearest(cases[i][0], names), cases[i][1]);
    assert_null(text_nearest("payments", names));
    assert_null(text_nearest("", names));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_a_file_as_windows_saves_it),
        cmocka_unit_test(names_what_is_wrong_with_a_file),
        cmocka_unit_test(suggests_only_near_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
