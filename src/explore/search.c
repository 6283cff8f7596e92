/* Which branch to try next. */
#include "explore/search.h"

enum {
    CHARACTERS_APART = 20,
    RUNS_PER_SCAN = 8,
    CONDITIONS_PER_RUN = 16,
    LEAST_PATIENCE = 120,
    PATIENCE_WITH_ROWS = 30,
    EAGER_ATTEMPTS = 4,
    EDGE_ATTEMPTS = 24,
    CONTEXT_ATTEMPTS = 3,
    PATH_ATTEMPTS = 8,
    ROWS_ATTEMPTS = 2,
    MOST_KEPT_TERMS = 600000
};

bool search_is_over(const Search *search)
{
    return search->failure || g_get_monotonic_time() >= search->deadline;
}

bool search_is_new(Search *search, uint64_t hash)
{
    return g_hash_table_add(search->known, GSIZE_TO_POINTER(hash));
}

static uint64_t feature_of(const Site *site, size_t outcome, uint64_t context)
{
    return random_at(random_at(random_at(1, site->number), outcome), context);
}

/* One test in a loop may compare an input with many words, or look at many of its characters. Each counts. */
static uint64_t branch_feature(const Term *branch, size_t outcome)
{
    const Term *order = branch->a->from_rows ? NULL : term_find(branch->a, TRACE_ORDER);
    const Term *character = branch->a->from_rows ? NULL : term_find(branch->a, TRACE_CHARACTER);
    uint64_t detail = order       ? (order->a->inputs ? order->b : order->a)->hash
                      : character ? MIN(character->x, CHARACTERS_APART)
                                  : 0;
    return feature_of(branch->site, outcome, branch->x + detail);
}

static size_t outcome_taken(const Term *branch)
{
    return branch->op == TRACE_HAZARD ? 0 : (size_t)branch->value;
}

static uint64_t task_feature(const Task *task)
{
    return branch_feature(task->run->trace->branches->pdata[task->branch], task->outcome);
}

/* NULL for a hazard, and for the rows that a library gives a callback. */
static Edge *task_edge(const Task *task)
{
    const Term *branch = task->run->trace->branches->pdata[task->branch];
    return branch->op == TRACE_BRANCH && task->outcome < branch->site->edge_count
               ? &branch->site->edges[task->outcome]
               : NULL;
}

static void release(Search *search, Run *run)
{
    if (run && --run->holders == 0) {
        search->kept_terms -= run->trace->size;
        trace_free(run->trace);
        g_free(run);
    }
}

static Rank rank_of(const Search *search, const Task *task)
{
    const Edge *edge = task_edge(task);
    void *feature = GSIZE_TO_POINTER(task_feature(task));
    unsigned attempts = GPOINTER_TO_UINT(g_hash_table_lookup(search->attempts, feature));
    if (edge && !edge->is_taken)
        return edge->attempts < EAGER_ATTEMPTS  ? RANK_EDGE
               : edge->attempts < EDGE_ATTEMPTS ? RANK_PATH
                                                : RANKS;
    if (!g_hash_table_contains(search->features, feature))
        return attempts < CONTEXT_ATTEMPTS ? RANK_CONTEXT : RANKS;
    /* A question about a total reads a whole table. */
    const Term *branch = task->run->trace->branches->pdata[task->branch];
    return attempts < (term_find(branch->a, TRACE_ACCUMULATE) ? 1 : PATH_ATTEMPTS) ? RANK_PATH : RANKS;
}

static void add_task(Search *search, Rank rank, Task task)
{
    if (rank == RANKS)
        return;
    if (task.run)
        task.run->holders++;
    g_queue_push_tail(&search->queues[rank], g_memdup2(&task, sizeof task));
}

void search_add_input(Search *search, Rank rank, Input *input)
{
    add_task(search, rank, (Task){.input = input});
}

/* A task is new if the set of outcomes before it is. So a loop offers its branches a few times, not each
 * time. */
static void add_tasks(Search *search, Run *run)
{
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    uint64_t path = run->input->given ? g_str_hash(run->input->given) : 0;
    FOR_EACH(const Term, branch, run->trace->branches) {
        const Site *site = branch->site;
        size_t taken = outcome_taken(branch);
        uint64_t place = random_at(path, branch->a->inputs | branch->a->keys),
                 feature = branch_feature(branch, taken);
        search_is_new(search, random_at(place, feature));
        const Term *fact = condition_of(branch->a, true).term;
        bool is_later_row = fact->op == TRACE_HAS_ROW && fact->x > 0;
        for (size_t outcome = 0; outcome < MAX(site->edge_count, 2); outcome++) {
            Task task = {run, branch_at, outcome, NULL};
            if (outcome == taken || !search_is_new(search, random_at(place, task_feature(&task))))
                continue;
            Edge *edge = task_edge(&task);
            Rank rank = rank_of(search, &task);
            if (edge)
                edge->miss = MAX(edge->miss, MISS_UNTRIED);
            if (rank == RANK_EDGE ||
                (search->kept_terms < MOST_KEPT_TERMS && (rank < RANK_PATH || !is_later_row)))
                add_task(search, rank, task);
        }
        if (term_find(branch->a, TRACE_CHARACTER))
            feature = feature_of(site, taken, branch->x);
        if (g_hash_table_add(passed, GSIZE_TO_POINTER(feature)))
            path += feature;
    }
}

