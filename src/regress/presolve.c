#include "regress/search.h"

/* Finds the sets that include others. `holders` has, for each item, the sets that hold it. */
typedef struct {
    const Sets *sets, *holders;
    uint64_t *signatures; /* a bit for each item, modulo 64 */
    Effort *effort;
} Inclusion;

static uint64_t *sign(const Sets *sets)
{
    uint64_t *signatures = g_new0(uint64_t, sets->count + 1);
    for (uint32_t set = 0; set < sets->count; set++)
        SET_EACH(item, sets, set)
            signatures[set] |= UINT64_C(1) << *item % 64;
    return signatures;
}

/* Whatever includes the set is among this item's holders. */
static uint32_t rarest_item(const Inclusion *inclusion, uint32_t set)
{
    uint32_t rarest = 0, fewest = UINT32_MAX;
    SET_EACH(item, inclusion->sets, set) {
        if (sets_size(inclusion->holders, *item) < fewest)
            fewest = sets_size(inclusion->holders, rarest = *item);
    }
    inclusion->effort->steps -= sets_size(inclusion->sets, set) + 2.0 * fewest;
    return rarest;
}

static bool includes(const Inclusion *inclusion, uint32_t large, uint32_t small)
{
    const Sets *sets = inclusion->sets;
    if (large == small || (inclusion->signatures[small] & ~inclusion->signatures[large]))
        return false;
    const uint32_t *wanted = sets->items + sets->starts[small], *end = sets->items + sets->starts[small + 1],
                   *start = sets->items + sets->starts[large], *at = start,
                   *last = sets->items + sets->starts[large + 1];
    for (; wanted < end && end - wanted <= last - at && *at <= *wanted; at++)
        wanted += *at == *wanted;
    inclusion->effort->steps -= (double)(at - start) + 4;
    return wanted == end;
}

/* A requirement comes for free with one whose tests all cover it, which takes over its weight. */
static bool drop_implied_requirements(Problem **current, bool only_equal, Effort *effort)
{
    Problem *problem = *current;
    const Sets *coverers = &problem->coverers;
    g_autofree uint64_t *signatures = sign(coverers);
    Inclusion inclusion = {coverers, &problem->covers, signatures, effort};
    g_autofree bool *settled = g_new0(bool, coverers->count + 1);
    g_autofree double *sizes = g_new(double, coverers->count + 1);
    for (uint32_t i = 0; i < coverers->count; i++)
        sizes[i] = sets_size(coverers, i);
    g_autoptr(GArray) order = list_up_to(coverers->count);
    list_sort_by(order, sizes);
    bool changed = false;
    for (guint i = 0; i < order->len && effort_left(effort); i++) {
        uint32_t small = list_at(order, i);
        if (settled[small])
            continue;
        uint32_t rarest = rarest_item(&inclusion, small);
        SET_EACH(large, &problem->covers, rarest) {
            if (settled[*large] || (only_equal && sizes[*large] != sizes[small]) ||
                !includes(&inclusion, *large, small))
                continue;
            changed = settled[*large] = true;
            problem->weights[small] += problem->weights[*large];
        }
    }
    if (changed)
        problem_narrow(current, NULL, settled, NULL);
    return changed;
}

static bool drop_included_tests(Problem **current, Effort *effort)
{
    const Problem *problem = *current;
    g_autofree uint64_t *signatures = sign(&problem->covers);
    Inclusion inclusion = {&problem->covers, &problem->coverers, signatures, effort};
    g_autofree uint8_t *fates = g_malloc0(problem->covers.count + 1);
    bool changed = false;
    for (uint32_t small = problem->covers.count; small-- > 0 && effort_left(effort);) {
        uint32_t rarest = rarest_item(&inclusion, small);
        SET_EACH(large, &problem->coverers, rarest) {
            if (fates[*large] == FATE_OPEN && problem->costs[*large] <= problem->costs[small] &&
                includes(&inclusion, *large, small)) {
                fates[small] = FATE_DROPPED;
                changed = true;
                break;
            }
        }
    }
    if (changed)
        problem_narrow(current, fates, NULL, NULL);
    return changed;
}

static bool take_certain_tests(Problem **current, Choice *choice)
{
    const Problem *problem = *current;
    g_autofree uint8_t *fates = g_malloc0(problem->covers.count + 1);
    bool changed = false;
    for (uint32_t i = 0; i < problem->coverers.count; i++) {
        if (sets_size(&problem->coverers, i) == 1) {
            fates[problem->coverers.items[problem->coverers.starts[i]]] = FATE_TAKEN;
            changed = true;
        }
    }
    for (uint32_t test = 0; test < problem->covers.count; test++) {
        if (problem->costs[test] == 0) {
            fates[test] = FATE_TAKEN;
            changed = true;
        }
    }
    if (changed)
        problem_narrow(current, fates, NULL, choice);
    return changed;
}

void presolve(Problem **problem, Choice *choice, Effort *effort)
{
    do {
        effort->steps -= 10.0 * (double)sets_total(&(*problem)->covers);
        take_certain_tests(problem, choice);
        if (effort_left(effort))
            drop_implied_requirements(problem, false, effort);
    } while (effort_left(effort) && drop_included_tests(problem, effort));
}

void presolve_for_order(Problem **problem, Effort *effort)
{
    do
        drop_implied_requirements(problem, true, effort);
    while (drop_included_tests(problem, effort));
}
