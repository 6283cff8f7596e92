#include "base/error.h"
#include "base/pattern.h"
#include "base/pattern_parts.h"

#include <string.h>

enum { MOST_KEPT = 1024 };

typedef struct {
    GHashTable *codes;
    pcre2_match_data *match;
} Matcher;

pcre2_code *pattern_compile(const char *pcre, size_t length, uint32_t options, GError **error)
{
    int failure;
    size_t offset;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)pcre, length, options | PCRE2_UTF, &failure, &offset, NULL);
    if (!code && error) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(failure, message, sizeof message);
        error_set(error, ERROR_INPUT, "\"%s\" is not a regular expression: %s, at offset %zu", pcre, message,
                  offset);
    }
    return code;
}

static void matcher_free(void *data)
{
    Matcher *matcher = data;
    g_hash_table_unref(matcher->codes);
    pcre2_match_data_free(matcher->match);
    g_free(matcher);
}

static Matcher *thread_matcher(void)
{
    static GPrivate slot = G_PRIVATE_INIT(matcher_free);
    Matcher *matcher = g_private_get(&slot);
    if (!matcher) {
        matcher = g_new(Matcher, 1);
        matcher->codes =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)pcre2_code_free);
        matcher->match = pcre2_match_data_create(1, NULL);
        g_private_set(&slot, matcher);
    }
    return matcher;
}

static const pcre2_code *compiled(Matcher *matcher, const char *pcre)
{
    pcre2_code *code = g_hash_table_lookup(matcher->codes, pcre);
    if (code)
        return code;
    code = pattern_compile(pcre, strlen(pcre), 0, NULL);
    if (!code)
        return NULL;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    if (g_hash_table_size(matcher->codes) == MOST_KEPT)
        g_hash_table_remove_all(matcher->codes);
    g_hash_table_insert(matcher->codes, g_strdup(pcre), code);
    return code;
}

bool pattern_matches(const char *pcre, const char *text, size_t length)
{
    Matcher *matcher = thread_matcher();
    const pcre2_code *code = compiled(matcher, pcre);
    if (!code)
        return false;
    PCRE2_SPTR subject = (PCRE2_SPTR)(length ? text : "");
    int result = pcre2_match(code, subject, length, 0, 0, matcher->match, NULL);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = pcre2_match(code, subject, length, 0, PCRE2_NO_JIT, matcher->match, NULL);
    return result >= 0;
}

bool pattern_check(const char *pcre, GError **error)
{
    pcre2_code *code = pattern_compile(pcre, strlen(pcre), 0, error);
    bool valid = code != NULL;
    pcre2_code_free(code);
    return valid;
}
