#include "base/text.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/staging.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { READ_STEP = 1 << 16, LONGEST_NAME = 128 };

/* Returns 0 or an errno, which is EFBIG for more than `limit` bytes. */
static int read_bytes(const char *path, size_t limit, GString *text)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    if (!file)
        return errno;
    struct stat info;
    bool fits = fstat(fileno(file), &info) != 0 || !S_ISREG(info.st_mode) || (size_t)info.st_size <= limit;
    for (size_t count = READ_STEP; fits && count == READ_STEP; fits = text->len <= limit) {
        char *room = buffer_reserve(text, READ_STEP);
        count = fread(room, 1, READ_STEP, file);
        buffer_commit(text, room + count);
    }
    int failure = ferror(file) ? errno : fits ? 0 : EFBIG;
    if (file != stdin)
        fclose(file);
    return failure;
}

size_t text_line_at(const char *text, const char *at)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

static bool check_encoding(const GString *text, const char *name, GError **error)
{
    const char *end;
    if (g_utf8_validate_len(text->str, text->len, &end))
        return true;
    return error_set(error, ERROR_INPUT, "%s:%zu: this is not UTF-8 text; save the file as UTF-8", name,
                     text_line_at(text->str, end));
}

static void drop_mark_and_returns(GString *text)
{
    char *to = text->str;
    if (!strchr(to, '\n'))
        g_strdelimit(to, "\r", '\n');
    for (const char *from = to + (g_str_has_prefix(to, "\xef\xbb\xbf") ? 3 : 0); *from; from++)
        if (from[0] != '\r' || from[1] != '\n')
            *to++ = *from;
    buffer_commit(text, to);
}

char *text_read_file(const char *path, size_t limit, GError **error)
{
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autoptr(GString) text = g_string_new(NULL);
    int failure = read_bytes(path, limit, text);
    if (failure == EFBIG) {
        int unit = limit >= 1 << 30 ? 2 : limit >= 1 << 20;
        error_set(error, ERROR_INPUT, "%s: the file is larger than the limit of %zu %ciB", name,
                  limit >> 10 * (unit + 1), "KMG"[unit]);
        return NULL;
    }
    if (failure) {
        error_set(error, ERROR_INPUT, "%s: cannot be read: %s", name, g_strerror(failure));
        return NULL;
    }
    if (!check_encoding(text, name, error))
        return NULL;
    drop_mark_and_returns(text);
    return g_string_free(g_steal_pointer(&text), FALSE);
}

static bool same_letter(char left, char right)
{
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *left, const char *right)
{
    size_t height = strnlen(left, LONGEST_NAME), width = strnlen(right, LONGEST_NAME);
    size_t rows[3][LONGEST_NAME + 1] = {{0}};
    for (size_t i = 0; i <= height; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= width; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(left[i - 1], right[j - 1]));
            if (i > 1 && j > 1 && same_letter(left[i - 1], right[j - 2]) &&
                same_letter(left[i - 2], right[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[height % 3][width];
}

const char *text_nearest(const char *name, const char *const *candidates)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX, length = strlen(name);
    for (; *candidates; candidates++) {
        size_t distance = edit_distance(name, *candidates), shorter = MIN(length, strlen(*candidates));
        bool plausible = (distance <= (length + 2) / 3 && distance < MAX(length, 1)) ||
                         (shorter >= 3 && g_ascii_strncasecmp(name, *candidates, shorter) == 0);
        if (plausible && distance < least) {
            nearest = *candidates;
            least = distance;
        }
    }
    return nearest;
}

char *text_suggest(const char *name, const char *const *candidates)
{
    const char *nearest = text_nearest(name, candidates);
    return nearest ? g_strdup_printf("; did you mean \"%s\"?", nearest) : g_strdup("");
}

bool text_write_file(const char *path, const char *text, GError **error)
{
    return staging_save(path, text, strlen(text), error);
}

bool text_holds(const char *text, const char *pattern)
{
    g_autofree char *folded = g_utf8_casefold(text, -1), *valid = g_utf8_make_valid(pattern, -1);
    g_autofree char *wanted = g_utf8_casefold(valid, -1), *anywhere = g_strconcat("*", wanted, "*", NULL);
    return g_pattern_match_simple(anywhere, folded);
}

int text_compare_at(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}
