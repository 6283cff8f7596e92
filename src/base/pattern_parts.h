/* Private to pattern*.c. An expression is parsed into a tree, and walks of the tree yield shapes: a set of
 * characters for each position. Any string of a shape matches, so all the hard work precedes the drawing. */
#pragma once

#include "base/arena.h"

#include <pcre2.h>
#include <stdbool.h>
#include <stdint.h>

enum { ALPHABET_SIZE = 1024, ALPHABET_WORDS = ALPHABET_SIZE / 64, PATTERN_LONGEST = 1 << 16 };

/* Stands for any length beyond PATTERN_LONGEST. */
enum { PATTERN_ENDLESS = 1 << 24 };

/* In UTF mode. NULL if PCRE refuses it. */
pcre2_code *pattern_compile(const char *pcre, size_t length, uint32_t options, GError **error);

/* The characters that one pattern draws from: ASCII, those that it names, and samples of other scripts. */
typedef struct Alphabet Alphabet;

typedef struct {
    char bytes[4];
    uint8_t size;
    uint16_t index; /* in the alphabet */
} Letter;

/* The alphabet keeps one copy of each set. */
typedef struct CharSet CharSet;
struct CharSet {
    uint64_t members[ALPHABET_WORDS];
    uint64_t folded[ALPHABET_WORDS]; /* the same for sets that differ only in case */
    Letter *letters;
    size_t count;
    const CharSet *readable[2]; /* remembered by char_set_readable */
};

Alphabet *alphabet_new(const char *pcre, Arena *arena);

const CharSet *char_set_of(Alphabet *alphabet, gunichar character);

/* What a class, an escape or a dot matches, as PCRE sees it. NULL if it is not a whole expression. */
const CharSet *char_set_matching(Alphabet *alphabet, const char *atom, size_t length, uint32_t options);

typedef enum { SET_COMMON, SET_WITHOUT, SET_COMMON_FOLDED, SET_WITHOUT_FOLDED } SetOperation;
const CharSet *char_set_combine(Alphabet *alphabet, const CharSet *set, SetOperation operation,
                                const CharSet *other);
bool char_sets_meet(const CharSet *left, const CharSet *right); /* ignoring case */

/* The members that read best, with no two that differ only in case. `wide` admits listed punctuation. */
const CharSet *char_set_readable(Alphabet *alphabet, const CharSet *set, bool wide);

typedef enum {
    NODE_SET,
    NODE_SEQUENCE,
    NODE_CHOICE,
    NODE_REPEAT,
    NODE_START,
    NODE_END,
    NODE_AHEAD,
    NODE_NOT_AHEAD,
    NODE_BACK_REFERENCE,
} NodeKind;

typedef struct {
    int64_t min, max;
} Span;

enum { PATTERN_GROUPS = 10 }; /* back-references to later groups are not followed */

typedef struct PatternNode PatternNode;
struct PatternNode {
    NodeKind kind;
    const CharSet *set;
    PatternNode **children;
    size_t child_count;
    int group;         /* that a choice captures or a back-reference names; or 0 */
    Span times;        /* of a repeat */
    bool reluctant;    /* repeats no more than it must */
    Span length;       /* of what it matches */
    Span after;        /* of its later siblings in a sequence */
    bool starts, ends; /* anchored */
};

/* `pcre` must compile, to `code`. Clears *exact if it uses something that walks do not follow. */
const PatternNode *pattern_parse(const char *pcre, const pcre2_code *code, Alphabet *alphabet, bool *exact,
                                 Arena *arena);

typedef struct PatternWalker PatternWalker;

/* A thorough walker takes every way through the tree in turn. Any other takes moderate ones at random. */
PatternWalker *pattern_walker_new(const PatternNode *root, Span length, bool thorough, Alphabet *alphabet,
                                  Arena *arena);

/* The next shape's sets, which last until the next call. NULL when it has no more ways, or no more patience.
 */
const GPtrArray *pattern_walker_next(PatternWalker *walker);
