/* Finds text or bytes that fit a domain. Candidates are offered from the most believable to the most general,
 * and the first that fits is taken. Those that only partly fit leave their good values in a pool. */
#include "values/parts.h"

#include "base/pattern.h"
#include "values/template.h"
#include "values/words.h"

enum {
    SAMPLES = 32,
    HOPELESS = 12,      /* samples without a fit, after which a believable candidate is given up */
    SIEVED = 256,       /* draws from a candidate that partly fits */
    POOL_LIMIT = 20000, /* of distinct values wanted */
    SMALL_PATTERN = 64,
    LONGEST = 16 << 20,
};

typedef struct {
    const Job *job;
    TemplateSpec spec;
    bool tiny; /* few enough distinct values to list them all */
    Pool pool;
    Arena scratch;
    Drawer *largest; /* of those that fit but have too few distinct values */
    Drawer *found;
} Search;

typedef enum {
    OFFER_WHOLE,  /* taken only if all of its samples fit */
    OFFER_MOSTLY, /* or sieved, if many do */
    OFFER_ANY,    /* or sieved as a last resort, if any does */
    OFFER_PROVEN, /* likewise, and if it is exact it fits the whole domain */
} Offer;

typedef struct {
    Drawer drawer;
    const Pattern *pattern;
    SqlValueKind kind;
    SqlLetterCase letter_case;
} Matching;

static SqlValue match_value(const Matching *matching, const char *text, size_t length, Arena *scratch)
{
    if (matching->letter_case != SQL_CASE_ANY) {
        char *copy = arena_strndup(scratch, text, length);
        for (size_t i = 0; i < length; i++)
            copy[i] = (char)(matching->letter_case == SQL_CASE_LOWER ? g_ascii_tolower(text[i])
                                                                     : g_ascii_toupper(text[i]));
        text = copy;
    }
    return sql_bytes(matching->kind, text, length);
}

static void draw_match(const Drawer *drawer, const Draw *draw, SqlValue *out)
{
    const Matching *matching = (const Matching *)drawer;
    size_t length;
    const char *text = pattern_draw(matching->pattern, draw->bits, draw->scratch, &length);
    *out = match_value(matching, text, length, draw->scratch);
}

static void nth_match(const Drawer *drawer, uint64_t index, const Draw *draw, SqlValue *out)
{
    const Matching *matching = (const Matching *)drawer;
    size_t length;
    const char *text = pattern_nth(matching->pattern, index, draw->scratch, &length);
    *out = match_value(matching, text, length, draw->scratch);
}

Drawer *pattern_drawer(const Job *job, const char *search)
{
    const SqlDomain *domain = job->spec.domain;
    const Pattern *pattern = pattern_new(
        search, domain->min_length, domain->max_length > LONGEST ? -1 : domain->max_length, job->arena, NULL);
    if (!pattern)
        return NULL;
    Matching matching = {{.draw = draw_match,
                          .nth = job->spec.distinct ? nth_match : NULL,
                          .capacity = pattern_capacity(pattern),
                          .exact = pattern_is_exact(pattern) && !domain->letter_case && !domain->trimmed,
                          .kind = "pattern"},
                         pattern,
                         domain->kind,
                         domain->letter_case};
    return arena_copy(job->arena, &matching, sizeof matching);
}

/* Whether the candidate's value at `index`, or its draw of that number, fits. */
static bool try_value(Search *search, const Drawer *candidate, uint64_t index, SqlValue *value)
{
    const Job *job = search->job;
    Draw draw = {random_at(job->spec.seed, index), random_at(~job->spec.seed, index), &search->scratch};
    arena_reset(&search->scratch);
    if (job->spec.distinct)
        candidate->nth(candidate, index, &draw, value);
    else
        candidate->draw(candidate, &draw, value);
    return sql_domain_contains(job->spec.domain, value);
}

static int count_fits(Search *search, const Drawer *candidate)
{
    int fits = 0;
    for (int i = 0; i < SAMPLES && (fits || i < HOPELESS); i++) {
        SqlValue value;
        uint64_t index = (uint64_t)i;
        if (search->job->spec.distinct && i % 2)
            index = random_below(random_at(0, index), MIN(candidate->capacity, search->job->wanted));
        else if (search->job->spec.distinct)
            index %= candidate->capacity;
        fits += try_value(search, candidate, index, &value);
    }
    return fits;
}

static size_t pooled(const Search *search)
{
    return search->pool.values ? search->pool.values->len : 0;
}

/* Pools values that fit, until there are `goal` of them or `tries` have been made. */
static void sieve(Search *search, const Drawer *candidate, uint64_t tries, uint64_t goal)
{
    if (!search->pool.values)
        search->pool = pool_new(search->job->arena);
    if (search->job->spec.distinct)
        tries = MIN(tries, candidate->capacity);
    uint64_t last_fit = 0;
    for (uint64_t i = 0; i < tries && i < last_fit + 4 * (uint64_t)SIEVED && pooled(search) < goal; i++) {
        SqlValue value;
        if (try_value(search, candidate, i, &value)) {
            pool_add(&search->pool, &value);
            last_fit = i;
        }
    }
}

