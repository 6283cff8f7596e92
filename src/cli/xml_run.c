#include "cli/xml_run.h"

#include "base/progress.h"
#include "cli/arguments.h"
#include "cli/database.h"
#include "cli/gates.h"
#include "cli/terminal.h"
#include "db/files/records.h"
#include "report/report.h"
#include "report/xml.h"
#include "xml/analysis.h"
#include "xml/folder.h"

enum { MESSAGE_SIZE = 400, MOST_FOR_COVERAGE = 10000, MOST_FRUITLESS = 40 };

static XmlSpec *read_spec(const Settings *settings, GError **error)
{
    if (settings->operands->len)
        return xml_spec_read(settings->operands->pdata[0], error);
    error_set(error, ERROR_INPUT, "name a DTD, an XML Schema, or a specification in YAML");
    return NULL;
}

/* `target` may be NULL. */
static bool read_members(const Settings *settings, XmlSpec *spec, XmlTarget *target, GError **error)
{
    const XmlRule *rule = xml_spec_first_query(spec);
    if (!rule)
        return true;
    if (!settings->db && !(settings->command && settings->schema->len))
        return error_set(error, ERROR_INPUT, "%s: this query needs a database; name it with --db",
                         rule->origin);
    g_autoptr(Db) db =
        settings->db ? database_open_to_read(settings->db, error) : xml_target_database(target, error);
    return db && xml_spec_query(spec, db, error);
}

static void warn_of_idle_rules(const XmlSpec *spec, bool with_responses)
{
    FOR_EACH(const XmlRule, rule, spec->rules)
        if (rule->origin && !rule->applied && (with_responses || !rule->of_response))
            terminal_print(stderr, STYLE_WARNING,
                           "warning: %s: no message had the fields of this constraint\n", rule->origin);
}

static XmlValues *values_for(const Settings *settings, XmlSpec *spec, GError **error)
{
    int64_t now;
    return settings_read_now(settings, &now, error) ? xml_values_new(settings->seed, now, &spec->arena)
                                                    : NULL;
}

/* Without --count, a folder gets as many messages as show something new. */
static bool write_messages(const Settings *settings, XmlGenerator *generator, XmlFolder *folder,
                           int64_t *written, GError **error)
{
    bool until_covered = settings->count < 0 && folder;
    int64_t count = until_covered ? MOST_FOR_COVERAGE : settings->count < 0 ? 1 : settings->count;
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(Progress) progress = folder && !until_covered ? progress_new((uint64_t)count) : NULL;
    size_t shown = 0, total = 1;
    for (int fruitless = 0; *written < count && shown < total && fruitless < MOST_FRUITLESS;) {
        size_t before = shown;
        if (!xml_generate(generator, text, error))
            return false;
        if (until_covered)
            xml_generator_coverage(generator, &shown, &total);
        fruitless = until_covered && shown == before && *written ? fruitless + 1 : 0;
        if (fruitless)
            continue;
        if (folder ? !xml_folder_add(folder, text->str) || xml_folder_has_failed(folder)
                   : fputs(text->str, stdout) < 0)
            break;
        ++*written;
        progress_advance(progress, "messages", 1);
    }
    return true;
}

ExitStatus xml_run_generate(const Settings *settings, GError **error)
{
    if (settings->operands->len > 1) {
        error_set(error, ERROR_INPUT, "name one schema; it may import the others");
        return EXIT_USAGE;
    }
    g_autoptr(XmlSpec) spec = read_spec(settings, error);
    XmlElement *root =
        spec ? xml_grammar_root(spec->grammar, settings->root ? settings->root : spec->request, error) : NULL;
    XmlValues *values =
        root && read_members(settings, spec, NULL, error) ? values_for(settings, spec, error) : NULL;
    const char *path = g_strcmp0(settings->xml_output, "-") ? settings->xml_output : NULL;
    XmlFolder *folder =
        values && path ? xml_folder_open(path, "message", settings->count, settings->jobs, error) : NULL;
    if (!values || (path && !folder))
        return EXIT_USAGE;
    g_autoptr(XmlGenerator) generator = xml_generator_new(spec, root, MESSAGE_SIZE, settings->seed, values);
    int64_t written = 0;
    bool done = write_messages(settings, generator, folder, &written, error);
    if (!(folder ? xml_folder_close(folder, done, error) : done))
        return EXIT_TROUBLE;
    size_t shown, total;
    xml_generator_coverage(generator, &shown, &total);
    warn_of_idle_rules(spec, false);
    if (settings->json)
        fprintf(folder ? stdout : stderr,
                "{\"messages\": %" G_GINT64_FORMAT ", \"covered\": %zu, \"goals\": %zu}\n", written, shown,
                total);
    else if (folder)
        fprintf(
            stderr, "%s message%s in %s, covering %zu of %zu choices, optional parts, bounds and values\n",
            terminal_number((uint64_t)written, &spec->arena), written == 1 ? "" : "s", path, shown, total);
    return EXIT_CLEAN;
}

