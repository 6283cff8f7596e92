#include "xml/analysis.h"

#include "base/progress.h"
#include "base/text.h"
#include "xml/folder.h"
#include "xml/outline.h"
#include "xml/record.h"

enum { USUAL_ADDED = 200, ADDED_SIZE = 24, MOST_REFUSALS = 500, MOST_FRUITLESS = 50 };

typedef struct {
    XmlAnalysis *analysis;
    XmlGenerator *generator;
    XmlMutator *mutator;
    XmlFolder *folder;
    GPtrArray *accepted;  /* xmlDoc */
    GHashTable *refusals; /* the replies that killed mutants */
    const char *usual;    /* a reply to a given message */
    GPtrArray *cases, *command;
    Arena arena;
} Run;

/* A service may refuse in a way that only its replies to mutants reveal. */
static bool looks_refused(const Run *run, const XmlTrial *trial)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, run->refusals);
    for (void *refusal; g_hash_table_iter_next(&iterator, &refusal, NULL);)
        if (outline_fits(trial->outline, refusal))
            return true;
    return outline_complains(trial->first->body, run->usual ? run->usual : "");
}

static const char **list_mutants(Run *run, const GPtrArray *mutants, XmlTrial *trial)
{
    XmlAnalysis *analysis = run->analysis;
    const char **files = arena_new(&trial->arena, const char *, mutants->len + 1);
    FOR_EACH(const XmlMutant, mutant, mutants) {
        const XmlVerdict *verdict =
            trial->verdicts && mutant_at < trial->verdicts->len ? trial->verdicts->pdata[mutant_at] : NULL;
        g_autofree char *text = run->folder ? xml_patch_text(&mutant->patch) : NULL;
        if (text)
            files[mutant_at] = arena_strdup(&trial->arena, xml_folder_add(run->folder, text));
        g_string_append_printf(analysis->listing, "%s%s%s\t%s%s\n", run->folder ? files[mutant_at] : "",
                               run->folder ? "\t" : "", mutant->constraint, mutant->change,
                               !verdict          ? ""
                               : verdict->killed ? "\tkilled"
                                                 : "\tsurvived");
        analysis->mutants++;
        analysis->killed += verdict && verdict->killed;
        if (verdict && verdict->killed && verdict->exchange->succeeded &&
            g_hash_table_size(run->refusals) < MOST_REFUSALS)
            g_hash_table_add(run->refusals, (void *)outline_of_reply(verdict->exchange, &run->arena));
    }
    return run->folder ? files : NULL;
}

/* `name` is NULL for an added message, which need not be accepted. */
static bool examine(Run *run, xmlDoc *doc, const char *name, GError **error)
{
    XmlAnalysis *analysis = run->analysis;
    g_auto(XmlTrial) trial = {analysis->spec, .target = analysis->target};
    bool is_given = name;
    trial.text = xml_format(doc, &trial.arena);
    if (trial.target && !xml_trial_begin(&trial, error))
        return false;
    if (trial.refusal && is_given)
        return error_set(error, ERROR_INPUT, "%s: the target must accept the original, and did not: %s", name,
                         trial.refusal);
    name = is_given
               ? name
               : arena_printf(&trial.arena, "added message %zu", analysis->added + analysis->refused + 1);
    if (trial.target && !is_given && (trial.refusal || looks_refused(run, &trial))) {
        if (trial.first->trouble && run->folder)
            name = xml_folder_add_other(run->folder, arena_printf(&trial.arena, "%s.txt", name), trial.text,
                                        &trial.arena);
        if (trial.first->body)
            xml_record_trouble(analysis->store, name, &trial);
        analysis->refused++;
        return true;
    }
    const GPtrArray *mutants = xml_mutants(run->mutator, doc, !is_given, &trial.arena);
    if (trial.target && !xml_trial_judge(&trial, run->mutator, mutants, error))
        return false;
    const char **files = list_mutants(run, mutants, &trial);
    analysis->messages++;
    analysis->added += !is_given;
    g_ptr_array_add(run->accepted, arena_own(&run->arena, xmlCopyDoc(doc, 1), (GDestroyNotify)xmlFreeDoc));
    if (!trial.target)
        return true;
    run->usual = run->usual ? run->usual : arena_strdup(&run->arena, trial.first->body);
    xml_record(analysis->store, name, &trial, files);
    if (run->command)
        xml_add_cases(run->cases, name, &trial, run->command, !analysis->settings->command, &run->arena);
    return true;
}

static bool has_room(const Run *run)
{
    const XmlAnalysis *analysis = run->analysis;
    int64_t most = analysis->settings->count < 0 ? USUAL_ADDED : analysis->settings->count;
    return (int64_t)(analysis->added + analysis->refused) < most &&
           !(analysis->target && xml_target_is_down(analysis->target));
}

