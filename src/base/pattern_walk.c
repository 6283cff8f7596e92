/* A walk lays down a set for each position. Each lookahead is then walked over those sets, and narrows them.
 */
#include "base/pattern_parts.h"
#include "base/random.h"

#include <string.h>

enum {
    MOST_STEPS = 1 << 18,
    LOOKAHEAD_TRIES = 32,
    FAILURES_BEFORE_BOLD = 8,
    MODERATE_EXTRA = 7, /* repeats beyond the fewest */
    BOLD_EXTRA = 64,
    SHORTEST_WORD = 3,
};

typedef struct {
    const PatternNode *node;
    int64_t at;
} Lookahead;

typedef struct {
    uint32_t taken, count;
} Turn;

struct PatternWalker {
    const PatternNode *root;
    Span allowed;
    Alphabet *alphabet;
    bool thorough, finished;
    uint64_t random;
    int64_t steps;
    GArray *turns; /* Turn: the way that a thorough walk takes */

    /* The walk under way. */
    GPtrArray *sets;
    GArray *lookaheads;
    Span length; /* that the whole string may still have */
    int64_t at;
    size_t turn;
    bool narrowing; /* within a lookahead */
    bool bold;      /* moderate choices have failed */
    Span groups[PATTERN_GROUPS];
};

static bool walk(PatternWalker *walker, const PatternNode *node, Span rest);

static int64_t roll(PatternWalker *walker, int64_t count)
{
    return (int64_t)random_below(random_next(&walker->random), (uint64_t)count);
}

static int64_t choose(PatternWalker *walker, int64_t count)
{
    if (count == 1)
        return 0;
    if (!walker->thorough || walker->narrowing) {
        walker->turn++;
        return roll(walker, count);
    }
    if (walker->turn == walker->turns->len) {
        Turn turn = {0, (uint32_t)count};
        g_array_append_val(walker->turns, turn);
    }
    return g_array_index(walker->turns, Turn, walker->turn++).taken % count;
}

/* Moves on like an odometer. False after the last way. */
static bool advance_turns(GArray *turns)
{
    for (; turns->len > 0; g_array_set_size(turns, turns->len - 1)) {
        Turn *last = &g_array_index(turns, Turn, turns->len - 1);
        if (++last->taken < last->count)
            return true;
    }
    return false;
}

static bool narrow(PatternWalker *walker, int64_t at, SetOperation operation, const CharSet *other)
{
    const CharSet *set = char_set_combine(walker->alphabet, walker->sets->pdata[at], operation, other);
    walker->sets->pdata[at] = (void *)set;
    return set->count > 0;
}

static bool place(PatternWalker *walker, const CharSet *set)
{
    if (walker->at >= walker->length.max)
        return false;
    if (walker->narrowing)
        return narrow(walker, walker->at++, SET_COMMON, set);
    g_ptr_array_add(walker->sets, (void *)set);
    walker->at++;
    return set->count > 0;
}

static bool fits(const PatternWalker *walker, const PatternNode *node, Span rest)
{
    return walker->at + node->length.min + rest.min <= walker->length.max &&
           walker->at + node->length.max + (node->ends ? 0 : rest.max) >= walker->length.min;
}

static bool walk_choice(PatternWalker *walker, const PatternNode *node, Span rest)
{
    size_t first = (size_t)choose(walker, (int64_t)node->child_count);
    int64_t start = walker->at;
    for (size_t i = 0; i < node->child_count; i++) {
        const PatternNode *branch = node->children[(first + i) % node->child_count];
        if (!fits(walker, branch, rest))
            continue;
        bool walked = walk(walker, branch, rest);
        walker->groups[node->group] = (Span){start, walker->at};
        return walked;
    }
    return false;
}

