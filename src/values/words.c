#include "values/words.h"

#include "values/parts.h"

Word word_of(const char *text, size_t length, WordStyle style)
{
    Word word = {.length = (uint8_t)length};
    g_assert(length < sizeof word.text);
    for (size_t i = 0; i < length; i++) {
        word.text[i] = text[i];
        if (style == WORD_LOWER)
            word.text[i] = g_ascii_tolower(text[i]);
        else if (style == WORD_UPPER || (style == WORD_CAPITAL && i == 0))
            word.text[i] = g_ascii_toupper(text[i]);
    }
    return word;
}

static WordList list_of(const Word *words, uint32_t count, WordTopic topic)
{
    WordList list = {words, count, UINT8_MAX, 0, true, topic};
    for (uint32_t i = 0; i < count; i++) {
        list.shortest = MIN(list.shortest, words[i].length);
        list.longest = MAX(list.longest, words[i].length);
        list.plain &= text_is_plain(words[i].text, words[i].length);
    }
    return list;
}

static const char *find_or_end(const char *text, const char *end, char wanted)
{
    const char *found = memchr(text, wanted, (size_t)(end - text));
    return found ? found : end;
}

static uint32_t count_entries(const char *text, size_t length)
{
    uint32_t count = 1;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '|';
    return count;
}

static WordList split_into(Word *words, const WordSource *source, size_t length, WordStyle style)
{
    const char *text = source->entries, *end = text + length;
    uint32_t count = count_entries(text, length);
    for (uint32_t i = 0; i < count; i++) {
        const char *entry_end = find_or_end(text, end, '|');
        const char *field_end = find_or_end(text, entry_end, ';');
        for (int field = 0; field < source->field && field_end < entry_end; field++) {
            text = field_end + 1;
            field_end = find_or_end(text, entry_end, ';');
        }
        words[i] = word_of(text, (size_t)(field_end - text), style);
        text = entry_end + 1;
    }
    return list_of(words, count, source->topic);
}

WordList words_split(const char *text, size_t length, WordStyle style, Arena *arena)
{
    Word *words = arena_new(arena, Word, count_entries(text, length));
    return split_into(words, &(WordSource){.entries = text}, length, style);
}

const WordList *words_named(const char *name, size_t length, WordStyle style)
{
    static WordList lists[WORD_SOURCES][WORD_STYLES];
    static gsize built[WORD_SOURCES][WORD_STYLES];
    for (size_t i = 0; i < WORD_SOURCES; i++) {
        const WordSource *source = &word_sources[i];
        if (strncmp(source->name, name, length) != 0 || source->name[length])
            continue;
        if (g_once_init_enter(&built[i][style])) {
            size_t size = strlen(source->entries);
            lists[i][style] =
                split_into(g_new(Word, count_entries(source->entries, size)), source, size, style);
            g_once_init_leave(&built[i][style], 1);
        }
        return &lists[i][style];
    }
    return NULL;
}

static bool holds(const Word *words, uint32_t count, const Word *word)
{
    for (uint32_t i = 0; i < count; i++)
        if (memcmp(&words[i], word, sizeof *word) == 0)
            return true;
    return false;
}

WordList words_narrow(const WordList *list, int shortest, int longest, bool distinct, Arena *arena)
{
    if (!distinct && list->shortest >= shortest && list->longest <= longest)
        return *list;
    Word *words = arena_new(arena, Word, list->count);
    uint32_t count = 0, spare = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const Word *word = &list->words[i];
        while (!distinct && (word->length < shortest || word->length > longest))
            word = &list->words[spare++ % list->count];
        if (!distinct || (word->length >= shortest && word->length <= longest && !holds(words, count, word)))
            words[count++] = *word;
    }
    return list_of(words, count, list->topic);
}
