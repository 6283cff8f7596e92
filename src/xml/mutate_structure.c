/* Missing, repeated, reordered and unknown elements and attributes. The validator says which edits count. */
#include "xml/mutator.h"

enum { MOST_COPIES = 1000 };

#define UNKNOWN "unexpected"

static bool is_same(const xmlNode *a, const xmlNode *b)
{
    return xmlStrEqual(a->name, b->name) && !g_strcmp0(xml_namespace(a), xml_namespace(b));
}

static int count_namesakes(const xmlNode *node)
{
    int count = 0;
    XML_EACH(other, node->parent)
        count += is_same(other, node);
    return count;
}

/* Leaves one fewer than `min`. */
static void drop(XmlMutator *mutator, const XmlPlace *place, int min)
{
    Aim aim = {0};
    g_autofree char *name = min > 1 ? g_strdup_printf("minOccurs %d", min) : g_strdup("required");
    if (!mutator_aim(mutator, &aim, place->node, name, ""))
        return;
    g_auto(Edit) edit = edit_begin(place->node);
    int kept = 0;
    xmlNode *parent = edit.node->parent;
    if (place->element->is_attribute)
        xml_remove(edit.node);
    for (xmlNode *child = xmlFirstElementChild(parent), *next; child && !place->element->is_attribute;
         child = next) {
        next = xmlNextElementSibling(child);
        if (is_same(child, place->node) && ++kept >= min)
            xml_remove(child);
    }
    edit.node = NULL;
    XmlMutant *mutant = mutator_offer(mutator, &aim, &edit, min > 1 ? "one too few" : "left out");
    if (mutant && place->type->simple)
        mutant->field = place->node;
}

static bool has_room_for(XmlMutator *mutator, const xmlNode *node, int length, int copies)
{
    g_auto(Edit) edit = edit_begin(node);
    mutator_repeat(mutator, &edit, length, copies);
    return !xml_validate(mutator->spec->grammar, edit.doc)->places;
}

static void offer_copies(XmlMutator *mutator, const Aim *aim, const xmlNode *node, int length, int count,
                         int copies)
{
    g_auto(Edit) edit = edit_begin(node);
    mutator_repeat(mutator, &edit, length, copies);
    mutator->draw.scratch = &edit.arena;
    xml_repair(mutator->spec, edit.doc, mutator->values, &mutator->draw);
    mutator->draw.scratch = mutator->arena;
    mutator_offer(mutator, aim, &edit, arena_printf(&edit.arena, "%d of them", count + copies));
}

static void repeat(XmlMutator *mutator, const XmlPlace *place, int max)
{
    Aim aim = {0};
    g_autofree char *name = g_strdup_printf("maxOccurs %d", max);
    if (max > MOST_COPIES || !mutator_aim(mutator, &aim, place->node, name, ""))
        return;
    int count = count_namesakes(place->node), copies = MAX(max + 1 - count, 1);
    /* In a repeated sequence, copies in a row break the sequence before they reach `max`. */
    if (copies > 1 && !has_room_for(mutator, place->node, 1, copies - 1)) {
        for (copies = 1; has_room_for(mutator, place->node, 1, copies);)
            copies++;
        aim.constraint = arena_printf(mutator->arena, "%s: sequence", xml_path(place->node, mutator->arena));
    }
    offer_copies(mutator, &aim, place->node, 1, count, copies);
}

/* NULL unless the node, which may be NULL, is a member of that sequence. */
static const XmlMember *member_within(XmlMutator *mutator, const xmlNode *node, const XmlParticle *sequence)
{
    const XmlPlace *parent = node ? node->parent->_private : NULL;
    const XmlMember *member = parent ? xml_member(mutator->spec->grammar, parent->type, node) : NULL;
    return member && member->sequence == sequence ? member : NULL;
}

