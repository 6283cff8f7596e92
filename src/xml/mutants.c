#include "xml/mutator.h"

#include "base/random.h"

#include <string.h>

enum { MOST_ATTEMPTS = 3, TWIN_TRIES = 8, SHOWN_CHARACTERS = 40, MOST_POSITIONS = 60 };

static GHashTable *set_new(Arena *arena)
{
    return arena_own(arena, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                     (GDestroyNotify)g_hash_table_unref);
}

XmlMutator *xml_mutator_new(const XmlSpec *spec, XmlGenerator *generator, XmlValues *values, uint64_t seed,
                            Arena *arena)
{
    XmlMutator mutator = {spec,           generator,
                          values,         {.state = random_stream(seed, "mutants")},
                          set_new(arena), .grown = set_new(arena)};
    return arena_copy(arena, &mutator, sizeof mutator);
}

xmlNode *edit_find(const Edit *edit, const xmlNode *node)
{
    if (node == xmlDocGetRootElement(node->doc))
        return xmlDocGetRootElement(edit->doc);
    const xmlNode *parent = edit_find(edit, node->parent);
    xmlNode *found = node->type == XML_ATTRIBUTE_NODE ? (xmlNode *)parent->properties : parent->children;
    for (node = node->prev; node; node = node->prev)
        found = found->next;
    return found;
}

Edit edit_begin(const xmlNode *node)
{
    Edit edit = {.doc = xmlCopyDoc(node->doc, 1)};
    edit.node = edit_find(&edit, node);
    return edit;
}

void edit_clear(Edit *edit)
{
    xmlFreeDoc(edit->doc);
    arena_clear(&edit->arena);
}

/* The copy as text in `arena`, if it is valid; else NULL. */
static const char *edit_valid_text(const XmlMutator *mutator, const Edit *edit, Arena *arena)
{
    g_auto(Arena) scratch = {0};
    const char *text = xml_format(edit->doc, &scratch);
    g_autoptr(xmlDoc) doc = xml_parse(text, strlen(text), "message", NULL);
    return doc && !xml_check(mutator->spec, mutator->spec->grammar, doc, &scratch) ? arena_strdup(arena, text)
                                                                                   : NULL;
}

bool mutator_aim(XmlMutator *mutator, Aim *aim, const xmlNode *node, const char *name, const char *variant)
{
    g_auto(Arena) scratch = {0};
    const char *constraint = arena_printf(&scratch, "%s: %s", xml_path(node, &scratch), name);
    const char *key = arena_printf(&scratch, "%s %s %p", constraint, variant, (const void *)aim->rule);
    int *attempts = g_hash_table_lookup(mutator->attempts, key);
    if (!attempts)
        g_hash_table_insert(mutator->attempts, g_strdup(key), attempts = arena_new(mutator->arena, int, 1));
    if (*attempts >= MOST_ATTEMPTS)
        return false;
    ++*attempts;
    *aim =
        (Aim){arena_strdup(mutator->arena, constraint), arena_strdup(mutator->arena, key), aim->rule, false};
    return true;
}

/* A value that is malformed or missing cannot also be a known one, or serve as a key. */
static bool is_implied(const Aim *aim, const XmlBreach *breach, const xmlNode *changed)
{
    if (!breach->tuple->key)
        return !aim->rule;
    bool needs_known = breach->rule->kind == RULE_MEMBER || breach->rule->kind == RULE_REFERENCE;
    for (size_t i = 0; aim->lenient && needs_known && breach->tuple->values[i]; i++)
        if (breach->tuple->fields[i] == changed)
            return true;
    return false;
}

static bool breaks_no_other_rule(const XmlMutator *mutator, const Aim *aim, Edit *edit)
{
    const GPtrArray *breaches = xml_breaches(
        mutator->spec, edit->doc, xml_bind(mutator->spec->grammar, edit->doc, &edit->arena), &edit->arena);
    bool broken = !aim->rule;
    FOR_EACH(const XmlBreach, breach, breaches) {
        broken |= breach->rule == aim->rule;
        if (breach->rule != aim->rule && !is_implied(aim, breach, edit->node))
            return false;
    }
    return broken;
}

static bool validator_agrees(XmlGrammar *grammar, const Aim *aim, const char *text)
{
    g_autoptr(xmlDoc) doc = xml_parse(text, strlen(text), "mutant", NULL);
    if (!doc)
        return false;
    const XmlComplaints *complaints = xml_validate(grammar, doc);
    if (aim->rule)
        return !complaints->places && (!aim->rule->selection.key || complaints->key_errors);
    /* A DTD's validator blames an unknown element and its parent too. */
    return complaints->places > 0 && complaints->places <= (grammar->dtd ? 2 : 1);
}