/* The counts, out of the possible ones, that read well. */
static Span moderate_times(PatternWalker *walker, const PatternNode *node, Span times)
{
    const CharSet *set = node->children[0]->set;
    if (node->reluctant)
        return (Span){times.min, times.min};
    if (node->times.max - node->times.min <= MODERATE_EXTRA)
        return times;
    if (!set || set->count == 0)
        return (Span){times.min, MIN(times.max, times.min + 2)};
    if (!g_unichar_isalnum(
            g_utf8_get_char(char_set_readable(walker->alphabet, set, false)->letters[0].bytes)))
        return (Span){times.min, MIN(times.max, times.min + 1)};
    int64_t fewest = CLAMP(SHORTEST_WORD, times.min, times.max);
    return (Span){fewest, MIN(times.max, fewest + MODERATE_EXTRA)};
}

static bool walk_repeat(PatternWalker *walker, const PatternNode *node, Span rest)
{
    const PatternNode *child = node->children[0];
    Span times = node->times, each = child->length;
    int64_t room = walker->length.max - walker->at - rest.min,
            need = walker->length.min - walker->at - rest.max;
    if (each.min > 0)
        times.max = MIN(times.max, room / each.min);
    if (each.max > 0 && need > 0)
        times.min = MAX(times.min, (need + each.max - 1) / each.max);
    if (times.min > times.max)
        return false;
    if (walker->bold && roll(walker, 2))
        times.max = times.min;
    else if (walker->bold || walker->thorough || walker->narrowing)
        times.max = MIN(times.max, times.min + (each.min > 0 ? BOLD_EXTRA : 2));
    else
        times = moderate_times(walker, node, times);
    for (int64_t left = times.min + choose(walker, times.max - times.min + 1); left-- > 0;)
        if (!walk(walker, child,
                  (Span){rest.min + left * each.min, MIN(rest.max + left * each.max, PATTERN_ENDLESS)}))
            return false;
    return true;
}

/* A shape cannot say that two positions are equal, so the group's characters are settled here. */
static bool walk_back_reference(PatternWalker *walker, const PatternNode *node)
{
    Span group = walker->groups[node->group];
    for (int64_t at = group.min; at < group.max; at++) {
        const CharSet *set = char_set_readable(walker->alphabet, walker->sets->pdata[at], false);
        if (set->count == 0)
            return false;
        const Letter *letter = &set->letters[roll(walker, (int64_t)set->count)];
        set = char_set_of(walker->alphabet, g_utf8_get_char(letter->bytes));
        walker->sets->pdata[at] = (void *)set;
        walker->steps++;
        if (!place(walker, set))
            return false;
    }
    walker->turn += !walker->thorough;
    return true;
}

static void note_lookahead(PatternWalker *walker, const PatternNode *node)
{
    Lookahead lookahead = {node, walker->at};
    g_array_append_val(walker->lookaheads, lookahead);
    const PatternNode *body = node->children[0];
    if (node->kind == NODE_NOT_AHEAD || walker->narrowing)
        return;
    walker->length.min = MAX(walker->length.min, walker->at + body->length.min);
    if (body->ends)
        walker->length.max = MIN(walker->length.max, walker->at + body->length.max);
}

/* `rest` is the length of all that follows the node. */
static bool walk(PatternWalker *walker, const PatternNode *node, Span rest)
{
    if (++walker->steps > MOST_STEPS || !fits(walker, node, rest))
        return false;
    if (node->ends)
        rest.max = 0;
    switch (node->kind) {
    case NODE_SET:
        return place(walker, node->set);
    case NODE_SEQUENCE:
        for (size_t i = 0; i < node->child_count; i++) {
            const PatternNode *child = node->children[i];
            if (!walk(walker, child, (Span){rest.min + child->after.min, rest.max + child->after.max}))
                return false;
        }
        return true;
    case NODE_CHOICE:
        return walk_choice(walker, node, rest);
    case NODE_REPEAT:
        return walk_repeat(walker, node, rest);
    case NODE_START:
        return walker->at == 0;
    case NODE_END:
        walker->length.max = walker->at;
        return true;
    case NODE_BACK_REFERENCE:
        return walk_back_reference(walker, node);
    default:
        note_lookahead(walker, node);
        return true;
    }
}

