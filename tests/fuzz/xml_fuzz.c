/* Takes the input as a schema or a specification, and makes a message and its mutants from it. */
#include "xml/mutants.h"

#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp(size && *data != '<' ? "XXXXXX.yaml" : NULL, &path, NULL);
    g_assert(write(file, data, size) == (ssize_t)size);
    close(file);
    g_autoptr(XmlSpec) spec = xml_spec_read(path, NULL);
    unlink(path);
    if (!spec || !spec->grammar->elements->len)
        return 0;
    g_auto(Arena) arena = {0};
    XmlValues *values = xml_values_new(1, 0, &arena);
    g_autoptr(XmlGenerator) generator =
        xml_generator_new(spec, spec->grammar->elements->pdata[0], 20, 1, values);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!xml_generate(generator, text, NULL))
        return 0;
    g_autoptr(xmlDoc) doc = xml_parse(text->str, text->len, "message", NULL);
    g_assert(doc && !xml_check(spec, spec->grammar, doc, &arena));
    xml_mutants(xml_mutator_new(spec, generator, values, 1, &arena), doc, false, &arena);
    return 0;
}
