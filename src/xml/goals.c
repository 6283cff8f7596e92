#include "xml/goals.h"

#include "xml/values.h"

enum { MOST_STRIKES = 12, MOST_REPEATS = 1000, MOST_REPEATED_ELEMENTS = 10000 };

typedef struct {
    Goal *goal;
    unsigned open, shown; /* as they were */
    size_t position;
} Entry;

static int size_of(const Goals *goals, const XmlParticle *particle)
{
    const XmlElement *element = particle->kind == PARTICLE_ELEMENT ? particle->element : NULL;
    const XmlSimple *item =
        particle->simple && particle->simple->item ? particle->simple->item : particle->simple;
    if (goals->of[particle->index].has_none || xml_simple_is(item, "ENTITY") ||
        (element && (element->abstract || element->type->abstract)))
        return IMPOSSIBLE;
    bool chooses = particle->kind == PARTICLE_CHOICE || particle->kind == PARTICLE_WILDCARD;
    int size = chooses ? IMPOSSIBLE : element != NULL;
    FOR_EACH(const XmlParticle, child, particle->children)
        size =
            chooses ? MIN(size, goals_cost(goals, child)) : MIN(size + goals_cost(goals, child), IMPOSSIBLE);
    return size;
}

void goals_measure(Goals *goals)
{
    const GPtrArray *particles = goals->grammar->particles;
    for (guint i = 0; i < particles->len; i++)
        goals->of[i].size = IMPOSSIBLE;
    for (bool changed = true; changed;) {
        changed = false;
        for (guint i = particles->len; i-- > 0;) {
            int size = size_of(goals, particles->pdata[i]);
            changed |= size < goals->of[i].size;
            goals->of[i].size = size;
        }
    }
}

static void reach(Goals *goals, const XmlParticle *particle, const XmlParticle *parent, Arena *arena)
{
    Goal *goal = &goals->of[particle->index];
    if (goal->size == IMPOSSIBLE)
        return;
    if (!goal->parents) {
        goal->parents = arena_list(arena);
        g_ptr_array_add(goals->reached, (void *)particle);
        bool attainable =
            particle->max <= MOST_REPEATS && (int64_t)particle->max * goal->size <= MOST_REPEATED_ELEMENTS;
        goal->most = attainable ? particle->max : MIN(particle->max, MAX(particle->min + 1, 2));
        goal->open = (particle->min < particle->max ? GOAL_FEWEST : 0) | (particle->min ? 0 : GOAL_SOME) |
                     (goal->most > MAX(particle->min, 1) ? GOAL_MOST : 0);
        if (particle->simple)
            xml_notable_values(particle->simple, goal->notable = arena_list(arena));
    }
    if (!parent)
        return;
    g_ptr_array_add(goal->parents, &goals->of[parent->index]);
    goal->open |= parent->kind == PARTICLE_CHOICE ? GOAL_SOME : 0;
}

Goals goals_new(const XmlGrammar *grammar, const XmlParticle *root, Arena *arena)
{
    Goals goals = {
        grammar, arena_new(arena, Goal, grammar->particles->len), arena_list(arena),
        .journal = arena_own(arena, g_array_new(FALSE, FALSE, sizeof(Entry)), (GDestroyNotify)g_array_unref)};
    goals_measure(&goals);
    if (root)
        reach(&goals, root, NULL, arena);
    FOR_EACH(const XmlParticle, particle, goals.reached)
        FOR_EACH(const XmlParticle, child, particle->children)
            reach(&goals, child, particle, arena);
    goals.total = goals_left(&goals);
    return goals;
}

static unsigned count_open(const Goal *goal)
{
    return (unsigned)__builtin_popcount(goal->open) + (goal->notable ? goal->notable->len - goal->shown : 0);
}

bool goal_is_open(const Goal *goal)
{
    return (goal->open || (goal->notable && goal->shown < goal->notable->len)) &&
           goal->strikes < MOST_STRIKES && goal->size < IMPOSSIBLE;
}

bool goals_chart(Goals *goals)
{
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    FOR_EACH(const XmlParticle, particle, goals->reached) {
        Goal *goal = &goals->of[particle->index];
        goal->inner = FAR;
        if (goal_is_open(goal))
            g_ptr_array_add(queue, goal);
    }
    guint open = queue->len;
    FOR_EACH(const Goal, goal, queue) {
        FOR_EACH(Goal, parent, goal->parents) {
            if (parent->inner < FAR || parent->size == IMPOSSIBLE)
                continue;
            parent->inner = goal_at < open ? 1 : goal->inner + 1;
            g_ptr_array_add(queue, parent);
        }
    }
    return open > 0;
}

static void remember(Goals *goals, Goal *goal)
{
    g_array_append_vals(goals->journal, &(Entry){goal, goal->open, goal->shown, goals->position}, 1);
}

void goals_meet(Goals *goals, const XmlParticle *particle, int occurrences)
{
    Goal *goal = &goals->of[particle->index];
    unsigned met = (occurrences == particle->min ? GOAL_FEWEST : 0) | (occurrences ? GOAL_SOME : 0) |
                   (occurrences >= goal->most ? GOAL_MOST : 0);
    if (goal->open & met)
        remember(goals, goal);
    goal->open &= ~met;
}

const char *goals_next_value(Goals *goals, const XmlParticle *particle)
{
    Goal *goal = &goals->of[particle->index];
    if (!goal_is_open(goal) || !goal->notable || goal->shown == goal->notable->len)
        return NULL;
    remember(goals, goal);
    return goal->notable->pdata[goal->shown++];
}

void goals_retract(Goals *goals, const bool *kept)
{
    for (guint i = goals->journal->len; i-- > 0;) {
        Entry entry = g_array_index(goals->journal, Entry, i);
        /* A goal is met within an element, or just ahead of one. */
        if (kept[entry.position] && kept[entry.position + 1])
            continue;
        entry.goal->strikes++;
        entry.goal->open |= entry.open;
        entry.goal->shown = MIN(entry.goal->shown, entry.shown);
        g_array_remove_index(goals->journal, i);
    }
}

void goals_settle(Goals *goals, bool valid)
{
    for (guint i = goals->journal->len; !valid && i-- > 0;) {
        Entry entry = g_array_index(goals->journal, Entry, i);
        /* One goal among many is probably not the cause. */
        entry.goal->strikes += goals->journal->len <= MOST_STRIKES;
        entry.goal->open = entry.open;
        entry.goal->shown = entry.shown;
    }
    g_array_set_size(goals->journal, 0);
}

size_t goals_left(const Goals *goals)
{
    size_t left = 0;
    FOR_EACH(const XmlParticle, particle, goals->reached)
        left += count_open(&goals->of[particle->index]);
    return left;
}
