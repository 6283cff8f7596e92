#include "base/pattern_parts.h"
#include "base/random.h"

#include <string.h>

enum { ASCII = 128, NEIGHBOURS = 31, NEARLY_ALL_ASCII = 100 };

struct Alphabet {
    Arena *arena;
    gunichar characters[ALPHABET_SIZE];
    uint16_t folds[ALPHABET_SIZE]; /* the first character that differs only in case */
    size_t count;
    GHashTable *sets, *atoms;
};

static bool has_bit(const uint64_t *words, size_t index)
{
    return (words[index / 64] >> (index % 64)) & 1;
}

static void set_bit(uint64_t *words, size_t index)
{
    words[index / 64] |= UINT64_C(1) << (index % 64);
}

/* 0, which no set holds, if it is not there. */
static size_t index_of(const Alphabet *alphabet, gunichar character)
{
    if (character < ASCII)
        return character;
    for (size_t i = ASCII; i < alphabet->count; i++)
        if (alphabet->characters[i] == character)
            return i;
    return 0;
}

static void add_character(Alphabet *alphabet, gunichar character)
{
    if (character >= ASCII && alphabet->count < ALPHABET_SIZE && g_unichar_validate(character) &&
        !index_of(alphabet, character))
        alphabet->characters[alphabet->count++] = character;
}

static void add_named_characters(Alphabet *alphabet, const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        add_character(alphabet, g_utf8_get_char(at));
        if (g_str_has_prefix(at, "\\x{"))
            add_character(alphabet, (gunichar)g_ascii_strtoull(at + 3, NULL, 16));
        else if (g_str_has_prefix(at, "\\x") && g_ascii_isxdigit(at[2]) && g_ascii_isxdigit(at[3]))
            add_character(alphabet,
                          (gunichar)(16 * g_ascii_xdigit_value(at[2]) + g_ascii_xdigit_value(at[3])));
    }
}

static void find_folds(Alphabet *alphabet)
{
    gunichar keys[ALPHABET_SIZE];
    for (size_t i = 0; i < alphabet->count; i++) {
        keys[i] = g_unichar_tolower(g_unichar_toupper(alphabet->characters[i]));
        size_t first = 0;
        while (keys[first] != keys[i])
            first++;
        alphabet->folds[i] = (uint16_t)first;
    }
}

static guint hash_members(const void *members)
{
    return (guint)random_hash(0, members, ALPHABET_WORDS * sizeof(uint64_t));
}

static gboolean same_members(const void *left, const void *right)
{
    return memcmp(left, right, ALPHABET_WORDS * sizeof(uint64_t)) == 0;
}

Alphabet *alphabet_new(const char *pcre, Arena *arena)
{
    Alphabet *alphabet = arena_new(arena, Alphabet, 1);
    alphabet->arena = arena;
    alphabet->sets =
        arena_own(arena, g_hash_table_new(hash_members, same_members), (GDestroyNotify)g_hash_table_unref);
    alphabet->atoms = arena_own(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                (GDestroyNotify)g_hash_table_unref);
    for (; alphabet->count < ASCII; alphabet->count++)
        alphabet->characters[alphabet->count] = (gunichar)alphabet->count;
    add_named_characters(alphabet, pcre);
    size_t named = alphabet->count;
    add_named_characters(alphabet, "éñüÉαβγΩдляЖאבجدकखกข中文字あいアイ한글€—");
    /* A range is named by its ends alone. */
    for (gunichar step = 1; step <= NEIGHBOURS; step++)
        for (size_t i = ASCII; i < named; i++)
            add_character(alphabet, alphabet->characters[i] + step);
    find_folds(alphabet);
    return alphabet;
}

static const CharSet *intern(Alphabet *alphabet, const uint64_t *members)
{
    CharSet *set = g_hash_table_lookup(alphabet->sets, members);
    if (set)
        return set;
    set = arena_new(alphabet->arena, CharSet, 1);
    memcpy(set->members, members, sizeof set->members);
    Letter letters[ALPHABET_SIZE];
    for (size_t i = 1; i < alphabet->count; i++) {
        if (!has_bit(members, i))
            continue;
        set_bit(set->folded, alphabet->folds[i]);
        Letter *letter = &letters[set->count++];
        *letter = (Letter){.index = (uint16_t)i};
        letter->size = (uint8_t)g_unichar_to_utf8(alphabet->characters[i], letter->bytes);
    }
    set->letters = arena_copy(alphabet->arena, letters, set->count * sizeof *letters);
    g_hash_table_insert(alphabet->sets, set->members, set);
    return set;
}

