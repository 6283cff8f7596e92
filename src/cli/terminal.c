#include "cli/terminal.h"

#include <inttypes.h>
#include <unistd.h>

static bool shows_styles(FILE *out)
{
    const char *no_color = g_getenv("NO_COLOR");
    return (!no_color || !*no_color) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 && isatty(fileno(out));
}

void terminal_print(FILE *out, Style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_HEADING] = "1", [STYLE_FAINT] = "2", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (style != STYLE_PLAIN && shows_styles(out))
        fprintf(out, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, out);
}

int terminal_width(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    int width = 0;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(character) ? 0 : 1 + g_unichar_iswide(character);
    }
    return width;
}

const char *terminal_number(uint64_t number, Arena *arena)
{
    if (number < 1000)
        return arena_printf(arena, "%" PRIu64, number);
    return arena_printf(arena, "%s,%03" PRIu64, terminal_number(number / 1000, arena), number % 1000);
}

void terminal_append_word(GString *line, const char *word)
{
    static const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY;
    if (g_regex_match_simple("[\\x00-\\x1f\\x7f]", word, flags, 0) || !g_utf8_validate(word, -1, NULL)) {
        g_autofree char *escaped = g_strescape(word, "\"");
        g_autoptr(GString) text = g_string_new(escaped);
        g_string_replace(text, "'", "\\'", 0);
        g_string_append_printf(line, "$'%s'", text->str);
        return;
    }
    /* zsh takes =NAME for the path of a program. */
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append(line, g_regex_match_simple("^(?!=)[\\w./:=@%+,-]+$", word, flags, 0) ? word : quoted);
}

bool terminal_ask(const char *question)
{
    if (!isatty(STDIN_FILENO))
        return false;
    terminal_print(stderr, STYLE_HEADING, "%s [y/N] ", question);
    char answer[16];
    if (!fgets(answer, sizeof answer, stdin))
        return false;
    g_strstrip(answer);
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0;
}