static bool examine_text(Run *run, const char *text, bool *novel, GError **error)
{
    g_autoptr(xmlDoc) doc = xml_parse(text, strlen(text), "added message", NULL);
    *novel = doc && xml_is_novel(run->mutator, doc);
    return !*novel || examine(run, doc, NULL, error);
}

/* One more part in an accepted message is likelier to be accepted than a new message, so those come first. */
static bool add_messages(Run *run, GError **error)
{
    g_autoptr(GString) generated = g_string_new(NULL);
    g_autoptr(Progress) progress = progress_new(USUAL_ADDED);
    size_t shown = 0, total = 1;
    guint base = 0;
    for (int fruitless = 0;
         has_room(run) && fruitless < MOST_FRUITLESS && (base < run->accepted->len || shown < total);) {
        g_auto(Arena) arena = {0};
        size_t before = shown;
        const char *text = NULL;
        if (base < run->accepted->len &&
            !(text = xml_grow(run->mutator, run->accepted->pdata[base], &arena))) {
            base++;
            continue;
        }
        if (!text && !xml_generate(run->generator, generated, run->accepted->len ? NULL : error))
            return run->accepted->len > 0;
        xml_generator_coverage(run->generator, &shown, &total);
        bool novel;
        if (!examine_text(run, text ? text : generated->str, &novel, error))
            return false;
        fruitless += !text && shown == before;
        progress_advance(progress, "adding messages", novel);
    }
    run->analysis->cut_short = run->analysis->settings->count < 0 && !has_room(run);
    return true;
}

/* Every given message is checked before anything is sent. */
static GPtrArray *read_messages(Run *run, GError **error)
{
    const XmlSpec *spec = run->analysis->spec;
    const GPtrArray *operands = run->analysis->settings->operands;
    GPtrArray *docs = arena_list(&run->arena);
    for (guint i = 1; i < operands->len; i++) {
        xmlDoc *doc = xml_read(operands->pdata[i], error);
        if (!doc)
            return NULL;
        g_ptr_array_add(docs, arena_own(&run->arena, doc, (GDestroyNotify)xmlFreeDoc));
        g_auto(Arena) arena = {0};
        const char *why = xml_check(spec, spec->grammar, doc, &arena);
        if (why && !error_set(error, ERROR_INPUT, "%s must be valid to be mutated: %s",
                              (char *)operands->pdata[i], why))
            return NULL;
    }
    return docs;
}

static bool run_all(Run *run, GError **error)
{
    XmlAnalysis *analysis = run->analysis;
    const Settings *settings = analysis->settings;
    const XmlSpec *spec = analysis->spec;
    const GPtrArray *docs = read_messages(run, error);
    if (!docs)
        return false;
    const char *name = settings->root ? settings->root : spec->request;
    XmlElement *root =
        docs->len && !name ? xml_global(spec->grammar, xml_payload(spec->grammar, docs->pdata[0])) : NULL;
    if ((!root && !(root = xml_grammar_root(spec->grammar, name, error))) ||
        (settings->xml_output &&
         !(run->folder = xml_folder_open(settings->xml_output, "mutant", 0, 1, error))))
        return false;
    run->generator = xml_generator_new(spec, root, ADDED_SIZE, settings->seed, analysis->values);
    run->mutator = xml_mutator_new(spec, run->generator, analysis->values, settings->seed, &run->arena);
    FOR_EACH(xmlDoc, doc, docs)
        if (!(analysis->target && xml_target_is_down(analysis->target)) &&
            !examine(run, doc, settings->operands->pdata[doc_at + 1], error))
            return false;
    if ((analysis->target || !docs->len || settings->count > 0) && !add_messages(run, error))
        return false;
    if (!analysis->messages)
        return error_set(error, ERROR_INPUT,
                         "no generated message was accepted; name one that the target accepts");
    if (run->folder)
        xml_folder_add_other(run->folder, "mutants.tsv", analysis->listing->str, &run->arena);
    return true;
}

bool xml_analyse(XmlAnalysis *analysis, GError **error)
{
    g_autoptr(GHashTable) refusals = g_hash_table_new(g_str_hash, g_str_equal);
    Run run = {.analysis = analysis, .refusals = refusals};
    run.accepted = arena_list(&run.arena);
    run.cases = arena_list(&run.arena);
    g_autofree char *home = analysis->settings->save ? g_path_get_dirname(analysis->settings->save) : NULL;
    run.command = home && analysis->target ? xml_target_command(analysis->target, home, &run.arena) : NULL;
    bool done = run_all(&run, error);
    done = (run.folder ? xml_folder_close(run.folder, done, error) : done) &&
           (!run.command || cases_save(run.cases, analysis->settings->save, error));
    xml_generator_free(run.generator);
    arena_clear(&run.arena);
    return done;
}