static const PatternNode *unwrap(const PatternNode *node)
{
    while ((node->kind == NODE_CHOICE || node->kind == NODE_SEQUENCE) && node->child_count == 1)
        node = node->children[0];
    return node;
}

/* Follows (?!x) and (?!.*x), where x is one character. Anything else is left to chance. */
static bool avoid(PatternWalker *walker, Lookahead lookahead)
{
    const PatternNode *banned = unwrap(lookahead.node->children[0]);
    int64_t end = lookahead.at + 1;
    if (banned->kind == NODE_SEQUENCE && banned->child_count == 2 &&
        banned->children[0]->times.max == PATTERN_ENDLESS) {
        banned = unwrap(banned->children[1]);
        end = PATTERN_ENDLESS;
    }
    for (int64_t at = lookahead.at; banned->set && at < MIN(end, walker->sets->len); at++, walker->steps++)
        if (!narrow(walker, at, SET_WITHOUT, banned->set))
            return false;
    return true;
}

static bool satisfy(PatternWalker *walker, Lookahead lookahead)
{
    size_t size = walker->sets->len * sizeof(void *);
    g_autofree void *before = g_memdup2(walker->sets->pdata, size);
    guint pending = walker->lookaheads->len;
    for (int attempt = 0; attempt < LOOKAHEAD_TRIES && walker->steps < MOST_STEPS; attempt++) {
        walker->steps += walker->sets->len / 16;
        walker->at = lookahead.at;
        walker->length = (Span){walker->sets->len, walker->sets->len};
        walker->bold = attempt >= FAILURES_BEFORE_BOLD;
        if (walk(walker, lookahead.node->children[0], (Span){0, PATTERN_ENDLESS}))
            return true;
        if (size)
            memcpy(walker->sets->pdata, before, size);
        g_array_set_size(walker->lookaheads, pending);
    }
    return false;
}

static bool walk_whole(PatternWalker *walker, bool bold)
{
    g_ptr_array_set_size(walker->sets, 0);
    g_array_set_size(walker->lookaheads, 0);
    memset(walker->groups, 0, sizeof walker->groups);
    walker->length = walker->allowed;
    walker->at = 0;
    walker->turn = 0;
    walker->narrowing = false;
    walker->bold = bold;
    if (!walk(walker, walker->root, (Span){0, 0}) || walker->at < walker->length.min)
        return false;
    walker->narrowing = true;
    for (guint i = 0; i < walker->lookaheads->len; i++) {
        Lookahead lookahead = g_array_index(walker->lookaheads, Lookahead, i);
        if (!(lookahead.node->kind == NODE_AHEAD ? satisfy : avoid)(walker, lookahead))
            return false;
    }
    return true;
}

PatternWalker *pattern_walker_new(const PatternNode *root, Span length, bool thorough, Alphabet *alphabet,
                                  Arena *arena)
{
    PatternWalker *walker = arena_new(arena, PatternWalker, 1);
    *walker = (PatternWalker){
        .root = root,
        .allowed = length,
        .alphabet = alphabet,
        .thorough = thorough,
        .turns = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(Turn)), (GDestroyNotify)g_array_unref),
        .sets = arena_list(arena),
        .lookaheads =
            arena_own(arena, g_array_new(FALSE, FALSE, sizeof(Lookahead)), (GDestroyNotify)g_array_unref),
    };
    return walker;
}

const GPtrArray *pattern_walker_next(PatternWalker *walker)
{
    for (int failures = 0; !walker->finished && walker->steps < MOST_STEPS; failures++) {
        bool found =
            walk_whole(walker, !walker->thorough && failures >= FAILURES_BEFORE_BOLD && failures % 2);
        /* A walk with no turn to take is the only one. */
        walker->finished = walker->thorough ? !advance_turns(walker->turns) : found && walker->turn == 0;
        if (found)
            return walker->sets;
    }
    return NULL;
}
