#include "xml/trial.h"

#include "xml/outline.h"

enum { SHOWN_CHARACTERS = 300 };

void xml_trial_clear(XmlTrial *trial)
{
    arena_clear(&trial->arena);
}

static XmlExchange *exchanges_new(XmlTrial *trial, size_t count)
{
    XmlExchange *exchanges = arena_new(&trial->arena, XmlExchange, count + 1);
    for (size_t i = 0; i < count; i++)
        arena_own(&trial->arena, &exchanges[i].arena, (GDestroyNotify)arena_clear);
    return exchanges;
}

const char *xml_exchange_show(const XmlExchange *exchange, Arena *arena)
{
    g_autofree char *text = xml_collapse(
        *exchange->log && (exchange->trouble || !*exchange->body) ? exchange->log : exchange->body);
    glong length = g_utf8_strlen(text, -1),
          start = exchange->trouble == TROUBLE_CRASH ? length - SHOWN_CHARACTERS : 0;
    g_autofree char *part =
        g_utf8_substring(text, MAX(start, 0), MIN(length, MAX(start, 0) + SHOWN_CHARACTERS));
    for (char *at = part; *at; at++)
        *at = g_ascii_iscntrl(*at) ? '?' : *at;
    if (exchange->trouble == TROUBLE_TIME_OUT)
        return "no answer within the time limit";
    return arena_printf(arena, "status %d%s%s%s%s", exchange->status, *part ? ", " : "",
                        start > 0 ? "..." : "", part, start <= 0 && length > SHOWN_CHARACTERS ? "..." : "");
}

/* The body is UTF-8 by now, whatever it declares. */
static xmlDoc *parse_reply(const XmlExchange *exchange, GError **error)
{
    const char *body = xml_skip_prolog(exchange->body);
    return xml_parse(body, strlen(body), "response", error);
}

static bool refuses(const XmlTrial *trial, const XmlExchange *exchange)
{
    g_autoptr(xmlDoc) doc = exchange->succeeded ? parse_reply(exchange, NULL) : NULL;
    return !exchange->succeeded || (doc && xml_spec_refuses(trial->spec, doc));
}

/* SOAP sends the sender's own faults with status 500. */
static bool blames_sender(const xmlNode *fault, Arena *arena)
{
    xmlNode *code = xmlFirstElementChild((xmlNode *)fault);
    const char *text = code ? xml_text(code, arena) : "";
    return strstr(text, "Client") || strstr(text, "Sender") || strstr(text, "MustUnderstand");
}

static const char *find_flaw(XmlTrial *trial, XmlExchange *exchange)
{
    const XmlSpec *spec = trial->spec;
    g_autoptr(GError) failure = NULL;
    g_autoptr(xmlDoc) doc = parse_reply(exchange, &failure);
    const xmlNode *root = doc ? xml_payload(spec->reply_grammar, doc) : NULL;
    bool is_fault = root && xml_is(root, "Fault") && root->parent->type == XML_ELEMENT_NODE;
    if (is_fault && exchange->trouble == TROUBLE_SERVER_ERROR && blames_sender(root, &trial->arena))
        exchange->trouble = TROUBLE_NONE;
    if (exchange->trouble || is_fault || strstr(outline_of_reply(exchange, &trial->arena), "(request)"))
        return NULL;
    bool is_due = exchange->succeeded && (spec->response || g_str_has_prefix(exchange->body, "<?xml"));
    if (!root)
        return is_due ? arena_strdup(&trial->arena, failure->message) : NULL;
    const XmlElement *declared = xml_global(spec->reply_grammar, root);
    if (is_due && spec->response && declared != xml_grammar_root(spec->reply_grammar, spec->response, NULL) &&
        !xml_spec_refuses(spec, doc))
        return arena_printf(&trial->arena, "its root is <%s>, not <%s>", (const char *)root->name,
                            spec->response);
    return declared ? xml_check(spec, spec->reply_grammar, doc, &trial->arena) : NULL;
}

static bool accepts_again(const XmlTrial *trial, const XmlExchange *exchange)
{
    return exchange->body && !refuses(trial, exchange) &&
           !outline_complains(exchange->body, trial->first->body);
}

