/* The cheapest cover. What presolve leaves falls into independent pieces. Each gets turns of branch and bound
 * and of local search, with more steps every time, until it is proven or the time is up. */
#include "regress/search.h"

#include <math.h>

#define FIRST_STEPS 2e6
#define MOST_UNITS 1e11        /* of a cost, so that sums stay exact */
#define MOST_ITEMS_ON_PATH 3e7 /* in the problems that the branching holds at once */
enum { ROOT_PATIENCE = 20, NODE_PATIENCE = 4, MOST_DEPTH = 2000 };

typedef struct {
    Problem *problem; /* its ids are its own numbers */
    uint32_t *ids;
    GArray *best;
    double cost, bound;
    Choice path;
    Effort effort;
} Piece;

static void piece_free(void *data)
{
    Piece *piece = data;
    problem_free(piece->problem);
    g_free(piece->ids);
    g_array_unref(piece->best);
    g_array_unref(piece->path.tests);
    g_free(piece);
}

static bool is_proven(const Piece *piece)
{
    return piece->bound > highest_useful_bound(piece->cost);
}

/* `cover` is of `node`, and continues the path. */
static void offer(Piece *piece, const Problem *node, GArray *cover)
{
    problem_to_ids(node, cover);
    g_array_append_vals(cover, piece->path.tests->data, piece->path.tests->len);
    problem_prune(piece->problem, cover);
    double cost = problem_cost(piece->problem, cover);
    if (cost < piece->cost) {
        piece->cost = cost;
        list_assign(piece->best, cover);
    }
}

/* Completes the path greedily, with a discount on each test for its `share`, which may be NULL. */
static void complete(Piece *piece, const Problem *node, const double *share)
{
    g_autofree double *costs = g_new(double, node->covers.count + 1);
    for (uint32_t test = 0; test < node->covers.count; test++)
        costs[test] = node->costs[test] * (share ? 1.01 - share[test] : 1);
    Problem discounted = *node;
    discounted.costs = costs;
    g_autoptr(GArray) cover = list_new(), all = list_up_to(node->covers.count);
    greedy_cover(&discounted, (const uint32_t *)all->data, all->len, METRIC_RATIO, cover);
    offer(piece, node, cover);
    piece->effort.steps -= 10.0 * (double)sets_total(&node->covers) + 20.0 * cover->len;
}

static bool try_all(Piece *piece, const Problem *node)
{
    g_autoptr(GArray) cover = list_new();
    bool tried = enumerate_covers(node, piece->cost - piece->path.cost, cover, &piece->effort);
    if (cover->len)
        offer(piece, node, cover);
    return tried;
}

/* Gives a fate to the tests whose other fate would exceed `slack`, and counts them. */
static uint32_t fix_tests(const Problem *node, const Relaxation *relaxation, double slack, uint8_t *fates)
{
    uint32_t fixed = 0;
    for (uint32_t test = 0; test < node->covers.count; test++) {
        double extra = relaxation->extra[test];
        fates[test] = extra > slack ? FATE_DROPPED : -extra > slack ? FATE_TAKEN : FATE_OPEN;
        fixed += fates[test] != FATE_OPEN;
    }
    return fixed;
}

static uint32_t most_doubtful_test(const Problem *node, const Relaxation *relaxation, const uint8_t *fates)
{
    uint32_t best = 0;
    double most = -1;
    for (uint32_t test = 0; test < node->covers.count; test++) {
        double doubt = node->costs[test] * relaxation->share[test] * (1.1 - relaxation->share[test]);
        if (fates[test] == FATE_OPEN && doubt > most) {
            most = doubt;
            best = test;
        }
    }
    return best;
}

