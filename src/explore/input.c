#include "explore/input.h"

#include <string.h>

enum { MOST_TEXTS = 256 };

/* It passes for a number and for a name. */
static const char NEW_TEXT[] = "1";

void edits_add(GPtrArray *edits, Edit edit, Arena *arena)
{
    g_ptr_array_add(edits, arena_copy(arena, &edit, sizeof edit));
}

static bool overlap(Stretch a, Stretch b)
{
    return a.input->hash == b.input->hash &&
           (a.start == b.start || (a.start < b.start + b.length && b.start < a.start + a.length));
}

static int later_first(const void *a, const void *b)
{
    size_t first = (*(const Edit *const *)a)->stretch.start,
           second = (*(const Edit *const *)b)->stretch.start;
    return (first < second) - (first > second);
}

static void set_text(Input *input, const Term *of, const char *text)
{
    GPtrArray *texts = input->texts[of->x];
    if (of->x == TRACE_PARAMETER && of->y >= texts->len && of->y < MOST_TEXTS)
        g_ptr_array_set_size(texts, (int)of->y + 1);
    if (of->y < texts->len)
        texts->pdata[of->y] = (void *)text;
}

static void splice(Input *input, const Edit *edit, Arena *arena)
{
    Stretch stretch = edit->stretch;
    const GPtrArray *texts = input->texts[stretch.input->x];
    const char *old = stretch.input->y < texts->len ? texts->pdata[stretch.input->y] : NULL;
    old = old ? old : stretch.input->text;
    size_t end = MIN(stretch.start + stretch.length, strlen(old));
    set_text(input, stretch.input,
             arena_printf(arena, "%.*s%s%s", (int)stretch.start, old, edit->text, old + end));
}

static void set_count(Input *input, const Edit *edit)
{
    GPtrArray *texts = input->texts[edit->count_of->x];
    if (edit->count_of->x == TRACE_VARIABLE) {
        set_text(input, edit->count_of, edit->count > 0 ? NEW_TEXT : NULL);
        return;
    }
    guint count = (guint)CLAMP(edit->count, 0, MAX(MOST_TEXTS, texts->len));
    while (texts->len < count)
        g_ptr_array_add(texts, (void *)NEW_TEXT);
    g_ptr_array_set_size(texts, (int)count);
}

Input *input_edit(const Input *input, const GPtrArray *edits, Arena *arena)
{
    Input *copy = arena_new(arena, Input, 1);
    copy->given = arena_strdup(arena, input->given);
    for (size_t i = 0; i < TRACE_SOURCES; i++) {
        copy->texts[i] = arena_list(arena);
        FOR_EACH(const char, text, input->texts[i])
            g_ptr_array_add(copy->texts[i], arena_strdup(arena, text));
    }
    if (!edits)
        return copy;
    g_autoptr(GPtrArray) splices = g_ptr_array_new();
    FOR_EACH(const Edit, edit, edits) {
        bool counts = !edit->count_of;
        FOR_EACH(const Edit, earlier, splices)
            counts = counts && !overlap(edit->stretch, earlier->stretch);
        if (counts)
            g_ptr_array_add(splices, (void *)edit);
    }
    g_ptr_array_sort(splices, later_first);
    FOR_EACH(const Edit, edit, splices)
        splice(copy, edit, arena);
    FOR_EACH(const Edit, edit, edits)
        if (edit->count_of)
            set_count(copy, edit);
    return copy;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? random_stream(hash, text) : random_at(hash, 0);
}

uint64_t input_hash(const Input *input)
{
    uint64_t hash = hash_text(0, input->given);
    for (size_t i = 0; i < TRACE_SOURCES; i++) {
        hash = random_at(hash, input->texts[i]->len);
        FOR_EACH(const char, text, input->texts[i])
            hash = hash_text(hash, text);
    }
    return hash;
}

const char *number_text(const Term *number, int64_t value, Arena *arena)
{
    unsigned base = number->op == TRACE_NUMBER ? number->x : 10;
    return base == 16  ? arena_printf(arena, "%" G_GINT64_MODIFIER "x", value)
           : base == 8 ? arena_printf(arena, "%" G_GINT64_MODIFIER "o", value)
                       : arena_printf(arena, "%" G_GINT64_FORMAT, value);
}
