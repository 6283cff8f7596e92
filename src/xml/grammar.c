#include "xml/grammar.h"

#include "base/text.h"

#include <glib/gstdio.h>
#include <libxml/valid.h>
#include <string.h>

enum { ROOTS_SHOWN = 12 };

XmlParticle *xml_particle_new(XmlGrammar *grammar, ParticleKind kind, int min, int max)
{
    XmlParticle *particle = arena_new(&grammar->arena, XmlParticle, 1);
    *particle =
        (XmlParticle){kind, (int)grammar->particles->len, min, max, .children = arena_list(&grammar->arena)};
    g_ptr_array_add(grammar->particles, particle);
    return particle;
}

XmlParticle *xml_particle_of(XmlGrammar *grammar, XmlElement *element, int min, int max)
{
    XmlParticle *particle = xml_particle_new(grammar, PARTICLE_ELEMENT, min, max);
    particle->element = element;
    return particle;
}

XmlType *xml_type_new(XmlGrammar *grammar, XmlSimple *simple)
{
    XmlType *type = arena_new(&grammar->arena, XmlType, 1);
    *type = (XmlType){.attributes = arena_list(&grammar->arena), .simple = simple};
    if (simple) {
        type->content = xml_particle_new(grammar, PARTICLE_VALUE, 1, 1);
        type->content->simple = simple;
    }
    return type;
}

const XmlSpace *xml_space(XmlGrammar *grammar, const char *uri, const char *prefix)
{
    if (!uri || !*uri)
        return NULL;
    FOR_EACH(const XmlSpace, space, grammar->spaces) {
        if (g_str_equal(space->uri, uri))
            return space;
        if (prefix && g_str_equal(space->prefix, prefix))
            prefix = NULL;
    }
    Arena *arena = &grammar->arena;
    int index = (int)grammar->spaces->len;
    XmlSpace space = {arena_strdup(arena, uri),
                      prefix ? arena_strdup(arena, prefix) : arena_printf(arena, "n_%d", index), index};
    g_ptr_array_add(grammar->spaces, arena_copy(arena, &space, sizeof space));
    return grammar->spaces->pdata[index];
}

static XmlParticle *link_element(XmlParticle *particle)
{
    const XmlType *type = particle->element->type;
    g_ptr_array_extend(particle->children, type->attributes, NULL, NULL);
    if (type->content && !particle->element->is_nil && !particle->element->fixed)
        g_ptr_array_add(particle->children, type->content);
    return particle;
}

const XmlParticle *xml_grammar_start(XmlGrammar *grammar, XmlElement *root)
{
    XmlParticle *start = xml_particle_of(grammar, root, 1, 1);
    if (!root->forms || !(root->abstract || root->type->abstract))
        return link_element(start);
    start->kind = PARTICLE_SEQUENCE;
    g_ptr_array_add(start->children, root->forms);
    return start;
}

static bool is_xsd(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path, -1), *text = NULL;
    if (g_str_has_suffix(name, ".xsd") || g_str_has_suffix(name, ".dtd"))
        return g_str_has_suffix(name, ".xsd");
    return !g_file_get_contents(path, &text, NULL, NULL) || !strstr(text, "<!ELEMENT");
}

XmlGrammar *xml_grammar_read(const char *path, GError **error)
{
    GStatBuf status;
    if (g_stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > DOCUMENT_LARGEST) {
        error_set(error, ERROR_INPUT, "%s: a schema must be a local file of at most %d MiB, and this is none",
                  path, DOCUMENT_LARGEST >> 20);
        return NULL;
    }
    g_autoptr(XmlGrammar) grammar = g_new0(XmlGrammar, 1);
    GPtrArray **lists[] = {&grammar->spaces, &grammar->particles, &grammar->keys, &grammar->elements,
                           &grammar->types};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = arena_list(&grammar->arena);
    xml_space(grammar, (const char *)XML_XML_NAMESPACE, "xml");
    xml_space(grammar, XSI_NAMESPACE, "xsi");
    if (!(is_xsd(path) ? xml_read_xsd : xml_read_dtd)(grammar, path, error))
        return NULL;
    FOR_EACH(XmlParticle, particle, grammar->particles)
        if (particle->kind == PARTICLE_ELEMENT)
            link_element(particle);
    return g_steal_pointer(&grammar);
}