static XmlExchange *send_original(XmlTrial *trial, GError **error)
{
    XmlExchange *exchange = exchanges_new(trial, 1);
    exchange->request = xml_patch_new(trial->text, trial->text, &trial->arena);
    return xml_target_send(trial->target, exchange, 1, error) ? exchange : NULL;
}

bool xml_trial_begin(XmlTrial *trial, GError **error)
{
    Arena *arena = &trial->arena;
    XmlExchange *first = send_original(trial, error), *second;
    trial->verdicts = arena_list(arena);
    if (!(trial->first = first))
        return false;
    trial->flaw = first->body ? find_flaw(trial, first) : NULL;
    if (!first->body || refuses(trial, first)) {
        trial->refused_at_once = true;
        trial->refusal = first->body ? xml_exchange_show(first, arena) : "it has stopped listening";
        return true;
    }
    if (!(second = send_original(trial, error)))
        return false;
    if (accepts_again(trial, second))
        trial->outline =
            outline_merge(outline_of_reply(first, arena), outline_of_reply(second, arena), arena);
    else
        trial->refusal = arena_printf(arena, "it was accepted once, but not when sent again: %s",
                                      second->body ? xml_exchange_show(second, arena) : "nothing listens");
    return true;
}

/* Whether only the text can tell that the reply is no refusal. */
static bool seems_accepted(const XmlTrial *trial, const XmlExchange *exchange)
{
    return accepts_again(trial, exchange) && exchange->status == trial->first->status;
}

static bool fits(const char *outline, const XmlMutant *mutant, const XmlExchange *exchange)
{
    g_auto(Arena) arena = {0};
    g_autoptr(GString) text = g_string_new(outline_of_reply(exchange, &arena));
    if (outline_fits(outline, text->str))
        return true;
    return mutant->after && *mutant->after && g_string_replace(text, mutant->after, mutant->before, 0) &&
           outline_fits(outline, text->str);
}

/* What differs for a twin is masked if the service accepts it, and shows its value or knows it. */
static const char *outline_with_twin(XmlTrial *trial, const char *value, const XmlExchange *twin)
{
    Arena *arena = &trial->arena;
    if (!seems_accepted(trial, twin))
        return trial->outline;
    const char *own = outline_of_reply(twin, arena);
    g_autofree char *escaped = value ? g_markup_escape_text(value, -1) : NULL;
    bool echoes = !value || strcasestr(twin->body, value) || strcasestr(twin->body, escaped);
    return echoes ? outline_merge(trial->outline, own, arena) : trial->outline;
}

bool xml_trial_judge(XmlTrial *trial, XmlMutator *mutator, const GPtrArray *mutants, GError **error)
{
    const char **twin_values = arena_new(&trial->arena, const char *, mutants->len);
    XmlExchange *sent = exchanges_new(trial, mutants->len), *twins = exchanges_new(trial, mutants->len);
    FOR_EACH(const XmlMutant, mutant, mutants)
        sent[mutant_at].request = mutant->patch;
    if (!xml_target_send(trial->target, sent, mutants->len, error))
        return false;
    FOR_EACH(const XmlMutant, mutant, mutants) {
        if (!seems_accepted(trial, &sent[mutant_at]) || fits(trial->outline, mutant, &sent[mutant_at]))
            continue;
        XmlTwin twin = xml_twin(mutator, mutant);
        twins[mutant_at].request = twin.patch;
        twin_values[mutant_at] = twin.value;
    }
    /* With the original sent first and last, what changed with time in between is masked. */
    const XmlExchange *last =
        xml_target_send(trial->target, twins, mutants->len, error) ? send_original(trial, error) : NULL;
    if (!last)
        return false;
    if (accepts_again(trial, last))
        trial->outline = outline_merge(trial->outline, outline_of_reply(last, &trial->arena), &trial->arena);
    else if (last->body)
        trial->after = last;
    FOR_EACH(const XmlMutant, mutant, mutants) {
        XmlExchange *exchange = &sent[mutant_at];
        if (!exchange->body)
            continue;
        bool survives =
            seems_accepted(trial, exchange) &&
            fits(outline_with_twin(trial, twin_values[mutant_at], &twins[mutant_at]), mutant, exchange);
        XmlVerdict verdict = {mutant, exchange, !survives, find_flaw(trial, exchange)};
        g_ptr_array_add(trial->verdicts, arena_copy(&trial->arena, &verdict, sizeof verdict));
    }
    return true;
}
