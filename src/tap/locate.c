#include "tap/locate.h"

#include "base/text.h"

#include <sys/stat.h>

enum {
    MOST_ENTRIES = 20000,
    MOST_BYTES = 16 << 20,
    MOST_FILE_BYTES = 1 << 20,
    MOST_SKIPPED_WORDS = 4, /* in a source, between two of a statement's: quotes' prefixes, %s, variables */
    WORDS_PER_MISS = 12,
    WORDS_PER_HOLE = 2,
    TELLING_WORDS = 10, /* so many tell a statement's template, however much its holes are filled with */
};

typedef struct {
    const char *start;
    size_t length;
} Word;

typedef struct {
    StoreStatement *statement;
    GArray *words;
    size_t score; /* of its place so far */
} Sought;

typedef struct {
    Arena *arena;
    GHashTable *by_opening; /* a GPtrArray of Sought */
} Search;

/* A name or a keyword; of length 0 at the end. \n and its kind are spaces. */
static Word next_word(const char *at)
{
    while (*at && !g_ascii_isalpha(*at) && *at != '_')
        at += (*at == '\\' || *at == '%') && g_ascii_isalpha(at[1]) ? 2 : 1;
    size_t length = 0;
    while (g_ascii_isalnum(at[length]) || at[length] == '_')
        length++;
    return (Word){at, length};
}

static Word word_after(Word word)
{
    return next_word(word.start + word.length);
}

static bool is_same(Word a, Word b)
{
    return a.length == b.length && g_ascii_strncasecmp(a.start, b.start, a.length) == 0;
}

/* Of its first one or two words. */
static void *opening_of(Word first, size_t count)
{
    guint hash = 1;
    const Word words[] = {first, word_after(first)};
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < words[i].length; j++)
            hash = hash * 33 + (guint)g_ascii_tolower(words[i].start[j]);
    return GUINT_TO_POINTER(hash);
}

/* A format's %s, or a variable that is joined or put into a string. */
static bool has_hole(const char *from, const char *to)
{
    while (from < to && !strchr("%{$+", *from))
        from++;
    return from < to;
}

/* 0 if too few words match. One that is missing costs far more than one that was skipped or fills a hole. */
static size_t score_at(const GArray *words, Word source)
{
    size_t missing = 0, filled = 0, skipped = 0;
    const char *matched = source.start;
    for (guint i = 0; i < words->len; i++) {
        Word ahead = source;
        size_t steps = 0;
        for (; steps <= MOST_SKIPPED_WORDS && !is_same(ahead, g_array_index(words, Word, i)); steps++)
            ahead = word_after(ahead);
        if (steps <= MOST_SKIPPED_WORDS) {
            matched = ahead.start;
            source = word_after(ahead);
            skipped += steps;
        } else if (has_hole(matched, source.start)
                       ? ++filled > words->len / WORDS_PER_HOLE && i + 1 - filled - missing < TELLING_WORDS
                       : ++missing > words->len / WORDS_PER_MISS) {
            return 0;
        }
    }
    return (words->len - missing) * 1000 - MIN(skipped + 2 * filled, 999);
}

static void search_file(Search *search, const char *path, const char *text)
{
    static const char *const verbs[] = {"select", "insert", "update", "delete", "with", "replace"};
    const char *counted = text;
    int line = 1;
    for (Word word = next_word(text); word.length; word = word_after(word)) {
        bool is_verb = false;
        for (size_t i = 0; i < G_N_ELEMENTS(verbs) && (word.length == 4 || word.length / 2 == 3); i++)
            is_verb |= (*word.start | ' ') == *verbs[i] && is_same(word, (Word){verbs[i], strlen(verbs[i])});
        if (!is_verb)
            continue;
        size_t known = has_hole(word.start, word_after(word).start) ? 1 : 2;
        const GPtrArray *candidates = g_hash_table_lookup(search->by_opening, opening_of(word, known));
        for (guint i = 0; candidates && i < candidates->len; i++) {
            Sought *sought = candidates->pdata[i];
            size_t score = score_at(sought->words, word);
            if (score <= sought->score)
                continue;
            for (; counted < word.start; counted++)
                line += *counted == '\n';
            sought->score = score;
            sought->statement->file = arena_strdup(search->arena, path);
            sought->statement->line = line;
        }
    }
}

static bool is_listed(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = list; length && (at = strstr(at, name)); at++)
        if (at > list && at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static void add_entries(GPtrArray *paths, const char *folder)
{
    g_autoptr(GDir) entries = g_dir_open(folder ? folder : ".", 0, NULL);
    guint first = paths->len;
    for (const char *name; entries && paths->len < MOST_ENTRIES && (name = g_dir_read_name(entries));)
        if (*name != '.' &&
            !is_listed(name, " node_modules site-packages vendor venv __pycache__ locale locales "))
            g_ptr_array_add(paths, folder ? g_build_filename(folder, name, NULL) : g_strdup(name));
    if (paths->len > first)
        qsort(paths->pdata + first, paths->len - first, sizeof(char *), text_compare_at);
}

/* The nearest files first, up to a limit. */
static void search_tree(Search *search)
{
    static const char sources[] = " .c .cc .cpp .cs .cxx .ex .go .h .hpp .java .js .kt .lua .mjs .pgc .php "
                                  ".pl .pm .py .rb .rs .sh .sql .ts ";
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    add_entries(paths, NULL);
    for (size_t i = 0, bytes = 0; i < paths->len && bytes < MOST_BYTES; i++) {
        const char *path = paths->pdata[i], *suffix = strrchr(path, '.');
        struct stat status;
        g_autofree char *text = NULL;
        if (lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            add_entries(paths, path);
        if (S_ISREG(status.st_mode) && status.st_size <= MOST_FILE_BYTES && suffix &&
            is_listed(suffix, sources) && g_file_get_contents(path, &text, NULL, NULL)) {
            bytes += (size_t)status.st_size;
            search_file(search, path, text);
        }
    }
}

void locate_statements(const GPtrArray *statements, Arena *arena)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) by_opening = g_hash_table_new(NULL, NULL);
    FOR_EACH(StoreStatement, statement, statements) {
        Sought *sought = arena_new(&scratch, Sought, 1);
        sought->statement = statement;
        sought->words =
            arena_own(&scratch, g_array_new(FALSE, FALSE, sizeof(Word)), (GDestroyNotify)g_array_unref);
        for (Word word = next_word(statement->normal); word.length; word = word_after(word))
            g_array_append_val(sought->words, word);
        for (size_t count = 1; count <= 2; count++) {
            void *opening = opening_of(next_word(statement->normal), count);
            if (!g_hash_table_contains(by_opening, opening))
                g_hash_table_insert(by_opening, opening, arena_list(&scratch));
            g_ptr_array_add(g_hash_table_lookup(by_opening, opening), sought);
        }
    }
    if (statements->len)
        search_tree(&(Search){arena, by_opening});
}