static void offer_distinct(Search *search, Drawer *candidate, bool fits, bool may_sieve)
{
    const Job *job = search->job;
    bool may_pool = search->tiny || job->wanted <= POOL_LIMIT;
    if (fits && candidate->capacity >= job->wanted && !search->tiny && !(may_pool && pooled(search))) {
        search->found = candidate;
        return;
    }
    if (fits && !may_pool && (!search->largest || candidate->capacity > search->largest->capacity))
        search->largest = candidate;
    if (!may_sieve || (fits && !may_pool))
        return;
    uint64_t goal = search->tiny ? POOL_LIMIT : CLAMP(job->wanted, SIEVED, POOL_LIMIT);
    sieve(search, candidate, 16 * goal, goal);
    if (!search->tiny && pooled(search) >= job->wanted)
        search->found = pool_drawer(job, &search->pool);
}

/* True once the search is over. */
static bool offer(Search *search, Drawer *candidate, Offer terms)
{
    if (!candidate)
        return false;
    const Job *job = search->job;
    candidate->exact &= terms == OFFER_PROVEN || !domain_filters(job->spec.domain);
    int fits = candidate->exact ? SAMPLES : count_fits(search, candidate);
    bool believable = fits == SAMPLES || (terms != OFFER_WHOLE && fits >= SAMPLES / 4);
    if (job->spec.distinct) {
        offer_distinct(search, candidate, fits == SAMPLES, believable || terms >= OFFER_ANY);
    } else if (fits == SAMPLES && (candidate->exact || candidate->capacity > SIEVED / 8)) {
        search->found = candidate;
    } else if (believable || terms >= OFFER_ANY) {
        sieve(search, candidate, believable ? SIEVED : 4 * SIEVED, SIEVED);
        if (believable || pooled(search) >= SAMPLES)
            search->found = pool_drawer(job, &search->pool);
    }
    return search->found;
}

static bool offer_templates(Search *search, const char *templates, Offer terms)
{
    while (templates)
        if (offer(search, template_drawer_next(&templates, &search->spec, search->job->arena), terms))
            return true;
    return false;
}

/* Offers the templates for a domain that is like the job's, but for its letter case or its longest length. */
static bool offer_altered(Search *search, const char *templates, SqlLetterCase letter_case, int64_t longest,
                          Offer terms)
{
    SqlDomain altered = *search->job->spec.domain;
    altered.letter_case = letter_case;
    altered.max_length = longest;
    search->spec.domain = &altered;
    bool over = offer_templates(search, templates, terms);
    search->spec.domain = search->job->spec.domain;
    return over;
}

/* Enough sentences for the shortest length allowed. */
static const char *long_prose(const Job *job)
{
    g_autoptr(GString) template = g_string_new(SENTENCE);
    for (int64_t more = MIN(job->spec.domain->min_length / 50, 8); more > 0; more--)
        g_string_append(template, " " SENTENCE);
    return arena_printf(job->arena, "%s{+ }", template->str);
}

static bool offer_kind(Search *search)
{
    const Job *job = search->job;
    const SqlDomain *domain = job->spec.domain;
    const Kind *kind = job->kind;
    if (kind->traits & KIND_MOMENT) {
        bool day = name_ends_with(job->spec.column->name, " date day on birthdate birthday dob birth ") &&
                   domain->kind == SQL_TEXT;
        return offer(search, moment_text_drawer(job, day), OFFER_WHOLE) ||
               offer(search, moment_text_drawer(job, !day), OFFER_WHOLE);
    }
    if (domain->kind == SQL_BLOB && kind->traits & KIND_OPAQUE)
        return offer_templates(search, kind == kind_named("hash") ? "{b~32}" : "{b~16}", OFFER_WHOLE);
    if (!kind->templates)
        return offer(search, number_text_drawer(job), OFFER_MOSTLY);
    if (domain->min_length > 40 && g_str_has_prefix(kind->templates, SENTENCE) &&
        offer_templates(search, long_prose(job), OFFER_MOSTLY))
        return true;
    if (!domain->pattern_count || domain->letter_case)
        return offer_templates(search, kind->templates, OFFER_MOSTLY);
    return offer_templates(search, kind->templates, OFFER_WHOLE) ||
           offer_altered(search, kind->templates, SQL_CASE_LOWER, domain->max_length, OFFER_WHOLE) ||
           offer_altered(search, kind->templates, SQL_CASE_UPPER, domain->max_length, OFFER_WHOLE) ||
           offer_templates(search, kind->templates, OFFER_MOSTLY);
}

/* A pattern may say what the name does not. */
static bool offer_other_kinds(Search *search)
{
    static const char *const names[] = {"slug", "word", "email", "url",    "phone",
                                        "uuid", "host", "ip",    "version"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *templates = kind_named(names[i])->templates;
        if (offer(search, template_drawer_next(&templates, &search->spec, search->job->arena), OFFER_WHOLE))
            return true;
    }
    return false;
}

