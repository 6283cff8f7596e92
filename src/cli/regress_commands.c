/* reduce, prioritize and score. */
#include "cli/command.h"
#include "cli/regress_input.h"
#include "regress/names.h"
#include "regress/regress.h"
#include "report/pieces.h"

enum { DEFAULT_SECONDS = 10 };

typedef struct {
    const Settings *settings;
    Matrix *matrix, *faults;
    Strategy strategy;
    GArray *tests;
    json_t *figures;
    GString *summary;
} Job;

static void job_clear(Job *job)
{
    matrix_free(job->matrix);
    matrix_free(job->faults);
    json_decref(job->figures);
    if (job->tests)
        g_array_unref(job->tests);
    if (job->summary)
        g_string_free(job->summary, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

/* `others` counts the operands after the matrix. */
static bool check_usage(const Settings *settings, guint others, GError **error)
{
    const GPtrArray *operands = settings->operands;
    if (operands->len < others || operands->len > others + 1)
        return error_set(error, ERROR_INPUT,
                         others ? "name a matrix, or none, and then a file with the order"
                                : "name one matrix at most");
    if (settings->method == METHOD_BEST && settings->metric != METRIC_RATIO)
        return error_set(error, ERROR_INPUT, "--by is for the classic methods; choose one with --method");
    return true;
}

static bool job_start(Job *job, const Settings *settings, guint others, bool reduces, GError **error)
{
    const GPtrArray *operands = settings->operands;
    if (!check_usage(settings, others, error))
        return false;
    *job = (Job){settings, .figures = json_object(), .summary = g_string_new(NULL),
                 .strategy = {settings->method, settings->metric,
                              settings->time > 0 ? settings->time : DEFAULT_SECONDS, settings->seed}};
    job->matrix = regress_input(settings, operands->len > others ? operands->pdata[0] : NULL, reduces, error);
    g_autoptr(GString) notes = g_string_new(NULL);
    if (job->matrix && settings->faults)
        job->faults = matrix_read_faults(job->matrix, settings->faults, notes, error);
    fputs(notes->str, stderr);
    if (!job->matrix || (settings->faults && !job->faults))
        return false;
    return others || settings->method <= METHOD_GREEDY || job->matrix->names->len <= MOST_CLASSIC_TESTS ||
           error_set(error, ERROR_INPUT, "this method takes %d tests at most; choose greedy or best",
                     MOST_CLASSIC_TESTS);
}

static void add_real(Job *job, const char *key, double value)
{
    json_object_set_new(job->figures, key, json_real(value));
}

static void add_count(Job *job, const char *key, uint32_t count)
{
    json_object_set_new(job->figures, key, json_integer(count));
}

static Score describe_choice(Job *job)
{
    const Problem *problem = &job->matrix->problem;
    g_autoptr(GArray) all = list_up_to(problem->covers.count);
    Score score = regress_score(problem, job->tests);
    double total = problem_cost(problem, all);
    g_string_append_printf(job->summary, "%u of %u tests, cost %.10g of %.10g, %u of %u requirements",
                           job->tests->len, all->len, score.cost, total, score.covered,
                           problem->coverers.count);
    add_count(job, "count", job->tests->len);
    add_count(job, "total_count", all->len);
    add_real(job, "cost", score.cost);
    add_real(job, "total_cost", total);
    add_count(job, "covered", score.covered);
    add_count(job, "requirements", problem->coverers.count);
    if (job->faults) {
        uint32_t found = regress_score(&job->faults->problem, job->tests).covered;
        g_string_append_printf(job->summary, ", %u of %u faults", found, job->faults->problem.coverers.count);
        add_count(job, "faults_found", found);
        add_count(job, "faults", job->faults->problem.coverers.count);
    }
    g_string_append_c(job->summary, '\n');
    return score;
}

static void describe_order(Job *job)
{
    Score score = describe_choice(job);
    g_string_append_printf(job->summary, "CE %.6f, CEu %.6f", score.ce, score.ce_u);
    add_real(job, "ce", score.ce);
    add_real(job, "ce_u", score.ce_u);
    if (job->faults) {
        double apfd = regress_score(&job->faults->problem, job->tests).apfd;
        g_string_append_printf(job->summary, ", APFD %.6f", apfd);
        add_real(job, "apfd", apfd);
    }
    g_string_append_c(job->summary, '\n');
}

static ExitStatus print_figures(const Job *job)
{
    json_dumpf(job->figures, stdout, JSON_REAL_PRECISION(15));
    putchar('\n');
    return EXIT_CLEAN;
}

static ExitStatus print_tests(Job *job, GError **error)
{
    if (job->settings->json) {
        json_t *names = json_array();
        for (guint i = 0; i < job->tests->len; i++)
            json_array_append_new(names, report_json_text(job->matrix->names->pdata[list_at(job->tests, i)]));
        json_object_set_new(job->figures, "tests", names);
        return print_figures(job);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (!names_append(text, job->matrix, job->tests, job->settings->name_format, error))
        return EXIT_USAGE;
    fputs(text->str, stdout);
    fflush(stdout);
    fputs(job->summary->str, stderr);
    return EXIT_CLEAN;
}

static ExitStatus run_reduce(const Settings *settings, GError **error)
{
    g_auto(Job) job = {0};
    if (!job_start(&job, settings, 0, true, error))
        return EXIT_USAGE;
    Reduction result = regress_reduce(&job.matrix->problem, &job.strategy);
    job.tests = result.tests;
    describe_choice(&job);
    json_object_set_new(job.figures, "optimal", json_boolean(result.optimal));
    if (settings->method != METHOD_BEST)
        return print_tests(&job, error);
    add_real(&job, "bound", result.bound);
    if (result.optimal)
        g_string_append(job.summary, "proven optimal\n");
    else
        g_string_append_printf(job.summary,
                               "the time ran out; no subset costs under %.10g, which is %.2f%% less\n",
                               result.bound, 100 * (1 - result.bound / result.cost));
    return print_tests(&job, error);
}

static ExitStatus run_prioritize(const Settings *settings, GError **error)
{
    g_auto(Job) job = {0};
    if (!job_start(&job, settings, 0, false, error))
        return EXIT_USAGE;
    job.tests = regress_prioritize(&job.matrix->problem, &job.strategy, settings->budget);
    describe_order(&job);
    return print_tests(&job, error);
}

static ExitStatus run_score(const Settings *settings, GError **error)
{
    g_auto(Job) job = {0};
    const GPtrArray *operands = settings->operands;
    if (!job_start(&job, settings, 1, false, error) ||
        !(job.tests = matrix_read_order(job.matrix, operands->pdata[operands->len - 1], error)))
        return EXIT_USAGE;
    describe_order(&job);
    if (settings->json)
        return print_figures(&job);
    fputs(job.summary->str, stdout);
    return EXIT_CLEAN;
}

#define MATRIX_HELP                                                                                          \
    "It reads the recorded run, --lcov files, or a matrix: a line for each test with its name, a tab,\n"     \
    "its cost, a tab, and its requirements."

const Command reduce_command = {
    .name = "reduce",
    .operands = "[MATRIX.tsv]",
    .summary = "Print the cheapest tests that cover all that the suite does",
    .description =
        "Prints the cheapest subset that keeps every requirement, and whether that is proven.\n" MATRIX_HELP,
    .examples = (const char *const[]){"> smoke.txt", "matrix.tsv --time 1m",
                                      "--lcov coverage/ --junit results.xml --format pytest", NULL},
    .only_reads = true,
    .option_sets = OPTIONS_MATRIX | OPTIONS_CHOOSE,
    .other_options = (const char *const[]){"seed", "shard", "json", NULL},
    .run = run_reduce,
};

const Command prioritize_command = {
    .name = "prioritize",
    .operands = "[MATRIX.tsv]",
    .summary = "Print the tests in the order that covers most soonest",
    .description =
        "Prints every test, ordered for coverage effectiveness with their costs counted.\n" MATRIX_HELP,
    .examples = (const char *const[]){"> order.txt", "--budget 2m", "--since origin/main",
                                      "--migration 0042_drop_note.sql", NULL},
    .only_reads = true,
    .option_sets = OPTIONS_MATRIX | OPTIONS_CHOOSE,
    .other_options = (const char *const[]){"budget", "seed", "shard", "json", NULL},
    .run = run_prioritize,
};

const Command score_command = {
    .name = "score",
    .operands = "[MATRIX.tsv] ORDER.txt",
    .summary = "Measure how soon an order of tests covers requirements and finds faults",
    .description = "Prints CE and CEu of the tests that ORDER.txt names, one a line, and with --faults "
                   "APFD.\n" MATRIX_HELP,
    .examples = (const char *const[]){"order.txt", "matrix.tsv order.txt --faults faults.tsv --json", NULL},
    .only_reads = true,
    .option_sets = OPTIONS_MATRIX,
    .other_options = (const char *const[]){"shard", "json", NULL},
    .run = run_score,
};