static ExitStatus show_listing(const Settings *settings, const XmlAnalysis *analysis)
{
    g_autoptr(GString) json = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(settings->json ? analysis->listing->str : "", "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", 3);
        int first = settings->xml_output != NULL;
        records_append_json_text(g_string_append(json, "{\"file\": "), first ? cells[0] : NULL);
        records_append_json_text(g_string_append(json, ", \"constraint\": "), cells[first]);
        records_append_json_text(g_string_append(json, ", \"change\": "), cells[first + 1]);
        g_string_append(json, "}\n");
    }
    fputs(settings->json ? json->str : analysis->listing->str, stdout);
    fprintf(stderr, "%zu mutants of %zu message%s\n", analysis->mutants, analysis->messages,
            analysis->messages == 1 ? "" : "s");
    return EXIT_CLEAN;
}

static ExitStatus show_results(const Settings *settings, const XmlAnalysis *analysis, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    (settings->json ? report_summary_json : report_xml)(analysis->store, text);
    if (analysis->added || analysis->refused)
        fprintf(stderr, "Messages added for further constraints: %zu accepted, %zu refused%s\n",
                analysis->added, analysis->refused,
                analysis->cut_short ? ". A higher --count adds more" : "");
    if (!analysis->killed)
        terminal_print(stderr, STYLE_WARNING,
                       "warning: no mutant was killed. If the target refused the originals "
                       "too, say how it refuses with \"refused\" in a specification\n");
    fputs(text->str, stdout);
    if (xml_target_is_down(analysis->target))
        terminal_print(stderr, STYLE_BAD, "the service stopped listening, so the run is incomplete\n");
    g_auto(Arena) arena = {0};
    bool found = analysis->killed < analysis->mutants || store_findings(analysis->store, &arena)->len > 0;
    ExitStatus status = gates_check(settings, analysis->store, error);
    bool is_gated = (settings->min > 0 || settings->baseline) && !xml_target_is_down(analysis->target);
    return status == EXIT_CLEAN && !is_gated && (found || xml_target_is_down(analysis->target))
               ? EXIT_FINDINGS
               : status;
}

static bool check_options(const Settings *settings, GError **error)
{
    static const char *const for_targets[] = {"save", "min", "baseline", "timeout", "mask"};
    if (arguments_typed(settings, "url") && settings->command)
        return error_set(error, ERROR_INPUT, "--url and a command exclude each other; choose one");
    if (arguments_typed(settings, "header") && (settings->command || !settings->url))
        return error_set(error, ERROR_INPUT, "--header needs --url");
    for (size_t i = 0; i < G_N_ELEMENTS(for_targets); i++)
        if (arguments_typed(settings, for_targets[i]) && !settings->command && !settings->url)
            return error_set(error, ERROR_INPUT, "--%s needs a target: --url URL, or -- COMMAND",
                             for_targets[i]);
    return true;
}

ExitStatus xml_run_mutate(const Settings *settings, GError **error)
{
    bool has_target = settings->command || settings->url;
    if (!check_options(settings, error))
        return EXIT_USAGE;
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(XmlSpec) spec = read_spec(settings, error);
    g_autoptr(XmlTarget) target = spec && has_target ? xml_target_open(settings, error) : NULL;
    if (!spec || (has_target && !target) || !read_members(settings, spec, target, error))
        return EXIT_USAGE;
    g_autofree char *path = store_path(1, 1), *folder = g_get_current_dir();
    g_autoptr(Store) store = target ? store_create(path, error) : NULL;
    g_autoptr(GString) listing = g_string_new(NULL);
    XmlAnalysis analysis = {settings, spec, NULL, target, store, .listing = listing};
    if ((target && !store) || !(analysis.values = values_for(settings, spec, error)) ||
        !xml_analyse(&analysis, error))
        return EXIT_TROUBLE;
    warn_of_idle_rules(spec, has_target);
    if (!target)
        return show_listing(settings, &analysis);
    /* The rest of the command line may hold secrets, in headers. */
    const char *const arguments[] = {xml_mutate_command.name, NULL};
    store_set_run(store, &(StoreRun){folder, arguments, "none", 1, 1, g_timer_elapsed(timer, NULL)});
    return store_commit(store, error) ? show_results(settings, &analysis, error) : EXIT_TROUBLE;
}
