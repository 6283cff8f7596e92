#include "db/names.h"

/* Endings, singular and plural. The first that fits a plural gives its singular. */
static const char *const endings[][2] = {
    {"person", "people"}, {"child", "children"},  {"woman", "women"},
    {"movie", "movies"},  {"cookie", "cookies"},  {"series", "series"},
    {"news", "news"},     {"status", "statuses"}, {"alias", "aliases"},
    {"ysis", "yses"},     {"index", "indices"},   {"medium", "media"},
    {"quiz", "quizzes"},  {"elf", "elves"},       {"leaf", "leaves"},
    {"cache", "caches"},  {"ss", "sses"},         {"sh", "shes"},
    {"ch", "ches"},       {"x", "xes"},           {"y", "ies"},
    {"ss", "ss"},         {"us", "us"},           {"", "s"},
    {"", "es"},
};

static bool is_letter(char c)
{
    return g_ascii_isalnum(c) || c & 0x80;
}

static bool starts_word(const char *at)
{
    return g_ascii_isupper(*at) && (!g_ascii_isupper(at[-1]) || g_ascii_islower(at[1]));
}

Words words_of_name(const char *name, Arena *arena)
{
    Words words = {arena_new(arena, const char *, strlen(name) + 1), 0};
    for (const char *at = name; *at;) {
        const char *start = at++;
        if (!is_letter(*start))
            continue;
        while (is_letter(*at) && !starts_word(at))
            at++;
        words.at[words.count++] = arena_own(arena, g_ascii_strdown(start, at - start), g_free);
    }
    return words;
}

Words words_slice(Words words, size_t from, size_t to)
{
    return (Words){words.at + from, to - from};
}

const char *words_join(Words words, Arena *arena)
{
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < words.count; i++)
        g_string_append(text, words.at[i]);
    return arena_strdup(arena, text->str);
}

const char *name_squeeze(const char *name, Arena *arena)
{
    return words_join(words_of_name(name, arena), arena);
}

const char *words_last(Words words)
{
    return words.count ? words.at[words.count - 1] : "";
}

bool word_is_in(const char *word, const char *list)
{
    size_t length = word ? strlen(word) : 0;
    for (const char *at = length ? strstr(list, word) : NULL; at; at = strstr(at + 1, word))
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* NULL if the word does not end in `from`. */
static char *change_ending(const char *word, const char *from, const char *to)
{
    if (!g_str_has_suffix(word, from))
        return NULL;
    return g_strdup_printf("%.*s%s", (int)(strlen(word) - strlen(from)), word, to);
}

void db_names_add(GHashTable *names, const char *name, const DbTable *table, Arena *arena)
{
    GPtrArray *tables = g_hash_table_lookup(names, name);
    if (!tables)
        g_hash_table_insert(names, (char *)name, tables = arena_list(arena));
    g_ptr_array_add(tables, (void *)table);
}

const DbTable *db_names_find(GHashTable *names, const char *noun, const DbTable *near)
{
    const GPtrArray *tables = g_hash_table_lookup(names, noun);
    for (size_t i = 0; !tables && *noun && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *plural = change_ending(noun, endings[i][0], endings[i][1]);
        tables = plural ? g_hash_table_lookup(names, plural) : NULL;
    }
    if (!tables || tables->len == 1)
        return tables ? tables->pdata[0] : NULL;
    const DbTable *found = NULL;
    for (guint i = 0; i < tables->len; i++) {
        const DbTable *table = tables->pdata[i];
        if (g_strcmp0(table->schema, near->schema) != 0)
            continue;
        if (found)
            return NULL;
        found = table;
    }
    return found;
}

const char *db_class_name(const DbTable *table, Arena *arena)
{
    g_autofree char *singular = NULL;
    for (size_t i = 0; !singular && i < G_N_ELEMENTS(endings); i++)
        singular = change_ending(table->name, endings[i][1], endings[i][0]);
    Words words = words_of_name(singular ? singular : table->name, arena);
    for (size_t i = 0; i < words.count; i++)
        words.at[i] = arena_printf(arena, "%c%s", g_ascii_toupper(*words.at[i]), words.at[i] + 1);
    return words_join(words, arena);
}