/* Whether it has ruled out every cheaper cover that continues the path. It frees `first`. */
static bool branch(Piece *piece, Problem *first, int depth, double items)
{
    g_autoptr(Problem) node = first;
    Choice *path = &piece->path;
    items += (double)sets_total(&node->covers);
    while (!node->lost) {
        if (!effort_left(&piece->effort) || depth > MOST_DEPTH || items > MOST_ITEMS_ON_PATH)
            return false;
        presolve(&node, path, &piece->effort);
        if (path->cost >= piece->cost)
            break;
        if (!node->coverers.count) {
            complete(piece, node, NULL);
            break;
        }
        g_auto(Relaxation) relaxation =
            relaxation_solve(node, piece->cost - path->cost, NODE_PATIENCE, &piece->effort);
        if (path->cost + relaxation.bound <= highest_useful_bound(piece->cost))
            complete(piece, node, relaxation.share);
        double slack = highest_useful_bound(piece->cost) - path->cost - relaxation.bound;
        if (slack < 0 || try_all(piece, node))
            break;
        g_autofree uint8_t *fates = g_malloc(node->covers.count);
        if (fix_tests(node, &relaxation, slack, fates) <= node->covers.count / 8) {
            uint32_t test = most_doubtful_test(node, &relaxation, fates), length = path->tests->len;
            double cost = path->cost;
            fates[test] = FATE_TAKEN;
            if (!branch(piece, problem_part(node, fates, NULL, path), depth + 1, items))
                return false;
            *path = (Choice){g_array_set_size(path->tests, length), cost};
            fates[test] = FATE_DROPPED;
        }
        problem_narrow(&node, fates, NULL, path);
    }
    return true;
}

/* The best cover so far, and the `width` most promising tests of each requirement. */
static Problem *core_of(const Piece *piece, const Relaxation *relaxation, uint32_t width)
{
    const Problem *problem = piece->problem;
    g_autoptr(GArray) order = list_up_to(problem->covers.count), core = g_array_copy(piece->best);
    list_sort_by(order, relaxation->extra);
    g_autofree uint32_t *times = g_new0(uint32_t, problem->coverers.count);
    for (guint i = 0; i < order->len; i++) {
        bool wanted = false;
        SET_EACH(requirement, &problem->covers, list_at(order, i))
            wanted |= times[*requirement]++ < width;
        if (wanted)
            list_add(core, list_at(order, i));
    }
    return problem_of(problem, core);
}

static void take_turn(Piece *piece, int turn, uint64_t seed)
{
    static const uint32_t widths[] = {5, 3, 10};
    double steps = FIRST_STEPS * pow(1.5, turn);
    piece->effort.steps = 100 * steps;
    piece->path = (Choice){g_array_set_size(piece->path.tests, 0), 0};
    g_auto(Relaxation) relaxation =
        relaxation_solve(piece->problem, piece->cost, ROOT_PATIENCE, &piece->effort);
    piece->bound = MAX(piece->bound, relaxation.bound);
    if (is_proven(piece) || !effort_left(&(Effort){1, piece->effort.deadline}))
        return;
    complete(piece, piece->problem, relaxation.share);
    g_autoptr(Problem) core = core_of(piece, &relaxation, widths[turn % 3]);
    g_autoptr(GArray) cover = g_array_copy(piece->best);
    problem_from_ids(core, cover);
    piece->effort.steps = MIN(steps, steps / 2e4 * (double)sets_total(&core->covers));
    exchange_for_cost(core, cover, piece->bound, seed + (uint64_t)turn, &piece->effort);
    offer(piece, core, cover);
    piece->effort.steps = steps;
    if (!is_proven(piece) && branch(piece, problem_part(piece->problem, NULL, NULL, NULL), 0, 0))
        piece->bound = piece->cost;
}

static Piece *piece_new(Problem *problem, int64_t deadline)
{
    Piece *piece = g_new(Piece, 1);
    *piece = (Piece){problem, problem->ids, list_new(), G_MAXDOUBLE, 0, {list_new(), 0}, {0, deadline}};
    problem->ids = (uint32_t *)g_array_free(list_up_to(problem->covers.count), FALSE);
    piece->bound = relaxation_start_prices(problem);
    complete(piece, problem, NULL);
    return piece;
}

/* Numbers the connected groups of tests from 1, and counts them. */
static uint32_t label_groups(const Problem *problem, uint32_t *labels)
{
    g_autofree bool *seen = g_new0(bool, problem->coverers.count + 1);
    g_autoptr(GArray) queue = list_new();
    uint32_t count = 0;
    for (uint32_t first = 0, next = 0; first < problem->covers.count; first++) {
        if (labels[first])
            continue;
        labels[first] = ++count;
        for (list_add(queue, first); next < queue->len; next++) {
            SET_EACH(requirement, &problem->covers, list_at(queue, next)) {
                if (seen[*requirement])
                    continue;
                seen[*requirement] = true;
                SET_EACH(test, &problem->coverers, *requirement) {
                    if (!labels[*test])
                        list_add(queue, *test);
                    labels[*test] = count;
                }
            }
        }
    }
    return count;
}

