#include "instrument/command_line.h"

#include <string.h>

enum { MAX_RESPONSE_DEPTH = 16 };

static const char *const take_value[] = {"-o",
                                         "-x",
                                         "-A",
                                         "-B",
                                         "-D",
                                         "-I",
                                         "-L",
                                         "-T",
                                         "-U",
                                         "-e",
                                         "-l",
                                         "-u",
                                         "-z",
                                         "-MF",
                                         "-MJ",
                                         "-MQ",
                                         "-MT",
                                         "-Xassembler",
                                         "-Xclang",
                                         "-Xlinker",
                                         "-Xpreprocessor",
                                         "-idirafter",
                                         "-imacros",
                                         "-include",
                                         "-include-pch",
                                         "-iprefix",
                                         "-iquote",
                                         "-isysroot",
                                         "-isystem",
                                         "-iwithprefix",
                                         "-iwithprefixbefore",
                                         "-mllvm",
                                         "-rpath",
                                         "-target",
                                         "--param",
                                         "--sysroot",
                                         NULL};
static const char *const make_no_code[] = {"-E",   "-M",         "-MM",       "-fsyntax-only",
                                           "-###", "-emit-llvm", "--analyze", NULL};

static void expand(char *const *arguments, int depth, GPtrArray *texts, Arena *arena)
{
    for (; *arguments; arguments++) {
        g_autofree char *content = NULL;
        g_auto(GStrv) inner = NULL;
        if (**arguments == '@' && depth < MAX_RESPONSE_DEPTH &&
            g_file_get_contents(*arguments + 1, &content, NULL, NULL) &&
            g_shell_parse_argv(g_strdelimit(content, "\r", ' '), NULL, &inner, NULL))
            expand(inner, depth + 1, texts, arena);
        else
            g_ptr_array_add(texts, arena_strdup(arena, *arguments));
    }
}

static WordKind file_kind(const char *path, const char *language)
{
    bool is_c = g_str_equal(language, "none")
                    ? g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".i")
                    : g_str_equal(language, "c") || g_str_equal(language, "cpp-output");
    return is_c ? WORD_SOURCE : WORD_INPUT;
}

static WordKind read_option(CommandLine *line, const char *option, const char *value, const char **language)
{
    if (g_str_has_prefix(option, "-o")) {
        line->output = value ? value : option + 2;
        return WORD_STAGE;
    }
    if (g_str_has_prefix(option, "-x")) {
        *language = value ? value : option + 2;
        return WORD_STAGE;
    }
    if (g_str_equal(option, "-c") || g_str_equal(option, "-S")) {
        line->links = false;
        return WORD_STAGE;
    }
    if (g_str_equal(option, "-r"))
        line->links = false;
    if (g_strv_contains(make_no_code, option))
        line->makes_code = false;
    if (g_regex_match_simple("^-g(gdb|dwarf.*|line-tables-only)?[0-3]?$", option, 0, 0))
        line->debug_info = !g_str_has_suffix(option, "0");
    line->writes_dependencies |= g_regex_match_simple("^-(Wp,-)?MM?D", option, 0, 0);
    line->names_dependency_file |= g_regex_match_simple("^-MF|^-Wp,-MM?D,", option, 0, 0);
    line->names_dependency_target |= g_str_has_prefix(option, "-MT") || g_str_has_prefix(option, "-MQ");
    return WORD_OPTION;
}

static void add_word(CommandLine *line, Word word, Arena *arena)
{
    g_ptr_array_add(line->words, arena_copy(arena, &word, sizeof word));
}

CommandLine command_line_read(char *const *arguments, Arena *arena)
{
    GPtrArray *texts = arena_list(arena);
    expand(arguments, 0, texts, arena);
    CommandLine line = {.words = arena_list(arena), .makes_code = true, .links = true};
    const char *language = "none";
    bool has_input = false;
    for (guint i = 0; i < texts->len; i++) {
        const char *text = texts->pdata[i];
        if (text[0] != '-' || !text[1]) {
            add_word(&line, (Word){file_kind(text, language), text, language}, arena);
            has_input |= !g_str_has_suffix(text, ".h") && !g_str_has_suffix(language, "-header");
            continue;
        }
        const char *value =
            g_strv_contains(take_value, text) && i + 1 < texts->len ? texts->pdata[++i] : NULL;
        WordKind kind = read_option(&line, text, value, &language);
        add_word(&line, (Word){kind, text, language}, arena);
        if (value)
            add_word(&line, (Word){kind, value, language}, arena);
        has_input |= g_str_has_prefix(text, "-l");
    }
    line.makes_code &= has_input;
    return line;
}
