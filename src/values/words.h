/* Word lists. Each is built on first use and never changes after that. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* All of one size, so that copying one takes no loop. The text is printable ASCII and ends with NUL. */
typedef struct {
    char text[31];
    uint8_t length;
} Word;

typedef enum { WORD_AS_WRITTEN, WORD_CAPITAL, WORD_LOWER, WORD_UPPER, WORD_STYLES } WordStyle;

/* What a row picks once for all of its columns. The lists of one topic are equally long and run in step. */
typedef enum { TOPIC_NONE, TOPIC_FIRST_NAME, TOPIC_LAST_NAME, TOPIC_PLACE, TOPIC_FILE } WordTopic;

typedef struct {
    const Word *words; /* a word is repeated to make it more common */
    uint32_t count;
    uint8_t shortest, longest;
    bool plain; /* as in SqlValue */
    WordTopic topic;
} WordList;

/* This many places come first and lie in one country, for tables that have no column for the country. */
enum { DOMESTIC_PLACES = 32 };

Word word_of(const char *text, size_t length, WordStyle style);

/* NULL if there is no list of that name. */
const WordList *words_named(const char *name, size_t length, WordStyle style);

/* The words of "one|two|three". */
WordList words_split(const char *text, size_t length, WordStyle style, Arena *arena);

/* Leaves out the words whose length is not in the range, of which one must remain. The others keep their
 * positions, unless `distinct` asks for a list without repeats. */
WordList words_narrow(const WordList *list, int shortest, int longest, bool distinct, Arena *arena);

/* The text of a list. Its entries are divided by bars, and an entry's fields by semicolons; a field that is
 * missing repeats the one before it. */
typedef struct {
    const char *name;
    const char *entries;
    int field;
    WordTopic topic;
} WordSource;

enum { WORD_SOURCES = 31 };
extern const WordSource word_sources[WORD_SOURCES];
