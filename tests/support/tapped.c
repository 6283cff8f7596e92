#include "support/tapped.h"

#include "store/statements.h"
#include "support/cli.h"

Tapped *tapped_new(char *url)
{
    g_autoptr(GError) error = NULL;
    Tapped *tapped = g_new0(Tapped, 1);
    tapped->url = url;
    tapped->original = db_url_parse(url, NULL);
    tapped->pristine = db_pristine_of_url(tapped->original, NULL, &error);
    assert_no_error(error);
    tapped->copy = db_copy_new(tapped->pristine, &error);
    assert_no_error(error);
    return tapped;
}

void tapped_free(Tapped *tapped)
{
    tap_free(tapped->tap);
    tap_log_free(tapped->log);
    db_copy_free(tapped->copy);
    db_pristine_free(tapped->pristine);
    db_url_free(tapped->original);
    g_free(tapped->url);
    g_free(tapped);
}

const DbUrl *tapped_begin(Tapped *tapped, TapMode mode)
{
    g_autoptr(GError) error = NULL;
    tap_free(tapped->tap);
    tap_log_free(tapped->log);
    assert_true(db_copy_reset(tapped->copy, NULL));
    tapped->log = tap_log_new(&(TapLogSpec){.mode = mode});
    tapped->tap =
        tap_new(&(TapSpec){tapped->log, db_pristine_dialect(tapped->pristine), tapped->original}, &error);
    assert_no_error(error);
    tap_begin(tapped->tap, &(TapRun){db_copy_address(tapped->copy)}, &error);
    assert_no_error(error);
    return tap_address(tapped->tap);
}

int tapped_covered(Tapped *tapped, const char *part)
{
    assert_null(tap_end(tapped->tap)->bypass);
    g_auto(Arena) arena = {0};
    g_autoptr(Store) store = store_create(arena_printf(&arena, "%s/run.db", tap_folder(tapped->tap)), NULL);
    tap_log_save(tapped->log, store);
    const bool *covered = store_covered(store, &arena);
    const GPtrArray *statements = store_statements(store, &arena);
    int count = 0;
    FOR_EACH(const StoreStatement, statement, statements)
        FOR_EACH(const StoreRule, rule, statement->rules)
            count += strstr(statement->normal, part) && covered[rule->requirement];
    return count;
}

void tapped_mutate(Tapped *tapped, const char *after)
{
    g_autoptr(GPtrArray) mutants = tap_log_mutants(tapped->log);
    FOR_EACH(const TapMutant, found, mutants) {
        if (strstr(found->mutant.after, after)) {
            tap_set_mutant(tapped->tap, found->mutant.id);
            return;
        }
    }
    fail_msg("no mutant has %s", after);
}

char *assert_same_through_tap(Tapped *tapped, TappedClient client)
{
    g_autoptr(GString) direct = g_string_new(NULL);
    GString *proxied = g_string_new(NULL);
    assert_true(db_copy_reset(tapped->copy, NULL));
    client(db_copy_address(tapped->copy), direct);
    client(tapped_begin(tapped, TAP_RULES), proxied);
    assert_string_equal(proxied->str, direct->str);
    return g_string_free(proxied, FALSE);
}

void assert_suite(const Tapped *tapped, const char *script, const char *expected, bool is_bypass)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "suite.sh", script);
    const ProcessResult *result = cli_run(cli, 0, "test --db '%s' -- sh -e suite.sh", tapped->url);
    assert_contains(result->err->str, expected);
    assert_int_equal(strstr(result->err->str, "past the tap") != NULL, is_bypass);
}
