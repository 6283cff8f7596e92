#include "xml/document.h"

#include "base/buffer.h"

#include <errno.h>
#include <libxml/SAX2.h>
#include <libxml/catalog.h>
#include <libxml/parserInternals.h>
#include <libxml/uri.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#if LIBXML_VERSION >= 21200
typedef const xmlError Complaint;
#else
typedef xmlError Complaint;
#endif

enum { DEEPEST = 256, LONGEST_PROLOG = 200 };

static struct {
    XmlComplaints complaints;
    const void *last_place;
    bool for_schema;
    char *folder; /* of the schema file that was read last */
} listener;

static void note(const char *file, int line, const char *cause)
{
    char *first = listener.complaints.first;
    g_autofree char *path = file ? g_uri_unescape_string(file, NULL) : NULL;
    g_autofree char *place = path ? g_strdup_printf("%s:%d: ", path, line) : g_strdup("");
    if (*first)
        return;
    g_snprintf(first, sizeof listener.complaints.first, "%s%s", place, cause);
    const char *end;
    g_utf8_validate(first, -1, &end);
    first[end - first] = '\0';
    g_strchomp(g_strdelimit(first, "\n", ' '));
}

static void hear(G_GNUC_UNUSED void *data, Complaint *complaint)
{
    if (complaint->level < XML_ERR_ERROR)
        return;
    int code = complaint->code;
    if (code == XML_SCHEMAV_CVC_IDC || code == XML_DTD_ID_REDEFINED || code == XML_DTD_UNKNOWN_ID) {
        listener.complaints.key_errors++;
    } else {
        listener.complaints.places += !complaint->node || complaint->node != listener.last_place;
        listener.last_place = complaint->node;
    }
    bool deep = complaint->message && strstr(complaint->message, "Excessive depth");
    note(complaint->file, complaint->line,
         deep                 ? "it is nested more than 256 levels deep"
         : complaint->message ? complaint->message
                              : "error");
}

static void ignore(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *format, ...)
{
}

static char *existing_file(const char *location)
{
    if (!location)
        return NULL;
    char *path = g_str_has_prefix(location, "file:")         ? g_filename_from_uri(location, NULL, NULL)
                 : g_file_test(location, G_FILE_TEST_EXISTS) ? g_strdup(location)
                                                             : g_uri_unescape_string(location, NULL);
    if (path && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&path, g_free);
    return path;
}

static char *locate(const char *location, const char *public_id)
{
    char *path = existing_file(location);
    if (path) {
        g_free(listener.folder);
        listener.folder = g_path_get_dirname(path);
        return path;
    }
    g_autofree char *name = g_path_get_basename(location);
    g_autofree char *beside = g_build_filename(listener.folder ? listener.folder : ".", name, NULL);
    if ((path = existing_file(beside)))
        return path;
    xmlChar *listed = xmlCatalogResolve(BAD_CAST public_id, BAD_CAST location);
    listed = listed ? listed : xmlCatalogResolveURI(BAD_CAST location);
    path = existing_file((const char *)listed);
    xmlFree(listed);
    return path;
}

char *xml_locate(const char *location)
{
    return locate(location, NULL);
}

static xmlParserInput *open_input(const char *path, xmlParserCtxt *parser)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    struct stat info;
    if (stat(path, &info) != 0 || info.st_size > DOCUMENT_LARGEST ||
        !g_file_get_contents(path, &text, &size, NULL)) {
        note(path, 1, "it cannot be read, or has more than 8 MiB");
        return NULL;
    }
    /* libxml2 2.9 loses its place in a DTD that has a byte-order mark. */
    size_t mark = g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    xmlParserInputBuffer *bytes =
        xmlParserInputBufferCreateMem(text + mark, (int)(size - mark), XML_CHAR_ENCODING_NONE);
    xmlParserInput *input = xmlNewIOInputStream(parser, bytes, XML_CHAR_ENCODING_NONE);
    if (input)
        input->filename = (char *)xmlPathToURI(BAD_CAST path);
    return input;
}

static xmlParserInput *load(const char *location, const char *public_id, xmlParserCtxt *parser)
{
    g_autofree char *path = listener.for_schema && location ? locate(location, public_id) : NULL;
    if (path)
        return open_input(path, parser);
    g_autofree char *cause = g_strdup_printf(
        "%s is not on this machine, and nothing is fetched; put a copy beside the schema", location);
    note(NULL, 0, cause);
    return NULL;
}