void xml_grammar_free(XmlGrammar *grammar)
{
    if (!grammar)
        return;
    xmlSchemaFreeValidCtxt(grammar->validator);
    xmlSchemaFree(grammar->xsd);
    xmlFreeDtd(grammar->dtd);
    arena_clear(&grammar->arena);
    g_free(grammar);
}

static XmlElement *only_root(const XmlGrammar *grammar, GError **error)
{
    g_autoptr(GHashTable) held = g_hash_table_new(NULL, NULL);
    FOR_EACH(const XmlParticle, particle, grammar->particles)
        FOR_EACH(const XmlParticle, child, particle->children)
            if (child->element && !child->incidental && particle != child->element->forms)
                g_hash_table_add(held, child->element);
    g_autoptr(GString) names = g_string_new(NULL);
    XmlElement *root = NULL;
    int count = 0;
    FOR_EACH(XmlElement, element, grammar->elements) {
        if (element->abstract || (g_hash_table_contains(held, element) && grammar->elements->len > 1))
            continue;
        root = element;
        if (count++ < ROOTS_SHOWN)
            g_string_append(g_string_append(names, count > 1 ? ", " : ", such as "), element->name);
    }
    if (count != 1)
        error_set(error, ERROR_INPUT, "name the root element with --root%s", names->str);
    return count == 1 ? root : NULL;
}

XmlElement *xml_grammar_root(const XmlGrammar *grammar, const char *name, GError **error)
{
    if (!name)
        return only_root(grammar, error);
    g_autofree const char **names = g_new0(const char *, grammar->elements->len + 1);
    FOR_EACH(XmlElement, element, grammar->elements) {
        const XmlSpace *space = element->space;
        g_autofree char *prefixed = g_strconcat(space ? space->prefix : "", ":", element->name, NULL);
        g_autofree char *full = g_strconcat("{", space ? space->uri : "", "}", element->name, NULL);
        if (g_strv_contains((const char *[]){element->name, prefixed, full, NULL}, name))
            return element;
        names[element_at] = element->name;
    }
    g_autofree char *suggestion = text_suggest(name, names);
    error_set(error, ERROR_INPUT, "the schema has no global element \"%s\"%s", name, suggestion);
    return NULL;
}

bool xml_declares(const XmlElement *element, const xmlNode *node)
{
    if (element->space)
        return xml_is(node, element->name) && g_strcmp0(xml_namespace(node), element->space->uri) == 0;
    return xmlStrQEqual(node->ns ? node->ns->prefix : NULL, node->name, BAD_CAST element->name);
}

XmlElement *xml_global(const XmlGrammar *grammar, const xmlNode *node)
{
    FOR_EACH(XmlElement, element, grammar->elements)
        if (xml_declares(element, node))
            return element;
    return NULL;
}

xmlNode *xml_payload(const XmlGrammar *grammar, xmlDoc *doc)
{
    xmlNode *root = xmlDocGetRootElement(doc);
    if (grammar->xsd && xml_is(root, "Envelope") && !xml_global(grammar, root))
        XML_EACH(part, root)
            if (xml_is(part, "Body") && xmlFirstElementChild(part))
                return xmlFirstElementChild(part);
    return root;
}

const XmlComplaints *xml_validate(XmlGrammar *grammar, xmlDoc *doc)
{
    const XmlComplaints *complaints = xml_listen(false);
    xmlNode *payload = xml_payload(grammar, doc);
    if (grammar->dtd) {
        xmlValidCtxt *validator = xmlNewValidCtxt();
        xmlValidateDtd(validator, doc, grammar->dtd);
        xmlFreeValidCtxt(validator);
    } else if (payload == xmlDocGetRootElement(doc)) {
        xmlSchemaValidateDoc(grammar->validator, doc);
    } else {
        xmlSchemaValidateOneElement(grammar->validator, payload);
    }
    return complaints;
}

