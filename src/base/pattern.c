#include "base/pattern.h"

#include "base/error.h"
#include "base/pattern_parts.h"
#include "base/random.h"

#include <string.h>

enum {
    MOST_WALKS = 1024,
    MOST_POSITIONS = 1 << 15, /* in all the shapes of one walker */
    MOST_NUMBERED = 4096,
    ENOUGH_VARIETY = 32, /* shapes, once they have more strings than can be counted */
    MOST_COMPARISONS = 1 << 22,
    MATCH_LIMIT = 20000,
    LETTERS_PER_WORD = 6, /* of random bits */
};

typedef struct {
    const CharSet **sets;
    size_t length;
    uint64_t capacity;
} Shape;

/* From `start` on, indexes go round `count` shapes, and give their strings from number `used` on. */
typedef struct {
    uint64_t start, used;
    size_t first, count;
} Round;

struct Pattern {
    GPtrArray *drawn;    /* Shape; a likelier one occurs more often */
    GPtrArray *numbered; /* Shape; no two share a string */
    GArray *rounds;
    uint64_t capacity;
    bool exact;
};

typedef struct {
    Pattern *pattern;
    Arena *arena, scratch;
    Alphabet *alphabet;
    const PatternNode *root;
    Span length;
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    uint64_t random, counted;
    int64_t comparisons;
} Builder;

static uint64_t saturate(Uint128 count)
{
    return (uint64_t)MIN(count, INT64_MAX);
}

static inline char *put_letter(char *out, const Letter *letter)
{
    memcpy(out, letter->bytes, sizeof letter->bytes);
    return out + letter->size;
}

static char *start_text(const Shape *shape, Arena *scratch)
{
    return arena_reserve(scratch, shape->length * sizeof shape->sets[0]->letters->bytes + 1);
}

static const char *finish_text(const char *text, char *end, Arena *scratch, size_t *length)
{
    *end = '\0';
    *length = (size_t)(end - text);
    arena_commit(scratch, end + 1);
    return text;
}

static const char *draw_shape(const Shape *shape, uint64_t state, Arena *scratch, size_t *length)
{
    char *text = start_text(shape, scratch), *out = text;
    const CharSet **sets = shape->sets;
    for (size_t i = 0, count = shape->length; i < count;) {
        uint64_t bits = random_next(&state);
        for (size_t end = MIN(i + LETTERS_PER_WORD, count); i < end; i++)
            out = put_letter(out, &sets[i]->letters[random_take(&bits, sets[i]->count)]);
    }
    return finish_text(text, out, scratch, length);
}

const char *pattern_draw(const Pattern *pattern, uint64_t bits, Arena *scratch, size_t *length)
{
    return draw_shape(pattern->drawn->pdata[random_below(bits, pattern->drawn->len)], bits, scratch, length);
}

/* Each digit of the index is shifted by a hash of those before it, so that neighbours do not look alike. */
static const char *number_shape(const Shape *shape, uint64_t index, uint64_t state, Arena *scratch,
                                size_t *length)
{
    char *text = start_text(shape, scratch), *out = text;
    for (size_t i = 0; i < shape->length; i++) {
        const CharSet *set = shape->sets[i];
        uint64_t digit = 0;
        if (index > 0 && set->count > 1) {
            digit = index % set->count;
            index /= set->count;
        }
        uint64_t shifted = digit + random_below(random_next(&state), set->count);
        out = put_letter(out, &set->letters[shifted < set->count ? shifted : shifted - set->count]);
        state = state * 0x2545f4914f6cdd1dU + digit;
    }
    return finish_text(text, out, scratch, length);
}

const char *pattern_nth(const Pattern *pattern, uint64_t index, Arena *scratch, size_t *length)
{
    const Round *round = &g_array_index(pattern->rounds, Round, 0);
    for (size_t count = pattern->rounds->len; count > 1; count -= count / 2)
        if (round[count / 2].start <= index)
            round += count / 2;
    index -= round->start;
    size_t shape = round->first + index % round->count;
    return number_shape(pattern->numbered->pdata[shape], round->used + index / round->count, shape, scratch,
                        length);
}

uint64_t pattern_capacity(const Pattern *pattern)
{
    return pattern->capacity;
}

bool pattern_is_exact(const Pattern *pattern)
{
    return pattern->exact;
}

static Shape *copy_shape(const Shape *shape, Arena *arena)
{
    Shape *copy = arena_new(arena, Shape, 1);
    *copy = (Shape){arena_copy(arena, shape->sets, shape->length * sizeof(void *)), shape->length, 1};
    for (size_t i = 0; i < shape->length; i++)
        copy->capacity = saturate((Uint128)copy->capacity * shape->sets[i]->count);
    return copy;
}

static bool shapes_meet(const Shape *left, const Shape *right)
{
    if (left->length != right->length)
        return false;
    for (size_t i = 0; i < left->length; i++)
        if (left->sets[i] != right->sets[i] && !char_sets_meet(left->sets[i], right->sets[i]))
            return false;
    return true;
}

static bool has_room(const Builder *builder)
{
    guint count = builder->pattern->numbered->len;
    return count < (builder->counted < INT64_MAX ? MOST_NUMBERED : ENOUGH_VARIETY) &&
           builder->comparisons < MOST_COMPARISONS;
}

