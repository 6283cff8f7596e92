#include "explore/search.h"

enum { DEFAULT_SECONDS = 60 };

/* Inputs that work come before those that need rows, and those before the ones that crash. */
static int tier_of(const Find *find)
{
    return find->is_unfit ? 2 : find->input->given != NULL;
}

static size_t count_features(const Find *find, GHashTable *holders, unsigned with)
{
    size_t count = 0;
    for (guint i = 0; i < find->features->len; i++)
        count += GPOINTER_TO_UINT(g_hash_table_lookup(
                     holders, GSIZE_TO_POINTER(g_array_index(find->features, uint64_t, i)))) == with;
    return count;
}

static void hold_features(const Find *find, GHashTable *holders, int change)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < find->features->len; i++) {
        void *feature = GSIZE_TO_POINTER(g_array_index(find->features, uint64_t, i));
        if (g_hash_table_add(seen, feature))
            g_hash_table_insert(
                holders, feature,
                GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(holders, feature)) + change));
    }
}

/* Each find added something when it was made, so the earliest are the likeliest to be redundant. */
static void keep_needed(const GPtrArray *finds, GPtrArray *kept)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    for (int tier = 0; tier <= 2; tier++) {
        FOR_EACH(const Find, find, finds)
            if (tier_of(find) == tier)
                hold_features(find, holders, 1);
        FOR_EACH(Find, find, finds) {
            bool is_last = !kept->len && find_at + 1 == finds->len;
            if (tier_of(find) == tier &&
                (find->problem || (!find->is_unfit && (is_last || count_features(find, holders, 1)))))
                g_ptr_array_add(kept, find);
            else if (tier_of(find) == tier)
                hold_features(find, holders, -1);
        }
    }
}

static bool make_cases(Search *search, GError **error)
{
    FOR_EACH(Find, find, search->result->finds) {
        find->test = program_case(search->program, find->input, search->arena);
        if (!search->settings->cases_output || find->problem)
            continue;
        CaseResult *result = arena_own(search->arena, arena_new(search->arena, CaseResult, 1),
                                       (GDestroyNotify)case_result_clear);
        if (!program_run(search->program, find->input, true, result, error))
            return false;
        find->test.expect = result->seen;
    }
    return true;
}

static bool run_search(Search *search, void (*show)(const char *sql), GError **error)
{
    const Settings *settings = search->settings;
    Exploration *result = search->result;
    if (!(search->first = program_first_input(settings, search->arena, error)) ||
        !(search->session = session_open(settings, error)) ||
        !(search->program = program_new(search->session, settings, &result->sites, error)))
        return false;
    search->advisor = advisor_new(search->session, settings, show);
    search->seconds = settings->time > 0 ? settings->time : DEFAULT_SECONDS;
    search->deadline = g_get_monotonic_time() + (int64_t)(search->seconds * G_TIME_SPAN_SECOND);
    search_run(search);
    g_clear_pointer(&search->progress, progress_free);
    result->queries = advisor_queries(search->advisor);
    result->warning = arena_strdup(search->arena, program_silence(search->program));
    keep_needed(search->finds, result->finds);
    return error_pass(error, g_steal_pointer(&search->failure)) && make_cases(search, error);
}

Exploration *explore(const Settings *settings, void (*show)(const char *sql), GError **error)
{
    g_autoptr(Exploration) result = g_new0(Exploration, 1);
    Arena *arena = &result->arena;
    result->sites = (Sites){arena, arena_list(arena), 0};
    result->finds = arena_list(arena);
    g_autoptr(GHashTable) features = g_hash_table_new(NULL, NULL), attempts = g_hash_table_new(NULL, NULL),
                          known = g_hash_table_new(NULL, NULL);
    Search search = {settings,
                     result,
                     arena,
                     .smt = smt_new(),
                     .features = features,
                     .attempts = attempts,
                     .known = known,
                     .finds = arena_list(arena)};
    bool done = run_search(&search, show, error);
    smt_free(search.smt);
    advisor_free(search.advisor);
    program_free(search.program);
    session_free(search.session);
    return done ? g_steal_pointer(&result) : NULL;
}