const CharSet *char_set_of(Alphabet *alphabet, gunichar character)
{
    uint64_t members[ALPHABET_WORDS] = {0};
    set_bit(members, index_of(alphabet, character));
    return intern(alphabet, members);
}

static const CharSet *probe(Alphabet *alphabet, const char *atom, size_t length, uint32_t options)
{
    pcre2_code *code = pattern_compile(atom, length, options | PCRE2_ANCHORED | PCRE2_ENDANCHORED, NULL);
    if (!code)
        return NULL;
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    uint64_t members[ALPHABET_WORDS] = {0};
    for (size_t i = 1; i < alphabet->count; i++) {
        char bytes[6];
        size_t size = (size_t)g_unichar_to_utf8(alphabet->characters[i], bytes);
        if (pcre2_match(code, (PCRE2_SPTR)bytes, size, 0, 0, match, NULL) >= 0)
            set_bit(members, i);
    }
    pcre2_match_data_free(match);
    pcre2_code_free(code);
    return intern(alphabet, members);
}

const CharSet *char_set_matching(Alphabet *alphabet, const char *atom, size_t length, uint32_t options)
{
    g_autofree char *key = g_strdup_printf("%x %.*s", options, (int)length, atom);
    const CharSet *set = g_hash_table_lookup(alphabet->atoms, key);
    if (set)
        return set;
    set = probe(alphabet, atom, length, options);
    if (!set)
        return NULL;
    /* Where either case will do, the one that was written is the likelier. */
    const CharSet *written =
        options & PCRE2_CASELESS ? probe(alphabet, atom, length, options & ~PCRE2_CASELESS) : NULL;
    if (written)
        set = char_set_combine(alphabet, set, SET_COMMON, written);
    g_hash_table_insert(alphabet->atoms, g_steal_pointer(&key), (void *)set);
    return set;
}

const CharSet *char_set_combine(Alphabet *alphabet, const CharSet *set, SetOperation operation,
                                const CharSet *other)
{
    uint64_t members[ALPHABET_WORDS] = {0};
    if (operation == SET_COMMON || operation == SET_WITHOUT) {
        for (size_t i = 0; i < ALPHABET_WORDS; i++)
            members[i] = set->members[i] & (operation == SET_COMMON ? other->members[i] : ~other->members[i]);
    } else {
        for (size_t i = 0; i < set->count; i++) {
            size_t index = set->letters[i].index;
            if (has_bit(other->folded, alphabet->folds[index]) == (operation == SET_COMMON_FOLDED))
                set_bit(members, index);
        }
    }
    return same_members(members, set->members) ? set : intern(alphabet, members);
}

bool char_sets_meet(const CharSet *left, const CharSet *right)
{
    uint64_t common = 0;
    for (size_t i = 0; i < ALPHABET_WORDS; i++)
        common |= left->folded[i] & right->folded[i];
    return common != 0;
}

/* Lower reads better. */
static int rank(gunichar character, bool wide)
{
    if (character < ASCII && g_ascii_isgraph(character))
        return wide || g_ascii_isalnum(character) ? 0 : 2;
    if (character == ' ')
        return 3;
    return g_unichar_isalnum(character) ? 1 : g_unichar_isgraph(character) ? 4 : 5;
}

const CharSet *char_set_readable(Alphabet *alphabet, const CharSet *set, bool wide)
{
    wide = wide &&
           __builtin_popcountll(set->members[0]) + __builtin_popcountll(set->members[1]) < NEARLY_ALL_ASCII;
    if (set->readable[wide])
        return set->readable[wide];
    int best = G_MAXINT;
    for (size_t i = 0; i < set->count; i++)
        best = MIN(best, rank(alphabet->characters[set->letters[i].index], wide));
    uint64_t members[ALPHABET_WORDS] = {0}, folded[ALPHABET_WORDS] = {0};
    /* Backwards, since lower case comes after upper. */
    for (size_t i = set->count; i-- > 0;) {
        size_t index = set->letters[i].index;
        if (rank(alphabet->characters[index], wide) == best && !has_bit(folded, alphabet->folds[index])) {
            set_bit(members, index);
            set_bit(folded, alphabet->folds[index]);
        }
    }
    return ((CharSet *)set)->readable[wide] = intern(alphabet, members);
}
