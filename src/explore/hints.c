/* Inputs to try where no condition leads: options, and texts of another form for a parser. */
#include "explore/search.h"

enum { LONG_TEXT = 1100 };

static void replace(Search *search, const Run *run, Rank rank, const Term *term, const char *text)
{
    Edit edit = {.text = text};
    g_autoptr(GPtrArray) edits = g_ptr_array_new();
    g_ptr_array_add(edits, &edit);
    if (term_stretch(term, &edit.stretch))
        search_add_input(search, rank, input_edit(run->input, edits, search->arena));
}

static void add_option(Search *search, const Run *run, const Term *option, bool has_gained)
{
    bool is_first = search_is_new(search, random_at(option->site->number, g_str_hash(option->text)));
    if ((!is_first && !has_gained) ||
        g_ptr_array_find_with_equal_func(run->input->texts[TRACE_ARGUMENT], option->text, g_str_equal, NULL))
        return;
    Input *input = input_edit(run->input, NULL, search->arena);
    GPtrArray *arguments = input->texts[TRACE_ARGUMENT];
    int position = (int)MIN(MAX(option->x, search->settings->fixed_arguments), arguments->len);
    bool is_long = g_str_has_prefix(option->text, "--");
    if (option->y && !is_long)
        g_ptr_array_insert(arguments, position, (void *)"1");
    g_ptr_array_insert(arguments, position,
                       arena_printf(search->arena, "%s%s", option->text, option->y && is_long ? "=1" : ""));
    search_add_input(search, is_first ? RANK_EDGE : RANK_PATH, input);
}

/* A text that the format of scanf accepts. */
static const char *sample_of(const char *format, Arena *arena)
{
    g_autoptr(GRegex) conversion =
        g_regex_new("%\\*?\\d*[hljzt]*(\\[\\^?.[^]]*]|[a-mo-zA-Z])", G_REGEX_RAW, 0, NULL);
    g_autofree char *sample = g_regex_replace_literal(conversion, format, -1, 0, "1", 0, NULL);
    g_autoptr(GString) text = g_string_new(sample);
    g_string_replace(text, "%n", "", 0);
    g_string_replace(text, "%%", "%", 0);
    return g_strstrip(g_strdelimit(arena_strdup(arena, text->str), "\n", ' '));
}

static bool is_number(const char *text)
{
    char *end;
    g_ascii_strtod(text, &end);
    return *text && !*end;
}

static void vary_pieces(Search *search, const Run *run, const Term *query)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    term_pieces(query->a, pieces);
    for (const Term *binding = query->b; binding; binding = binding->b)
        if (binding->a && binding->a->width == TRACE_TEXT)
            term_pieces(binding->a, pieces);
    FOR_EACH(const Term, piece, pieces)
        replace(search, run, query->query->was_refused ? RANK_EDGE : RANK_GUESS, piece,
                query->query->was_refused ? "1" : "it's");
}

static void vary(Search *search, const Run *run, const Term *hint)
{
    const Term *text = hint->a->op == TRACE_CHARACTER ? hint->a->a : hint->a;
    while (text->op == TRACE_JOIN)
        text = text->a->inputs ? text->a : text->b;
    bool form = hint->op == TRACE_QUERY ? hint->query->was_refused
                                        : hint->op == TRACE_NUMBER && is_number(text->text);
    if (!search_is_new(search, random_at(random_at(random_at(hint->op, hint->site ? hint->site->number : 0),
                                                   text->inputs),
                                         form)))
        return;
    if (hint->op == TRACE_QUERY) {
        vary_pieces(search, run, hint);
    } else if (hint->op == TRACE_PATTERN) {
        replace(search, run, RANK_EDGE, text, sample_of(hint->text, search->arena));
        replace(search, run, RANK_GUESS, text, "?");
    } else if (hint->op == TRACE_NUMBER && !form) {
        replace(search, run, RANK_EDGE, text, "1");
    } else if (text->width == TRACE_TEXT) {
        const char *const others[] = {"x", hint->op == TRACE_NUMBER ? "1x" : "1",
                                      hint->op == TRACE_NUMBER ? "99999999999999999999"
                                                               : SETTINGS_DEFAULT_NOW};
        for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
            replace(search, run, RANK_GUESS, text, others[i]);
    }
}

static void set_text(Search *search, const Run *run, TraceSource source, guint index, const char *text)
{
    Input *input = input_edit(run->input, NULL, search->arena);
    input->texts[source]->pdata[index] = (void *)text;
    search_add_input(search, RANK_GUESS, input);
}

void search_take_hints(Search *search, const Run *run, bool has_gained)
{
    FOR_EACH(const Term, hint, run->trace->hints) {
        if (hint->op == TRACE_OPTION)
            add_option(search, run, hint, has_gained);
        else
            vary(search, run, hint);
    }
    /* A line may lack a word, and an argument may be too long for its buffer. */
    const GPtrArray *lines = run->input->texts[TRACE_LINE];
    if (has_gained && lines->len)
        set_text(search, run, TRACE_LINE, lines->len - 1,
                 arena_printf(search->arena, "%s 1", (const char *)lines->pdata[lines->len - 1]));
    for (guint i = 0; has_gained && i < run->input->texts[TRACE_ARGUMENT]->len; i++)
        if (search_is_new(search, random_at(LONG_TEXT, i)))
            set_text(search, run, TRACE_ARGUMENT, i,
                     arena_own(search->arena, g_strnfill(LONG_TEXT, 'x'), g_free));
}
