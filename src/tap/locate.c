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
    MOST_EXACT_WORDS = 100,
    MOST_LOOSE_TRIES = 2000000,
    WORD_SCORE = 1000,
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
    const char *path, *text;
} Source;

/* Comparing each statement with each place grows with the square. So a first pass looks up those that stand
 * word for word, and a second, which is limited, tries the others. */
typedef struct {
    Arena *arena;
    bool is_exact;
    GHashTable
        *by_words; /* a GPtrArray of Sought, by the hash of all its words, or else of its first one or two */
    size_t longest, tries_left;
    const Source *source;
    const char *counted; /* up to which `line` is counted */
    int line;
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

static guint add_word(guint hash, Word word)
{
    for (size_t i = 0; i < word.length; i++)
        hash = (hash ^ (guint)(word.start[i] | ' ')) * 16777619U;
    return hash * 31 + 1;
}

static void *hash_of(Word word, size_t count)
{
    guint hash = 0;
    for (; count > 0; count--, word = word_after(word))
        hash = add_word(hash, word);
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
    return (words->len - missing) * WORD_SCORE - MIN(skipped + 2 * filled, WORD_SCORE - 1);
}

static bool is_settled(const Sought *sought)
{
    return sought->score == (size_t)sought->words->len * WORD_SCORE;
}

static void try_place(Search *search, Word verb, void *hash)
{
    const GPtrArray *candidates = g_hash_table_lookup(search->by_words, hash);
    for (guint i = 0; candidates && i < candidates->len && search->tries_left; i++, search->tries_left--) {
        Sought *sought = candidates->pdata[i];
        size_t score = is_settled(sought) ? 0 : score_at(sought->words, verb);
        if (score <= sought->score)
            continue;
        for (; search->counted < verb.start; search->counted++)
            search->line += *search->counted == '\n';
        sought->score = score;
        sought->statement->file = arena_strdup(search->arena, search->source->path);
        sought->statement->line = search->line;
    }
}

static bool is_verb(Word word)
{
    static const char *const verbs[] = {"select", "insert", "update", "delete", "with", "replace"};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs) && (word.length == 4 || word.length / 2 == 3); i++)
        if ((*word.start | ' ') == *verbs[i] && is_same(word, (Word){verbs[i], strlen(verbs[i])}))
            return true;
    return false;
}

static void search_source(Search *search, const Source *source)
{
    search->source = source;
    search->counted = source->text;
    search->line = 1;
    for (Word verb = next_word(source->text); verb.length; verb = word_after(verb)) {
        if (!is_verb(verb))
            continue;
        if (!search->is_exact) {
            try_place(search, verb, hash_of(verb, has_hole(verb.start, word_after(verb).start) ? 1 : 2));
            continue;
        }
        guint hash = 0;
        Word word = verb;
        for (size_t i = 0; i < search->longest && word.length; i++, word = word_after(word))
            try_place(search, verb, GUINT_TO_POINTER(hash = add_word(hash, word)));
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
static GPtrArray *read_sources(Arena *arena)
{
    static const char sources[] = " .c .cc .cpp .cs .cxx .ex .go .h .hpp .java .js .kt .lua .mjs .pgc .php "
                                  ".pl .pm .py .rb .rs .sh .sql .ts ";
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    GPtrArray *found = arena_list(arena);
    add_entries(paths, NULL);
    for (size_t i = 0, bytes = 0; i < paths->len && bytes < MOST_BYTES; i++) {
        const char *path = paths->pdata[i], *suffix = strrchr(path, '.');
        struct stat status;
        char *text;
        if (lstat(path, &status) != 0)
            continue;
        if (S_ISDIR(status.st_mode))
            add_entries(paths, path);
        if (S_ISREG(status.st_mode) && status.st_size <= MOST_FILE_BYTES && suffix &&
            is_listed(suffix, sources) && g_file_get_contents(path, &text, NULL, NULL)) {
            bytes += (size_t)status.st_size;
            Source source = {arena_strdup(arena, path), arena_own(arena, text, g_free)};
            g_ptr_array_add(found, arena_copy(arena, &source, sizeof source));
        }
    }
    return found;
}

static void seek(Search *search, Sought *sought, size_t count, Arena *arena)
{
    void *hash = hash_of(next_word(sought->statement->normal), count);
    if (!g_hash_table_contains(search->by_words, hash))
        g_hash_table_insert(search->by_words, hash, arena_list(arena));
    g_ptr_array_add(g_hash_table_lookup(search->by_words, hash), sought);
    search->longest = MAX(search->longest, count);
}

static void search_all(const GPtrArray *all, const GPtrArray *sources, bool is_exact, Arena *arena)
{
    g_auto(Arena) scratch = {0};
    g_autoptr(GHashTable) by_words = g_hash_table_new(NULL, NULL);
    Search search = {arena, is_exact, by_words, .tries_left = is_exact ? SIZE_MAX : MOST_LOOSE_TRIES};
    FOR_EACH(Sought, sought, all) {
        if (is_exact && sought->words->len <= MOST_EXACT_WORDS)
            seek(&search, sought, sought->words->len, &scratch);
        for (size_t count = 1; count <= 2 && !is_exact && !is_settled(sought); count++)
            seek(&search, sought, count, &scratch);
    }
    FOR_EACH(const Source, source, sources)
        if (search.longest && search.tries_left)
            search_source(&search, source);
}

void locate_statements(const GPtrArray *statements, Arena *arena)
{
    if (!statements->len)
        return;
    g_auto(Arena) scratch = {0};
    GPtrArray *all = arena_list(&scratch);
    FOR_EACH(StoreStatement, statement, statements) {
        Sought *sought = arena_new(&scratch, Sought, 1);
        sought->statement = statement;
        sought->words =
            arena_own(&scratch, g_array_new(FALSE, FALSE, sizeof(Word)), (GDestroyNotify)g_array_unref);
        for (Word word = next_word(statement->normal); word.length; word = word_after(word))
            g_array_append_val(sought->words, word);
        g_ptr_array_add(all, sought);
    }
    const GPtrArray *sources = read_sources(&scratch);
    search_all(all, sources, true, arena);
    search_all(all, sources, false, arena);
}