/* Copies the sequence's first occurrence. The next starts where the order of the members starts again. */
static void repeat_sequence(XmlMutator *mutator, xmlNode *first, const XmlParticle *sequence)
{
    if (sequence->max > MOST_COPIES || member_within(mutator, xmlPreviousElementSibling(first), sequence))
        return;
    int count = 0, length = 0;
    const XmlMember *before = NULL, *member;
    for (xmlNode *node = first; (member = member_within(mutator, node, sequence));
         node = xmlNextElementSibling(node), before = member) {
        count +=
            !before || member->index < before->index || (member == before && member->max <= sequence->max);
        length += count == 1;
    }
    Aim aim = {0};
    g_autofree char *name = g_strdup_printf("sequence's maxOccurs %d", sequence->max);
    int copies = sequence->max + 1 - count;
    if (length > 1 && copies > 0 && mutator_aim(mutator, &aim, first, name, "") &&
        has_room_for(mutator, first, length, copies - 1))
        offer_copies(mutator, &aim, first, length, count, copies);
}

static void reorder(XmlMutator *mutator, const XmlPlace *place)
{
    const xmlNode *before = xmlPreviousElementSibling(place->node);
    Aim aim = {0};
    if (!before || is_same(before, place->node) || !mutator_aim(mutator, &aim, place->node, "order", ""))
        return;
    g_auto(Edit) edit = edit_begin(place->node);
    xmlAddPrevSibling(xmlPreviousElementSibling(edit.node), edit.node);
    mutator_offer(mutator, &aim, &edit,
                  arena_printf(&edit.arena, "moved before <%s>", (const char *)before->name));
}

static void add_rival(XmlMutator *mutator, const XmlPlace *place, const XmlMember *own,
                      const GPtrArray *members)
{
    FOR_EACH(const XmlMember, rival, members) {
        Aim aim = {0};
        if (rival->choice != own->choice || rival->element == own->element || rival->max > 1)
            continue;
        if (!mutator_aim(mutator, &aim, place->node, "choice", ""))
            return;
        g_auto(Edit) edit = edit_begin(place->node);
        xmlNode *part = xml_generate_part(mutator->generator, rival->element, edit.doc);
        if (part && xmlAddNextSibling(edit.node, part))
            mutator_offer(mutator, &aim, &edit,
                          arena_printf(&edit.arena, "with <%s> as well", rival->element->name));
    }
}

static void add_unknown(XmlMutator *mutator, const XmlPlace *place)
{
    Aim aim = {0};
    if (mutator_aim(mutator, &aim, place->node, "known attributes", "")) {
        g_auto(Edit) edit = edit_begin(place->node);
        xmlSetProp(edit.node, BAD_CAST UNKNOWN, BAD_CAST "1");
        mutator_offer(mutator, &aim, &edit, "with the attribute \"" UNKNOWN "\"");
    }
    if (mutator_aim(mutator, &aim, place->node, "known elements", "")) {
        g_auto(Edit) edit = edit_begin(place->node);
        xmlNewChild(edit.node, NULL, BAD_CAST UNKNOWN, NULL);
        mutator_offer(mutator, &aim, &edit, "with <" UNKNOWN "> inside");
    }
    if (!place->type->simple && !place->type->mixed &&
        mutator_aim(mutator, &aim, place->node, "no text", "")) {
        g_auto(Edit) edit = edit_begin(place->node);
        xmlNodeAddContent(edit.node, BAD_CAST UNKNOWN);
        mutator_offer(mutator, &aim, &edit, "with text inside");
    }
}

static void rename_root(XmlMutator *mutator, const XmlPlace *place)
{
    Aim aim = {0};
    if (!mutator_aim(mutator, &aim, place->node, "root", ""))
        return;
    g_auto(Edit) edit = edit_begin(place->node);
    xmlNodeSetName(edit.node, BAD_CAST UNKNOWN);
    mutator_offer(mutator, &aim, &edit, "renamed to <" UNKNOWN ">");
}

void mutate_structure(XmlMutator *mutator, const XmlPlace *place)
{
    if (place->element->is_attribute) {
        drop(mutator, place, 1);
        return;
    }
    XmlGrammar *grammar = mutator->spec->grammar;
    const XmlPlace *parent = place->node->parent->_private;
    const XmlMember *member = parent ? xml_member(grammar, parent->type, place->node) : NULL;
    if (member) {
        drop(mutator, place, member->min);
        repeat(mutator, place, member->max);
        if (member->sequence)
            repeat_sequence(mutator, place->node, member->sequence);
        reorder(mutator, place);
        if (member->choice && member->choice->max == 1)
            add_rival(mutator, place, member, xml_members(grammar, parent->type));
    }
    if (!parent)
        rename_root(mutator, place);
    add_unknown(mutator, place);
}