static bool add_feature(Search *search, GArray *features, uint64_t feature)
{
    if (features)
        g_array_append_val(features, feature);
    search->found |= feature == search->sought;
    return g_hash_table_add(search->features, GSIZE_TO_POINTER(feature));
}

/* In runs. Unlike time, it is the same on every machine. */
static size_t work_done(const Search *search)
{
    return search->result->runs + RUNS_PER_SCAN * advisor_scans(search->advisor) +
           search->conditions / CONDITIONS_PER_RUN;
}

/* Whether it has an edge left that another path may lead to. */
static bool is_open(const Site *site)
{
    for (const Edge *edge = site->edges; edge < site->edges + site->edge_count; edge++)
        if (!edge->is_taken && edge->miss != MISS_IMPOSSIBLE &&
            !(edge->miss == MISS_CONSTANT && *site->library))
            return true;
    return false;
}

static void *cause_of(const Term *branch)
{
    return GSIZE_TO_POINTER(feature_of(branch->site, 0, branch->x));
}

static void note_causes(Search *search, const Trace *trace)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) causes = g_ptr_array_new();
    for (guint i = 0, next = 0; i < trace->passages->len; i++) {
        const Passage *passage = &g_array_index(trace->passages, Passage, i);
        Site *site = passage->edge->site;
        for (; next < passage->branches; next++)
            if (g_hash_table_add(seen, cause_of(trace->branches->pdata[next])))
                g_ptr_array_add(causes, cause_of(trace->branches->pdata[next]));
        if (!is_open(site))
            continue;
        if (!site->causes)
            site->causes =
                arena_own(search->arena, g_hash_table_new(NULL, NULL), (GDestroyNotify)g_hash_table_unref);
        FOR_EACH(void, cause, causes)
            g_hash_table_add(site->causes, cause);
    }
}