/* By halves, so that many pieces do not take quadratic time. It takes the problem over. */
static void split(Problem *problem, int64_t deadline, GPtrArray *pieces)
{
    g_autofree uint32_t *labels = g_new0(uint32_t, problem->covers.count + 1);
    uint32_t count = label_groups(problem, labels);
    if (count == 1) {
        g_ptr_array_add(pieces, piece_new(problem, deadline));
        return;
    }
    for (int half = 0; count && half < 2; half++) {
        g_autoptr(GArray) tests = list_new();
        for (uint32_t test = 0; test < problem->covers.count; test++)
            if ((labels[test] > count / 2) == half)
                list_add(tests, test);
        split(problem_of(problem, tests), deadline, pieces);
    }
    problem_free(problem);
}

/* A cost far above that of some whole cover would take all the digits from those that matter. */
static void cap_costs(Problem *problem)
{
    double enough = 0;
    for (uint32_t i = 0; i < problem->coverers.count; i++) {
        double least = G_MAXDOUBLE;
        SET_EACH(test, &problem->coverers, i)
            least = MIN(least, problem->costs[*test]);
        enough += least;
    }
    for (uint32_t test = 0; test < problem->covers.count; test++)
        if (problem->costs[test] > 2 * enough)
            problem->costs[test] = enough > 0 ? 2 * enough : 1;
}

/* Turns the costs into the smallest whole numbers in the same ratios, and returns what 1 then stands for. */
static double make_costs_whole(Problem *problem)
{
    double most = 0;
    for (uint32_t test = 0; test < problem->covers.count; test++)
        most = MAX(most, problem->costs[test]);
    double scale = pow(10, MIN(floor(log10(MOST_UNITS / MAX(most, 1e-30))), 30));
    int64_t divisor = 0;
    for (uint32_t test = 0; test < problem->covers.count; test++) {
        for (int64_t other = llround(problem->costs[test] * scale), rest; other; other = rest) {
            rest = divisor % other;
            divisor = other;
        }
    }
    divisor = MAX(divisor, 1);
    for (uint32_t test = 0; test < problem->covers.count; test++)
        problem->costs[test] = round(problem->costs[test] * scale) / (double)divisor;
    return (double)divisor / scale;
}

static Reduction search(const Problem *whole, const Strategy *strategy)
{
    int64_t deadline = strategy_deadline(strategy);
    Problem *problem = problem_part(whole, NULL, NULL, NULL);
    cap_costs(problem);
    double unit = make_costs_whole(problem);
    Choice choice = {list_new(), 0};
    presolve(&problem, &choice, &(Effort){MAX(strategy->seconds, 1) * 2e8, deadline});
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_with_free_func(piece_free);
    split(problem, deadline, pieces);
    bool proven = !pieces->len;
    for (int turn = 0; !proven && g_get_monotonic_time() < deadline; turn++) {
        proven = true;
        FOR_EACH(Piece, piece, pieces) {
            if (!is_proven(piece) && g_get_monotonic_time() < deadline)
                take_turn(piece, turn, strategy->seed);
            proven &= is_proven(piece);
        }
    }
    double bound = choice.cost;
    FOR_EACH(const Piece, piece, pieces) {
        bound += is_proven(piece) ? piece->cost : ceil(piece->bound - 1e-6);
        for (guint i = 0; i < piece->best->len; i++)
            list_add(choice.tests, piece->ids[list_at(piece->best, i)]);
    }
    /* Presolve took every free test. */
    g_autoptr(GArray) needed = list_new();
    greedy_cover(whole, (const uint32_t *)choice.tests->data, choice.tests->len, METRIC_RATIO, needed);
    problem_prune(whole, needed);
    list_assign(choice.tests, needed);
    return (Reduction){choice.tests, .bound = bound * unit, .optimal = proven};
}

Reduction regress_reduce(const Problem *problem, const Strategy *strategy)
{
    g_autoptr(GArray) all = list_up_to(problem->covers.count);
    Reduction result = {0};
    if (strategy->method == METHOD_BEST)
        result = search(problem, strategy);
    else
        classic_cover(problem, (const uint32_t *)all->data, all->len, strategy, result.tests = list_new());
    list_sort(result.tests);
    result.cost = problem_cost(problem, result.tests);
    result.bound = result.optimal ? result.cost : MIN(result.bound, result.cost);
    return result;
}