static bool offer_patterns(Search *search, Drawer *first)
{
    const Job *job = search->job;
    const SqlDomain *domain = job->spec.domain;
    bool alone = domain->pattern_count == 1 && !domain->banned_pattern_count && !domain->excluded_count;
    if (offer(search, first, alone ? OFFER_PROVEN : OFFER_ANY))
        return true;
    if (domain->pattern_count < 2)
        return false;
    g_autoptr(GString) all = g_string_new("^");
    for (size_t i = 0; i < domain->pattern_count; i++) {
        if (i && offer(search, pattern_drawer(job, domain->patterns[i]), OFFER_ANY))
            return true;
        g_string_append_printf(all, "(?=(?s:.*?)(?:%s))", domain->patterns[i]);
    }
    return offer(search, pattern_drawer(job, all->str), OFFER_ANY);
}

/* The last resort: runs of ever more characters, and where distinct values are scarce, of every length. */
static bool offer_runs(Search *search, const char *templates)
{
    const SqlDomain *domain = search->job->spec.domain;
    int64_t shortest = search->tiny ? MAX(domain->min_length, 1) : domain->max_length;
    for (int64_t length = domain->max_length; length >= shortest; length--)
        if (offer_altered(search, templates, domain->letter_case, length, OFFER_ANY))
            return true;
    return false;
}

static bool has_country(const DbTable *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcasestr(table->columns[i].name, "country") || strcasestr(table->columns[i].name, "nation"))
            return true;
    return false;
}

static Search search_new(const Job *job)
{
    const DrawerSpec *spec = &job->spec;
    const SqlDomain *domain = spec->domain;
    int64_t tiny_length = domain->type->kind == SQL_TYPE_BITS ? 12 : domain->kind == SQL_BLOB ? 1 : 2;
    Search search = {.job = job,
                     .spec = {.domain = domain, .wanted = job->wanted, .seed = spec->seed},
                     .tiny = spec->distinct && domain->max_length <= tiny_length};
    if (!(job->kind->traits & KIND_ROW))
        return search;
    search.spec.domestic =
        !spec->distinct && !g_str_has_prefix(job->kind->name, "country") && !has_country(spec->table);
    for (int i = 0; i < spec->column->index; i++) {
        const DbColumn *earlier = &spec->table->columns[i];
        search.spec.sibling += kind_guess(spec->table, earlier->name, &earlier->type) == job->kind;
    }
    return search;
}

static Drawer *search_end(Search *search, GError **error)
{
    arena_clear(&search->scratch);
    if (search->found)
        return search->found;
    if (search->largest && search->largest->capacity >= pooled(search))
        return search->largest;
    if (pooled(search))
        return pool_drawer(search->job, &search->pool);
    SqlValue empty = sql_bytes(search->job->spec.domain->kind, "", 0);
    if (search->job->spec.domain->type->kind != SQL_TYPE_OTHER && job_admits(search->job, &empty))
        return constant_drawer(search->job, empty);
    return job_fail(search->job, "no value was found that meets its constraints", error);
}

static Drawer *first_pattern(const Job *job)
{
    return job->spec.domain->pattern_count ? pattern_drawer(job, job->spec.domain->patterns[0]) : NULL;
}

Drawer *templates_drawer(const Job *job, const char *templates, GError **error)
{
    if (job->spec.domain->min_length > LONGEST)
        return job_fail(job, "its values would be longer than 16 MiB", error);
    Search search = search_new(job);
    if (!offer_runs(&search, templates))
        offer_patterns(&search, first_pattern(job));
    return search_end(&search, error);
}

Drawer *text_drawer(const Job *job, GError **error)
{
    const SqlDomain *domain = job->spec.domain;
    if (domain->min_length > LONGEST)
        return job_fail(job, "its values would be longer than 16 MiB", error);
    Search search = search_new(job);
    Drawer *pattern = first_pattern(job);
    const ColumnSettings *settings = job->spec.settings;
    /* A pattern that the user gave, or that amounts to a list, is the best guide to the values. */
    bool pattern_leads = pattern && !(settings && settings->kind) &&
                         ((settings && settings->pattern) || pattern->capacity <= SMALL_PATTERN);
    bool over = pattern_leads ? offer_patterns(&search, pattern)
                              : offer_kind(&search) ||
                                    (domain->pattern_count &&
                                     (offer_other_kinds(&search) || offer_patterns(&search, pattern)));
    if (!over && domain->max_length > 4 && !domain->pattern_count)
        over = offer_templates(&search, "{noun}{+-}", OFFER_WHOLE);
    if (!over)
        offer_runs(&search, domain->kind == SQL_BLOB ? "{b~16}" : "{A~8}\n{Z~12}\n{P~12}\n{9~12}");
    return search_end(&search, error);
}
