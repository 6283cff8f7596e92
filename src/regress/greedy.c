/* A test's value only falls, so an old one is a bound. Each sweep puts the tests that are still near the best
 * in a heap, which so stays small, and reads the others in the order of memory or not at all. */
#include "regress/search.h"

#define NEAR_BEST 0.8
#define ROUGHLY_BEST 0.5
enum { LOOK_AHEAD = 8 };

typedef struct {
    double value;
    uint32_t at; /* in the pool */
} Entry;

typedef struct {
    const Problem *problem;
    const uint32_t *pool;
    Metric metric;
    uint64_t *covered;
    double *values;
    Entry *heap;
    size_t size;
} Greedy;

static double value_of(const Greedy *greedy, uint32_t at)
{
    uint32_t test = greedy->pool[at], gain = sets_size(&greedy->problem->covers, test);
    SET_EACH(requirement, &greedy->problem->covers, test)
        gain -= greedy->covered[*requirement / 64] >> *requirement % 64 & 1;
    return metric_value(greedy->metric, gain, greedy->problem->costs[test]);
}

static void prefetch(const Sets *sets, uint32_t set)
{
    for (size_t i = 0; i < MIN(sets_size(sets, set), 64); i += 16)
        __builtin_prefetch(sets->items + sets->starts[set] + i);
}

static bool precedes(Entry a, Entry b)
{
    return a.value > b.value || (a.value == b.value && a.at < b.at);
}

static void sink(Greedy *greedy, size_t from)
{
    Entry *heap = greedy->heap, entry = heap[from];
    for (size_t child; (child = 2 * from + 1) < greedy->size; from = child) {
        child += child + 1 < greedy->size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], entry))
            break;
        heap[from] = heap[child];
    }
    heap[from] = entry;
}

static void take(Greedy *greedy, uint32_t at, GArray *chosen)
{
    list_add(chosen, greedy->pool[at]);
    SET_EACH(requirement, &greedy->problem->covers, greedy->pool[at])
        greedy->covered[*requirement / 64] |= UINT64_C(1) << *requirement % 64;
    greedy->values[at] = 0;
}

static void drain(Greedy *greedy, double floor, GArray *chosen)
{
    for (size_t i = greedy->size / 2; i-- > 0;)
        sink(greedy, i);
    for (Entry *top = greedy->heap; greedy->size; sink(greedy, 0)) {
        greedy->values[top->at] = value_of(greedy, top->at);
        if (greedy->values[top->at] >= top->value)
            take(greedy, top->at, chosen);
        top->value = greedy->values[top->at];
        if (top->value < floor)
            *top = greedy->heap[--greedy->size];
    }
}

static void sweep(Greedy *greedy, uint32_t count, bool is_rough, GArray *chosen)
{
    const Problem *problem = greedy->problem;
    g_autofree double *values = greedy->values = g_new(double, count + 1);
    guint first = chosen->len;
    double most = 0;
    for (uint32_t at = 0; at < count; at++) {
        uint32_t test = greedy->pool[at];
        values[at] = metric_value(greedy->metric, sets_size(&problem->covers, test), problem->costs[test]);
        most = MAX(most, values[at]);
    }
    while (most > 0) {
        double floor = most * (is_rough ? ROUGHLY_BEST : NEAR_BEST);
        most = 0;
        for (uint32_t at = 0; at < count; at++) {
            if (at + LOOK_AHEAD < count && values[at + LOOK_AHEAD] >= floor)
                prefetch(&problem->covers, greedy->pool[at + LOOK_AHEAD]);
            if (values[at] >= floor && chosen->len > first)
                values[at] = value_of(greedy, at);
            if (values[at] < floor)
                most = MAX(most, values[at]);
            else if (is_rough)
                take(greedy, at, chosen);
            else
                greedy->heap[greedy->size++] = (Entry){values[at], at};
        }
        most = greedy->size ? floor : most;
        drain(greedy, floor, chosen);
    }
}

void greedy_cover(const Problem *problem, const uint32_t *pool, uint32_t count, Metric metric, GArray *chosen)
{
    g_autofree uint64_t *covered = g_new0(uint64_t, problem->coverers.count / 64 + 1);
    g_autofree Entry *heap = g_new0(Entry, count + 1);
    sweep(&(Greedy){problem, pool, metric, covered, .heap = heap}, count, false, chosen);
}

void greedy_cover_roughly(const Problem *problem, const uint32_t *pool, uint32_t count, Metric metric,
                          uint64_t *covered, GArray *chosen)
{
    sweep(&(Greedy){problem, pool, metric, .covered = covered}, count, true, chosen);
    for (guint i = 0; i < chosen->len; i++)
        SET_EACH(requirement, &problem->covers, list_at(chosen, i))
            covered[*requirement / 64] = 0;
}
