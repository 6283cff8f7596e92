#include "regress/problem.h"

#include <stdlib.h>
#include <string.h>

GArray *list_up_to(uint32_t count)
{
    GArray *list = g_array_set_size(list_new(), count);
    for (uint32_t i = 0; i < count; i++)
        g_array_index(list, uint32_t, i) = i;
    return list;
}

void list_assign(GArray *list, const GArray *source)
{
    g_array_append_vals(g_array_set_size(list, 0), source->data, source->len);
}

static int by_number(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

void list_sort(GArray *list)
{
    g_array_sort(list, by_number);
}

static int by_key(const void *a, const void *b, void *data)
{
    const double *keys = data, left = keys[*(const uint32_t *)a], right = keys[*(const uint32_t *)b];
    return (left > right) - (left < right);
}

void list_sort_by(GArray *list, const double *keys)
{
    g_array_sort_with_data(list, by_key, (void *)keys);
}

static void sets_clear(Sets *sets)
{
    g_free(sets->starts);
    g_free(sets->items);
}

static Sets transpose(const Sets *sets, uint32_t count)
{
    size_t total = sets_total(sets);
    Sets result = {count, g_new0(size_t, count + (size_t)2), g_new(uint32_t, total + 1)};
    for (size_t i = 0; i < total; i++)
        result.starts[sets->items[i] + 2]++;
    for (uint32_t i = 0; i < count; i++)
        result.starts[i + 2] += result.starts[i + 1];
    for (uint32_t set = 0; set < sets->count; set++)
        SET_EACH(item, sets, set)
            result.items[result.starts[*item + 1]++] = set;
    return result;
}

enum { UNSEEN, WANTED, SETTLED };

/* Gives each requirement of the part its number plus 1, and the others 0. Returns the most items needed. */
static size_t renumber(const Problem *problem, const uint8_t *fates, const bool *settled, uint32_t *numbers,
                       Problem *part)
{
    size_t total = 0;
    for (uint32_t test = 0; test < problem->covers.count; test++) {
        Fate fate = fates ? fates[test] : FATE_OPEN;
        if (fate == FATE_DROPPED)
            continue;
        total += sets_size(&problem->covers, test);
        SET_EACH(requirement, &problem->covers, test)
            numbers[*requirement] |= fate == FATE_TAKEN ? SETTLED : WANTED;
    }
    for (uint32_t i = 0; i < problem->coverers.count; i++) {
        bool open = !(settled && settled[i]);
        part->lost |= open && numbers[i] == UNSEEN;
        numbers[i] = open && numbers[i] == WANTED ? ++part->coverers.count : 0;
        if (numbers[i])
            part->weights[numbers[i] - 1] = problem->weights ? problem->weights[i] : 1;
    }
    return total;
}

Problem *problem_part(const Problem *problem, const uint8_t *fates, const bool *settled, Choice *choice)
{
    size_t room = problem->covers.count + (size_t)1;
    Problem *part = g_new0(Problem, 1);
    g_autofree uint32_t *numbers = g_new0(uint32_t, problem->coverers.count + 1);
    part->lost = problem->lost;
    part->weights = g_new(double, problem->coverers.count + 1);
    part->costs = g_new(double, room);
    part->ids = g_new(uint32_t, room);
    Sets *covers = &part->covers;
    covers->starts = g_new0(size_t, room);
    covers->items = g_new(uint32_t, renumber(problem, fates, settled, numbers, part) + 1);
    size_t total = 0;
    for (uint32_t test = 0; test < problem->covers.count; test++) {
        uint32_t id = problem->ids ? problem->ids[test] : test;
        if (fates && fates[test] == FATE_TAKEN && choice) {
            list_add(choice->tests, id);
            choice->cost += problem->costs[test];
        }
        if (fates && fates[test] != FATE_OPEN)
            continue;
        SET_EACH(requirement, &problem->covers, test) {
            covers->items[total] = numbers[*requirement] - 1;
            total += numbers[*requirement] != 0;
        }
        if (total == sets_total(covers))
            continue;
        part->costs[covers->count] = problem->costs[test];
        part->ids[covers->count] = id;
        covers->starts[++covers->count] = total;
    }
    part->coverers = transpose(covers, part->coverers.count);
    if (!problem->coverers.starts) {
        sets_clear(covers);
        *covers = transpose(&part->coverers, covers->count);
    }
    return part;
}

Problem *problem_of(const Problem *problem, const GArray *tests)
{
    g_autofree uint8_t *fates = g_malloc(problem->covers.count + 1);
    memset(fates, FATE_DROPPED, problem->covers.count);
    for (guint i = 0; i < tests->len; i++)
        fates[list_at(tests, i)] = FATE_OPEN;
    Problem *part = problem_part(problem, fates, NULL, NULL);
    part->lost = false;
    return part;
}

void problem_narrow(Problem **problem, const uint8_t *fates, const bool *settled, Choice *choice)
{
    g_autoptr(Problem) whole = *problem;
    *problem = problem_part(whole, fates, settled, choice);
}

void problem_free(Problem *problem)
{
    if (!problem)
        return;
    sets_clear(&problem->covers);
    sets_clear(&problem->coverers);
    g_free(problem->costs);
    g_free(problem->ids);
    g_free(problem->weights);
    g_free(problem);
}

double problem_cost(const Problem *problem, const GArray *tests)
{
    double cost = 0;
    for (guint i = 0; i < tests->len; i++)
        cost += problem->costs[list_at(tests, i)];
    return cost;
}

void problem_to_ids(const Problem *problem, GArray *tests)
{
    for (guint i = 0; i < tests->len; i++)
        g_array_index(tests, uint32_t, i) = problem->ids[list_at(tests, i)];
}

void problem_from_ids(const Problem *problem, GArray *ids)
{
    guint kept = 0;
    for (guint i = 0; i < ids->len; i++) {
        uint32_t id = list_at(ids, i);
        const uint32_t *found = bsearch(&id, problem->ids, problem->covers.count, sizeof id, by_number);
        if (found)
            g_array_index(ids, uint32_t, kept++) = (uint32_t)(found - problem->ids);
    }
    g_array_set_size(ids, kept);
}

void problem_prune(const Problem *problem, GArray *tests)
{
    g_autofree uint32_t *times = g_new0(uint32_t, problem->coverers.count + 1);
    for (guint i = 0; i < tests->len; i++)
        SET_EACH(requirement, &problem->covers, list_at(tests, i))
            times[*requirement]++;
    list_sort_by(tests, problem->costs);
    for (guint i = tests->len; i-- > 0;) {
        bool needed = false;
        SET_EACH(requirement, &problem->covers, list_at(tests, i))
            needed |= times[*requirement] == 1;
        if (needed)
            continue;
        SET_EACH(requirement, &problem->covers, list_at(tests, i))
            times[*requirement]--;
        g_array_remove_index_fast(tests, i);
    }
}