static void collect(XmlGrammar *grammar, GPtrArray *members, const XmlParticle *particle, XmlMember around)
{
    around.max = (int)MIN((int64_t)around.max * particle->max, UNBOUNDED);
    around.min = MAX(around.min, particle->min);
    around.incidental |= particle->incidental;
    if (particle->kind == PARTICLE_ELEMENT) {
        around.element = particle->element;
        around.index = members->len;
        if (around.max && !around.element->names_type && !around.element->is_nil)
            g_ptr_array_add(members, arena_copy(&grammar->arena, &around, sizeof around));
        return;
    }
    around.choice =
        particle->kind == PARTICLE_CHOICE && particle->children->len > 1 ? particle : around.choice;
    if (particle->kind == PARTICLE_SEQUENCE && !particle->element && particle->max > 1)
        around.sequence = particle;
    FOR_EACH(const XmlParticle, child, particle->children)
        collect(grammar, members, child, around);
}

/* A DTD's names hold their prefixes. */
static GPtrArray *namesakes_of(const XmlType *type, const char *name)
{
    return g_hash_table_lookup(type->namesakes, xml_local_name(name));
}

const GPtrArray *xml_members(XmlGrammar *grammar, XmlType *type)
{
    if (type->members)
        return type->members;
    type->members = arena_list(&grammar->arena);
    type->namesakes = arena_name_map(&grammar->arena);
    if (type->content)
        collect(grammar, type->members, type->content, (XmlMember){.max = 1});
    FOR_EACH(XmlMember, member, type->members) {
        const char *name = member->element->name;
        if (!namesakes_of(type, name))
            g_hash_table_insert(type->namesakes, (void *)xml_local_name(name), arena_list(&grammar->arena));
        g_ptr_array_add(namesakes_of(type, name), member);
    }
    return type->members;
}

const XmlMember *xml_member(XmlGrammar *grammar, XmlType *type, const xmlNode *node)
{
    xml_members(grammar, type);
    const GPtrArray *members = namesakes_of(type, (const char *)node->name);
    if (!members)
        return NULL;
    const XmlMember *found = NULL;
    FOR_EACH(const XmlMember, member, members)
        if ((!found || found->incidental) && xml_declares(member->element, node))
            found = member;
    return found;
}

static XmlType *type_of(const XmlGrammar *grammar, xmlNode *node, const XmlElement *element)
{
    const xmlAttr *named = xmlHasNsProp(node, BAD_CAST "type", BAD_CAST XSI_NAMESPACE);
    if (!grammar->xsd || !named || named->type != XML_ATTRIBUTE_NODE || !named->children)
        return element->type;
    const char *text = (const char *)named->children->content;
    const xmlNs *space = xml_resolve(node, text);
    FOR_EACH(XmlType, type, grammar->types)
        if (g_str_equal(type->name, xml_local_name(text)) &&
            g_str_equal(type->space ? type->space->uri : "", space ? (const char *)space->href : ""))
            return type;
    return element->type;
}

static void add_place(GPtrArray *places, XmlPlace place, Arena *arena)
{
    place.node->_private = arena_copy(arena, &place, sizeof place);
    g_ptr_array_add(places, place.node->_private);
}

static void bind(XmlGrammar *grammar, xmlNode *node, XmlElement *element, GPtrArray *places, Arena *arena)
{
    if (!element)
        return;
    XmlType *type = type_of(grammar, node, element);
    add_place(places, (XmlPlace){node, element, type}, arena);
    for (xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        FOR_EACH(const XmlParticle, use, type->attributes)
            if (xml_declares(use->element, (xmlNode *)attribute))
                add_place(places, (XmlPlace){(xmlNode *)attribute, use->element, use->element->type}, arena);
    XML_EACH(child, node) {
        const XmlMember *member = xml_member(grammar, type, child);
        bind(grammar, child, member ? member->element : xml_global(grammar, child), places, arena);
    }
}

GPtrArray *xml_bind(XmlGrammar *grammar, xmlDoc *doc, Arena *arena)
{
    GPtrArray *places = arena_list(arena);
    xmlNode *root = xml_payload(grammar, doc);
    bind(grammar, root, xml_global(grammar, root), places, arena);
    return places;
}