/* Numbers the strings of `shape` that are in none of the numbered shapes from `first` on. */
static void number_new_strings(Builder *builder, const Shape *shape, size_t first)
{
    GPtrArray *numbered = builder->pattern->numbered;
    if (!has_room(builder))
        return;
    for (; first < numbered->len && !shapes_meet(shape, numbered->pdata[first]); first++)
        builder->comparisons++;
    if (first == numbered->len) {
        Shape *copy = copy_shape(shape, builder->arena);
        g_ptr_array_add(numbered, copy);
        builder->counted = saturate((Uint128)builder->counted + copy->capacity);
        return;
    }
    /* What is left falls into parts, by the first position at which a string leaves the other shape. */
    const Shape *other = numbered->pdata[first];
    g_autofree const CharSet **sets = g_memdup2(shape->sets, shape->length * sizeof(void *));
    Shape part = {sets, shape->length, 0};
    for (size_t i = 0; i < shape->length && has_room(builder); i++) {
        if (shape->sets[i] == other->sets[i])
            continue;
        builder->comparisons += 64 + (int64_t)shape->length;
        sets[i] = char_set_combine(builder->alphabet, shape->sets[i], SET_WITHOUT_FOLDED, other->sets[i]);
        if (sets[i]->count > 0)
            number_new_strings(builder, &part, first + 1);
        sets[i] = char_set_combine(builder->alphabet, shape->sets[i], SET_COMMON_FOLDED, other->sets[i]);
    }
}

static int compare_capacities(const void *left, const void *right, G_GNUC_UNUSED void *unused)
{
    uint64_t a = (*(const Shape *const *)left)->capacity, b = (*(const Shape *const *)right)->capacity;
    return (a > b) - (a < b);
}

/* Gives the next indexes to the numbered shapes from `first` on. A shape leaves the round when it is used up.
 */
static void add_rounds(Pattern *pattern, size_t first)
{
    GPtrArray *shapes = pattern->numbered;
    if (first < shapes->len)
        g_qsort_with_data(shapes->pdata + first, (int)(shapes->len - first), sizeof(void *),
                          compare_capacities, NULL);
    for (uint64_t used = 0; first < shapes->len && pattern->capacity < INT64_MAX; first++) {
        const Shape *smallest = shapes->pdata[first];
        Round round = {pattern->capacity, used, first, shapes->len - first};
        if (smallest->capacity > used)
            g_array_append_val(pattern->rounds, round);
        pattern->capacity = saturate(pattern->capacity + (Uint128)(smallest->capacity - used) * round.count);
        used = smallest->capacity;
    }
}

/* PCRE has the last word, which weeds out shapes that break what the walk did not follow. */
static bool sample_matches(Builder *builder, const Shape *shape)
{
    size_t length;
    const char *text = draw_shape(shape, random_next(&builder->random), &builder->scratch, &length);
    int result = pcre2_match(builder->code, (PCRE2_SPTR)text, length, 0, 0, builder->match, builder->limits);
    builder->pattern->exact &= result >= 0;
    return result >= 0;
}

static void collect_shapes(Builder *builder, bool thorough, bool wide)
{
    Pattern *pattern = builder->pattern;
    size_t first = pattern->numbered->len, positions = 0;
    bool drawn = pattern->drawn->len == 0;
    PatternWalker *walker =
        pattern_walker_new(builder->root, builder->length, thorough, builder->alphabet, &builder->scratch);
    for (int walks = 0; walks < (thorough ? MOST_NUMBERED : MOST_WALKS) && positions < MOST_POSITIONS;
         walks++) {
        const GPtrArray *sets = drawn || builder->counted < INT64_MAX ? pattern_walker_next(walker) : NULL;
        if (!sets)
            break;
        Shape shape = {arena_new(&builder->scratch, const CharSet *, sets->len), sets->len, 0};
        for (size_t i = 0; i < shape.length; i++)
            shape.sets[i] = char_set_readable(builder->alphabet, sets->pdata[i], wide);
        positions += shape.length;
        if (!sample_matches(builder, &shape))
            continue;
        if (drawn)
            g_ptr_array_add(pattern->drawn, copy_shape(&shape, builder->arena));
        number_new_strings(builder, &shape, 0);
    }
    add_rounds(pattern, first);
}

Pattern *pattern_new(const char *pcre_search, int64_t min_length, int64_t max_length, Arena *arena,
                     GError **error)
{
    pcre2_code *code = pattern_compile(pcre_search, strlen(pcre_search), 0, error);
    if (!code)
        return NULL;
    Pattern *pattern = arena_new(arena, Pattern, 1);
    *pattern = (Pattern){
        .drawn = arena_list(arena),
        .numbered = arena_list(arena),
        .rounds = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(Round)), (GDestroyNotify)g_array_unref),
        .exact = true,
    };
    Builder builder = {
        .pattern = pattern,
        .arena = arena,
        .alphabet = alphabet_new(pcre_search, arena),
        .length = {CLAMP(min_length, 0, PATTERN_ENDLESS),
                   max_length < 0 ? PATTERN_LONGEST : MIN(max_length, PATTERN_LONGEST)},
        .code = code,
        .match = pcre2_match_data_create(1, NULL),
        .limits = pcre2_match_context_create(NULL),
    };
    pcre2_set_match_limit(builder.limits, MATCH_LIMIT + 16 * (uint32_t)builder.length.min);
    builder.root = pattern_parse(pcre_search, code, builder.alphabet, &pattern->exact, &builder.scratch);
    /* The lowest indexes go to what reads best. */
    collect_shapes(&builder, false, false);
    collect_shapes(&builder, true, false);
    collect_shapes(&builder, true, true);
    pcre2_match_context_free(builder.limits);
    pcre2_match_data_free(builder.match);
    pcre2_code_free(code);
    arena_clear(&builder.scratch);
    if (pattern->drawn->len > 0)
        return pattern;
    error_set(error, ERROR_UNFILLED, "found no text of an allowed length that matches \"%s\"", pcre_search);
    return NULL;
}
