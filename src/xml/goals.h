/* What messages should show between them, and the way from each particle to something not yet shown. */
#pragma once

#include "xml/grammar.h"

enum { IMPOSSIBLE = 1 << 20, FAR = 1 << 20 };

typedef enum { GOAL_FEWEST = 1, GOAL_SOME = 2, GOAL_MOST = 4 } GoalKind;

/* One for each particle. */
typedef struct {
    int size;           /* the fewest elements in one occurrence, or IMPOSSIBLE */
    int most;           /* the repetitions that count as GOAL_MOST */
    unsigned open;      /* GoalKind bits */
    GPtrArray *notable; /* of a value; `shown` of them have been */
    unsigned shown;
    int inner;      /* the steps to the nearest open goal below it, or FAR */
    int strikes;    /* invalid messages that met a goal of its; enough of them give it up */
    bool has_none;  /* a value for which none is found */
    unsigned visit; /* the last message that was steered through it */
    GPtrArray *parents;
} Goal;

typedef struct {
    const XmlGrammar *grammar;
    Goal *of;
    GPtrArray *reached; /* the particles below the root */
    GArray *journal;    /* what the message at hand has met */
    size_t position;    /* the elements that it has begun */
    size_t total;
    unsigned visits; /* the messages begun */
} Goals;

/* Lives in `arena`. With a NULL root there are only sizes. */
Goals goals_new(const XmlGrammar *grammar, const XmlParticle *root, Arena *arena);

/* Finds the sizes again, after `has_none` was set. */
void goals_measure(Goals *goals);

static inline int goals_cost(const Goals *goals, const XmlParticle *particle)
{
    return (int)MIN((int64_t)particle->min * goals->of[particle->index].size, IMPOSSIBLE);
}

bool goal_is_open(const Goal *goal);

/* Sets each `inner`. False if no goal is open. */
bool goals_chart(Goals *goals);

void goals_meet(Goals *goals, const XmlParticle *particle, int occurrences);
const char *goals_next_value(Goals *goals, const XmlParticle *particle); /* or NULL */

/* Opens again what was met in elements that were then removed. `kept` has a flag for each position. */
void goals_retract(Goals *goals, const bool *kept);

/* Ends a message. What an invalid one has met is open again. */
void goals_settle(Goals *goals, bool valid);

size_t goals_left(const Goals *goals);