const XmlComplaints *xml_listen(bool for_schema)
{
    static bool ready;
    if (!ready) {
        ready = true;
        xmlInitParser();
        /* Catalogs are read past `load`, so HTTP and FTP must go altogether. */
        xmlCleanupInputCallbacks();
        xmlRegisterInputCallbacks(xmlFileMatch, xmlFileOpen, xmlFileRead, xmlFileClose);
        xmlCatalogSetDefaults(XML_CATA_ALLOW_GLOBAL);
        xmlSetExternalEntityLoader(load);
        xmlSetGenericErrorFunc(NULL, ignore);
        xmlSetStructuredErrorFunc(NULL, hear);
    }
    listener.complaints = (XmlComplaints){0};
    listener.last_place = NULL;
    listener.for_schema = for_schema;
    return &listener.complaints;
}

/* libxml2 takes quadratic time over the attributes of one element. */
static bool is_crowded(const char *bytes, size_t size)
{
    size_t count = 0;
    for (size_t i = 0; i < size && count <= DOCUMENT_MOST_ATTRIBUTES; i++) {
        char quote = bytes[i];
        if (quote == '<' || quote == '>') {
            count = quote == '<';
        } else if (count && (quote == '"' || quote == '\'')) {
            while (i + 1 < size && bytes[i + 1] != '<' && bytes[++i] != quote)
                continue;
            count++;
        }
    }
    return count > DOCUMENT_MOST_ATTRIBUTES;
}

char *xml_decode(const char *bytes, size_t size)
{
    xmlCharEncoding marked = xmlDetectCharEncoding(BAD_CAST bytes, (int)MIN(size, 4));
    const char *const wide[] = {[XML_CHAR_ENCODING_UTF16LE] = "UTF-16LE",
                                [XML_CHAR_ENCODING_UTF16BE] = "UTF-16BE",
                                [XML_CHAR_ENCODING_UCS4LE] = "UTF-32LE",
                                [XML_CHAR_ENCODING_UCS4BE] = "UTF-32BE",
                                [XML_CHAR_ENCODING_EBCDIC] = "IBM037"};
    const char *encoding = marked > 0 && (size_t)marked < G_N_ELEMENTS(wide) ? wide[marked] : NULL;
    g_autofree char *head = g_strndup(bytes, MIN(size, LONGEST_PROLOG));
    char declared[41];
    const char *named = g_str_has_prefix(head, "<?xml") ? strstr(head, "encoding") : NULL;
    if (named && named < head + strcspn(head, ">") &&
        sscanf(named, "encoding%*[ \t\r\n=\"']%40[^\"']", declared) == 1 &&
        /* A writer may say UTF-16 of the string that it then sends as UTF-8. */
        g_ascii_strncasecmp(declared, "UTF-16", strlen("UTF-16")))
        encoding = declared;
    gsize length = size;
    encoding = encoding && g_ascii_strcasecmp(encoding, "UTF-8") ? encoding : NULL;
    g_autofree char *converted =
        encoding ? g_convert(bytes, (gssize)size, "UTF-8", encoding, NULL, &length, NULL) : NULL;
    char *text = g_utf8_make_valid(converted ? converted : bytes, (gssize)(converted ? length : size));
    return g_str_has_prefix(text, "\xef\xbb\xbf") ? memmove(text, text + 3, strlen(text + 3) + 1) : text;
}

/* Entities can nest elements deeper than the parser notices. */
static bool is_deeper(xmlNode *node, int levels)
{
    XML_EACH(child, node)
        if (!levels || is_deeper(child, levels - 1))
            return true;
    return false;
}

/* An entity's text is parsed where it is used, and may hold tags that character references hid. */
static void declare_entity(void *parser, const xmlChar *name, int type, const xmlChar *public_id,
                           const xmlChar *system_id, xmlChar *text)
{
    if (text && is_crowded((const char *)text, strlen((const char *)text))) {
        note(NULL, 0, "an entity holds an element with too many attributes");
        xmlStopParser(parser);
        return;
    }
    xmlSAX2EntityDecl(parser, name, type, public_id, system_id, text);
}

static const xmlEntity *find_entity(const xmlDoc *doc, bool external)
{
    for (const xmlNode *node = doc->intSubset ? doc->intSubset->children : NULL; node; node = node->next)
        if (node->type == XML_ENTITY_DECL && (!external || ((const xmlEntity *)node)->SystemID))
            return (const xmlEntity *)node;
    return NULL;
}

