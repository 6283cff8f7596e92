/* What a case expects, "||", and what a program or a service gave. */
#include "fuzz.h"

#include "check/match.h"
#include "check/output.h"
#include "check/state.h"
#include "xml/outline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *expected = fuzz_text(data, size);
    const char *actual = fuzz_split(expected);
    g_auto(Arena) arena = {0};
    g_autoptr(GString) why = g_string_new(NULL);
    g_assert(check_text("stdout", &(CaseText){.equals = actual}, actual, why));
    check_text("stdout", &(CaseText){.equals = expected}, actual, why);
    if (check_text_is_sound(&(CaseText){.json = expected}, NULL)) {
        g_assert(check_text("stdout", &(CaseText){.json = expected}, expected, why));
        check_text("stdout", &(CaseText){.json = expected}, actual, why);
    }

    SqlValue wanted = sql_text(expected), cell;
    for (SqlTypeKind kind = 0; kind <= SQL_TYPE_JSON; kind++) {
        SqlType type = {.kind = kind, .name = "", .precision = 6};
        if (sql_value_parse(&type, actual, strlen(actual), &arena, &cell)) {
            cell_matches(&wanted, &cell, &type);
            cell_record(arena_list(&arena), "cell", &cell, false, 0, &arena);
        }
    }
    condition_needs_before(SQL_SQLITE, expected);
    g_free(condition_as_query(SQL_SQLITE, expected, &(bool){false}, NULL));

    XmlPatch request = xml_patch_new(actual, expected, &arena);
    const char *first = outline_of_reply(&(XmlExchange){request, .body = expected, .log = ""}, &arena);
    const char *second = outline_of_reply(&(XmlExchange){request, .body = actual, .log = ""}, &arena);
    outline_fits(outline_merge(first, second, &arena), second);
    outline_complains(expected, actual);
    outline_telling_word(expected, actual, &arena);
    return 0;
}