/* `features` gets what a set of inputs must keep: edges, and the calls behind those that inputs decide. */
static bool note_coverage(Search *search, const Run *run, GArray *features)
{
    const Trace *trace = run->trace;
    bool has_gained = false;
    for (guint i = 0; i < trace->passages->len; i++) {
        const Passage *passage = &g_array_index(trace->passages, Passage, i);
        const Site *site = passage->edge->site;
        size_t outcome = (size_t)(passage->edge - site->edges);
        search->result->edges_taken += !passage->edge->is_taken;
        progress_advance(search->progress, NULL, !passage->edge->is_taken);
        passage->edge->is_taken = true;
        for (size_t other = 0; other < site->edge_count; other++)
            site->edges[other].miss = MAX(site->edges[other].miss, MISS_CONSTANT);
        has_gained |= add_feature(search, features, feature_of(site, outcome, UINT64_MAX));
        has_gained |= add_feature(search, NULL, feature_of(site, outcome, passage->context));
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    FOR_EACH(const Term, branch, trace->branches) {
        uint64_t feature = branch_feature(branch, outcome_taken(branch));
        bool must_stay =
            branch->op == TRACE_BRANCH && !run->input->given && !term_find(branch->a, TRACE_CHARACTER);
        if (g_hash_table_add(seen, GSIZE_TO_POINTER(feature)))
            has_gained |= add_feature(search, must_stay ? features : NULL, feature);
    }
    return has_gained;
}

/* Tracing takes time and stack, so a run without it must show the problem too. */
static const char *new_problem(Search *search, const Run *run, const CaseResult *traced)
{
    const char *problem = program_problem(traced);
    const Site *site = run->trace->last_site;
    if (!problem)
        return NULL;
    if (site && !traced->process.timed_out)
        add_feature(search, NULL, feature_of(site, true, 0));
    /* A loop may be stopped anywhere within it. */
    uint64_t place = !site ? 0 : traced->process.timed_out ? g_str_hash(site->function) : site->number;
    g_auto(CaseResult) plain = {0};
    if (!search_is_new(search, random_at(place, g_str_hash(problem))) ||
        !program_run(search->program, run->input, false, &plain, &search->failure))
        return NULL;
    return program_problem(&plain);
}

static bool keeps_fixed_arguments(const Search *search, const Input *input)
{
    const GPtrArray *arguments = input->texts[TRACE_ARGUMENT], *first = search->first->texts[TRACE_ARGUMENT];
    if (search->settings->function && arguments->len != first->len)
        return false;
    FOR_EACH(const char, argument, first)
        if ((search->settings->function || argument_at < search->settings->fixed_arguments) &&
            (argument_at >= arguments->len || !g_str_equal(argument, arguments->pdata[argument_at])))
            return false;
    return true;
}

bool search_try(Search *search, const Input *input)
{
    if ((search->result->runs && search_is_over(search)) || !keeps_fixed_arguments(search, input) ||
        !search_is_new(search, input_hash(input)))
        return search->found;
    g_auto(CaseResult) result = {0};
    Trace *trace = program_trace(search->program, input, &result, &search->failure);
    if (!trace)
        return false;
    Exploration *exploration = search->result;
    if (exploration->runs++ == 0)
        search->progress = progress_new(exploration->sites.edge_count);
    Run *run = g_new(Run, 1);
    *run = (Run){input_edit(input, NULL, &trace->arena), trace, 1};
    search->kept_terms += trace->size;
    g_autoptr(GArray) features = g_array_new(false, false, sizeof(uint64_t));
    bool has_gained = note_coverage(search, run, features) || exploration->runs == 1;
    const char *problem = new_problem(search, run, &result);
    if (has_gained || problem) {
        Find find = {input_edit(input, NULL, search->arena),
                     result.process.status,
                     problem,
                     trace->last_site,
                     arena_own(search->arena, g_array_ref(features), (GDestroyNotify)g_array_unref),
                     .is_unfit = program_problem(&result)};
        g_ptr_array_add(search->finds, arena_copy(search->arena, &find, sizeof find));
    }
    add_tasks(search, run);
    if (has_gained) {
        /* Rows gain one edge at a time, and a third more work for each would grow exponentially. */
        size_t work = work_done(search);
        search->work_limit = MAX(search->work_limit,
                                 work + (input->given ? PATIENCE_WITH_ROWS : MAX(LEAST_PATIENCE, work / 3)));
        note_causes(search, trace);
    }
    search_take_hints(search, run, has_gained);
    release(search, run);
    g_autofree char *label = g_strdup_printf("%zu of %zu branches, %zu runs", exploration->edges_taken,
                                             exploration->sites.edge_count, exploration->runs);
    progress_advance(search->progress, label, 0);
    return search->found;
}

/* Another way through a branch helps only an edge that comes after it, and only for so long. */
static bool may_help(const Search *search, const Task *task)
{
    if (work_done(search) > search->work_limit)
        return false;
    const Term *branch = task->run ? task->run->trace->branches->pdata[task->branch] : NULL;
    const Edge *edge = branch ? task_edge(task) : NULL;
    if (!branch || (edge && !edge->is_taken))
        return true;
    FOR_EACH(const Site, site, search->result->sites.all)
        if (site && site->causes && is_open(site) && g_hash_table_contains(site->causes, cause_of(branch)))
            return true;
    return false;
}

/* An edge that other calls have taken is worth rows too, since its result may be tested again. */
static bool needs_rows(Search *search, const Task *task)
{
    Edge *edge = task_edge(task);
    if (edge && !edge->is_taken)
        return edge->rows_attempts++ < ROWS_ATTEMPTS;
    const Term *branch = task->run->trace->branches->pdata[task->branch];
    return branch->op == TRACE_BRANCH &&
           !g_hash_table_contains(search->features, GSIZE_TO_POINTER(task_feature(task))) &&
           may_help(search, task) && search_is_new(search, random_at(task_feature(task), RANK_ROWS));
}

static void flip(Search *search, const Task *task, Rank rank)
{
    Edge *edge = task_edge(task);
    Rank now = rank_of(search, task);
    if (now > rank)
        add_task(search, now, *task);
    if (rank == RANK_ROWS ? !needs_rows(search, task) : now > rank)
        return;
    search->sought = task_feature(task);
    search->found = false;
    size_t taken = search->result->edges_taken;
    Miss miss = search_flip(search, task, rank == RANK_ROWS);
    void *feature = GSIZE_TO_POINTER(search->sought);
    unsigned attempts = GPOINTER_TO_UINT(g_hash_table_lookup(search->attempts, feature));
    g_hash_table_insert(search->attempts, feature,
                        GUINT_TO_POINTER(search->result->edges_taken > taken ? 0 : attempts + 1));
    if (search->found || search_is_over(search))
        return;
    if (edge) {
        edge->attempts++;
        edge->miss = MAX(edge->miss, miss);
    }
    if (rank != RANK_ROWS && miss >= MISS_NO_ROWS && !search->settings->no_new_rows &&
        !search->settings->no_auxiliary)
        add_task(search, RANK_ROWS, *task);
}

void search_run(Search *search)
{
    /* An empty input teaches little. Two digits also show a parser that adds them up. */
    if (search->settings->stdin_path && !search->first->texts[TRACE_LINE]->len) {
        Input *input = input_edit(search->first, NULL, search->arena);
        g_ptr_array_add(input->texts[TRACE_LINE], (void *)"12");
        search_add_input(search, RANK_EDGE, input);
    }
    search_try(search, search->first);
    for (Rank rank = 0; rank < RANKS;) {
        g_autofree Task *task = g_queue_pop_head(&search->queues[rank]);
        if (!task) {
            rank++;
            continue;
        }
        bool is_wanted = rank != RANK_PATH || may_help(search, task);
        if (is_wanted && search_is_over(search))
            search->result->ran_out_of_time = true;
        else if (is_wanted && task->run)
            flip(search, task, rank);
        else if (is_wanted)
            search_try(search, task->input);
        release(search, task->run);
        rank = 0;
    }
}