xmlDoc *xml_parse(const char *bytes, size_t size, const char *name, GError **error)
{
    g_autofree char *text = size <= DOCUMENT_LARGEST ? xml_decode(bytes, size) : NULL;
    if (!text || is_crowded(text, strlen(text))) {
        error_set(error, ERROR_INPUT, "%s: the limits are %d MiB, and %d attributes on an element", name,
                  DOCUMENT_LARGEST >> 20, DOCUMENT_MOST_ATTRIBUTES);
        return NULL;
    }
    const XmlComplaints *complaints = xml_listen(false);
    int options = XML_PARSE_NONET | XML_PARSE_BIG_LINES;
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->sax->entityDecl = declare_entity;
    g_autoptr(xmlDoc) doc = xmlCtxtReadMemory(parser, bytes, (int)size, name, NULL, options);
    xmlFreeParserCtxt(parser);
    const xmlEntity *external = doc ? find_entity(doc, true) : NULL;
    if (external) {
        error_set(error, ERROR_INPUT, "%s: the entity \"%s\" is external, and is never read; put its text in",
                  name, (const char *)external->name);
        return NULL;
    }
    if (doc && !*complaints->first && find_entity(doc, false)) {
        xmlFreeDoc(doc);
        doc = xmlReadMemory(bytes, (int)size, name, NULL, options | XML_PARSE_NOENT);
        if (doc && is_deeper(xmlDocGetRootElement(doc), DEEPEST))
            note(NULL, 0, "it is nested more than 256 levels deep");
    }
    if (doc && !*complaints->first)
        return g_steal_pointer(&doc);
    if (g_str_has_prefix(complaints->first, name))
        error_set(error, ERROR_INPUT, "%s", complaints->first);
    else
        error_set(error, ERROR_INPUT, "%s: %s", name, *complaints->first ? complaints->first : "it is empty");
    return NULL;
}

xmlDoc *xml_read(const char *path, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "rbe");
    g_autofree char *bytes = g_malloc(DOCUMENT_LARGEST + 1);
    size_t size = file ? fread(bytes, 1, DOCUMENT_LARGEST + 1, file) : 0;
    bool read = (file && !ferror(file)) || error_set(error, ERROR_INPUT, "%s: %s", path, g_strerror(errno));
    if (file && file != stdin)
        fclose(file);
    return read ? xml_parse(bytes, size, path, error) : NULL;
}

const char *xml_skip_prolog(const char *text)
{
    const char *end = g_str_has_prefix(text, "<?xml ") ? strstr(text, "?>") : NULL;
    return end ? end + 2 : text;
}

const char *xml_format(xmlDoc *doc, Arena *arena)
{
    xmlChar *text = NULL;
    int size = 0;
    xmlDocDumpMemoryEnc(doc, &text, &size, "UTF-8");
    const char *copy = arena_strdup(arena, text ? (const char *)text : "");
    xmlFree(text);
    return copy;
}

const char *xml_local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const xmlNs *xml_resolve(xmlNode *node, const char *name)
{
    g_autofree char *prefix = strchr(name, ':') ? g_strndup(name, strcspn(name, ":")) : NULL;
    return xmlSearchNs(node->doc, node, BAD_CAST prefix);
}

const char *xml_namespace(const xmlNode *node)
{
    return node->ns ? (const char *)node->ns->href : NULL;
}

const char *xml_text(const xmlNode *node, Arena *arena)
{
    xmlChar *text = xmlNodeGetContent(node);
    const char *copy = arena_strdup(arena, text ? (const char *)text : "");
    xmlFree(text);
    return copy;
}

void xml_set_text(xmlNode *node, const char *text)
{
    if (node->type == XML_ATTRIBUTE_NODE) {
        xmlSetNsProp(node->parent, node->ns, node->name, BAD_CAST text);
        return;
    }
    xmlNodeSetContent(node, NULL);
    xmlNodeAddContent(node, BAD_CAST text);
}

void xml_remove(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

const char *xml_attribute(const xmlNode *node, const char *name)
{
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next)
        if (!attribute->ns && g_str_equal(attribute->name, name))
            return attribute->children && attribute->children->content
                       ? (const char *)attribute->children->content
                       : "";
    return NULL;
}

const char *xml_path(const xmlNode *node, Arena *arena)
{
    g_autoptr(GString) path = g_string_new(NULL);
    for (; node && node->type != XML_DOCUMENT_NODE; node = node->parent)
        g_string_prepend(g_string_prepend(path, (const char *)node->name),
                         node->type == XML_ATTRIBUTE_NODE ? "/@" : "/");
    return arena_strdup(arena, path->str);
}

void xml_append_escaped(GString *out, const char *text, size_t length)
{
    static const char *const escapes[] = {
        ['\t'] = "&#9;", ['\n'] = "&#10;", ['\r'] = "&#13;", ['"'] = "&quot;",
        ['&'] = "&amp;", ['<'] = "&lt;",   ['>'] = "&gt;"};
    char *at = buffer_reserve(out, length * strlen("&quot;"));
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        if (byte < G_N_ELEMENTS(escapes) && escapes[byte])
            at = stpcpy(at, escapes[byte]);
        else
            *at++ = text[i];
    }
    buffer_commit(out, at);
}