XmlMutant *mutator_offer(XmlMutator *mutator, const Aim *aim, Edit *edit, const char *change)
{
    if (!breaks_no_other_rule(mutator, aim, edit))
        return NULL;
    const char *text = xml_format(edit->doc, &edit->arena);
    g_autofree char *digest = g_strdup_printf("%" G_GINT64_MODIFIER "x", random_hash(0, text, strlen(text)));
    if (g_hash_table_contains(mutator->texts, digest) || !validator_agrees(mutator->spec->grammar, aim, text))
        return NULL;
    g_hash_table_add(mutator->texts, g_steal_pointer(&digest));
    *(int *)g_hash_table_lookup(mutator->attempts, aim->key) = MOST_ATTEMPTS;
    XmlMutant *mutant = arena_new(mutator->arena, XmlMutant, 1);
    *mutant = (XmlMutant){aim->constraint, arena_strdup(mutator->arena, change),
                          .patch = xml_patch_new(mutator->text, text, mutator->arena)};
    g_ptr_array_add(mutator->mutants, mutant);
    return mutant;
}

const char *mutator_show(const char *value, Arena *arena)
{
    glong length = g_utf8_strlen(value, -1);
    const char *shown = length > SHOWN_CHARACTERS
                            ? arena_printf(arena, "\"%s...\" (%ld characters)",
                                           mutator_resize(value, SHOWN_CHARACTERS / 2, arena), length)
                            : arena_printf(arena, "\"%s\"", value);
    return g_strdelimit((char *)shown, "\t\r\n", ' ');
}

XmlMutant *mutator_offer_value(XmlMutator *mutator, const Aim *aim, const xmlNode *node, const char *value)
{
    g_auto(Edit) edit = edit_begin(node);
    xml_set_text(edit.node, value);
    XmlMutant *mutant = mutator_offer(mutator, aim, &edit, mutator_show(value, &edit.arena));
    if (mutant) {
        mutant->before = xml_text(node, mutator->arena);
        mutant->after = arena_strdup(mutator->arena, value);
        mutant->field = node;
    }
    return mutant;
}

/* Gives the tuple that holds the edit's node another member's values. */
static bool take_other_member(XmlMutator *mutator, Edit *edit)
{
    FOR_EACH(const XmlRule, rule, mutator->spec->rules) {
        if (!rule->rows)
            continue;
        const GPtrArray *tuples = xml_select(mutator->spec, &rule->selection, edit->doc, NULL, &edit->arena);
        FOR_EACH(const XmlTuple, tuple, tuples) {
            for (size_t i = 0; tuple->key && tuple->values[i]; i++) {
                guint count = tuple->fields[i] == edit->node ? rule->rows->len : 0;
                uint64_t start = random_below(random_next(&mutator->draw.state), MAX(count, 1));
                for (guint k = 0; k < count; k++) {
                    const char **row = rule->rows->pdata[(start + k) % count];
                    if (g_str_equal(row[i], tuple->values[i]))
                        continue;
                    xml_tuple_set(tuple, row);
                    return true;
                }
            }
        }
    }
    return false;
}

XmlTwin xml_twin(XmlMutator *mutator, const XmlMutant *mutant)
{
    const char *old = mutant->field ? xml_text(mutant->field, mutator->arena) : NULL;
    for (int i = 0; old && i < TWIN_TRIES; i++) {
        g_auto(Edit) edit = edit_begin(mutant->field);
        bool is_member = take_other_member(mutator, &edit);
        /* A value as long as the old one meets any lenOf. */
        int64_t length = i % 2 ? g_utf8_strlen(old, -1) : -1;
        const char *value =
            is_member ? NULL : xml_redraw(mutant->field, length, mutator->values, &mutator->draw);
        if (!is_member && (!value || g_str_equal(value, old)))
            continue;
        if (value)
            xml_set_text(edit.node, value);
        const char *text = edit_valid_text(mutator, &edit, &edit.arena);
        if (text)
            return (XmlTwin){xml_patch_new(mutator->text, text, mutator->arena), value};
    }
    return (XmlTwin){0};
}

static void renew_ids(XmlMutator *mutator, const xmlNode *model, xmlNode *copy)
{
    const XmlPlace *place = model->_private;
    const char *id = place && xml_simple_is(place->type->simple, "ID")
                         ? xml_redraw(model, -1, mutator->values, &mutator->draw)
                         : NULL;
    if (id)
        xml_set_text(copy, id);
    if (model->type != XML_ELEMENT_NODE)
        return;
    for (xmlAttr *a = model->properties, *b = copy->properties; a && b; a = a->next, b = b->next)
        renew_ids(mutator, (xmlNode *)a, (xmlNode *)b);
    for (xmlNode *a = model->children, *b = copy->children; !id && a && b; a = a->next, b = b->next)
        if (a->type == XML_ELEMENT_NODE)
            renew_ids(mutator, a, b);
}

void mutator_repeat(XmlMutator *mutator, Edit *edit, int length, int times)
{
    xml_bind(mutator->spec->grammar, edit->doc, &edit->arena);
    xmlNode *end = edit->node;
    for (int i = 1; i < length; i++)
        end = xmlNextElementSibling(end);
    for (; times > 0; times--) {
        xmlNode *model = edit->node;
        for (int i = 0; i < length; i++, model = xmlNextElementSibling(model))
            renew_ids(mutator, model, end = xmlAddNextSibling(end, xmlCopyNode(model, 1)));
    }
}

char *mutator_mark(const xmlNode *parent, const XmlElement *element)
{
    const XmlPlace *place = parent && parent->type == XML_ELEMENT_NODE ? parent->_private : NULL;
    return g_strdup_printf("%p %p", place ? (void *)place->type : NULL, (const void *)element);
}

static bool is_new(const XmlMutator *mutator, const XmlPlace *place)
{
    g_autofree char *mark = mutator_mark(place->node->parent, place->element);
    return !g_hash_table_contains(mutator->exercised, mark);
}

static void mutate_rule(XmlMutator *mutator, const XmlRule *rule)
{
    const GPtrArray *tuples =
        xml_select(mutator->spec, &rule->selection, mutator->doc, mutator->places, mutator->arena);
    FOR_EACH(const XmlTuple, tuple, tuples) {
        bool wanted = !mutator->only_new;
        for (size_t i = 0; tuple->key && tuple->values[i]; i++)
            wanted |= tuple->fields[i]->_private && is_new(mutator, tuple->fields[i]->_private);
        if (wanted && tuple->key)
            mutate_tuple(mutator, rule, tuple, tuple_at ? tuples->pdata[tuple_at - 1] : NULL);
    }
}

GPtrArray *xml_mutants(XmlMutator *mutator, xmlDoc *doc, bool only_new, Arena *arena)
{
    const GPtrArray *places = xml_bind(mutator->spec->grammar, doc, arena);
    mutator->doc = doc;
    mutator->places = places;
    mutator->text = xml_format(doc, arena);
    mutator->mutants = arena_list(arena);
    mutator->attempts = set_new(arena);
    mutator->texts = set_new(arena);
    mutator->only_new = only_new;
    mutator->draw.scratch = mutator->arena = arena;
    FOR_EACH(const XmlRule, rule, mutator->spec->rules)
        mutate_rule(mutator, rule);
    FOR_EACH(const XmlPlace, place, places) {
        if (only_new && !is_new(mutator, place))
            continue;
        mutate_structure(mutator, place);
        mutate_value(mutator, place);
    }
    FOR_EACH(const XmlPlace, place, places)
        g_hash_table_add(mutator->exercised, mutator_mark(place->node->parent, place->element));
    return mutator->mutants;
}

bool xml_is_novel(XmlMutator *mutator, xmlDoc *doc)
{
    g_auto(Arena) arena = {0};
    const GPtrArray *places = xml_bind(mutator->spec->grammar, doc, &arena);
    FOR_EACH(const XmlPlace, place, places)
        if (is_new(mutator, place))
            return true;
    return false;
}

/* Position 2n is before the nth child or at the end, and 2n + 1 in its stead. */
static bool insert_part(XmlMutator *mutator, const Edit *edit, const XmlElement *element,
                        unsigned long position)
{
    if (element->is_attribute)
        return xml_add_attribute(edit->node, element, mutator->values, &mutator->draw);
    xmlNode *part = xml_generate_part(mutator->generator, element, edit->doc);
    xmlNode *child = xmlFirstElementChild(edit->node);
    for (unsigned long i = 0; i < position / 2; i++)
        child = xmlNextElementSibling(child);
    if (!part)
        return false;
    if (child && position % 2)
        xmlFreeNode(xmlReplaceNode(child, part));
    else if (child)
        xmlAddPrevSibling(child, part);
    else
        xmlAddChild(edit->node, part);
    return true;
}

static const char *grow_at(XmlMutator *mutator, const XmlPlace *place, const XmlElement *element,
                           Arena *arena)
{
    char *mark = mutator_mark(place->node, element);
    if (!g_hash_table_add(mutator->grown, mark) || g_hash_table_contains(mutator->exercised, mark))
        return NULL;
    unsigned long count = element->is_attribute ? 0 : xmlChildElementCount(place->node);
    const char *text = NULL;
    /* Insertions from the end, and then replacements. */
    for (unsigned long i = 0; !text && i <= MIN(2 * count, MOST_POSITIONS); i++) {
        g_auto(Edit) edit = edit_begin(place->node);
        mutator->draw.scratch = &edit.arena;
        if (!insert_part(mutator, &edit, element, i <= count ? 2 * (count - i) : 2 * (i - count) - 1))
            break;
        xml_repair(mutator->spec, edit.doc, mutator->values, &mutator->draw);
        text = edit_valid_text(mutator, &edit, arena);
    }
    mutator->draw.scratch = NULL;
    return text;
}

const char *xml_grow(XmlMutator *mutator, xmlDoc *doc, Arena *arena)
{
    XmlGrammar *grammar = mutator->spec->grammar;
    const GPtrArray *places = xml_bind(grammar, doc, arena);
    const char *text = NULL;
    FOR_EACH(const XmlPlace, place, places) {
        const GPtrArray *members = xml_members(grammar, place->type);
        FOR_EACH(const XmlParticle, use, place->type->attributes)
            if ((text = grow_at(mutator, place, use->element, arena)))
                return text;
        FOR_EACH(const XmlMember, member, members)
            if (!member->incidental && (text = grow_at(mutator, place, member->element, arena)))
                return text;
    }
    return NULL;
}
