/* A DTD or an XML Schema, and perhaps "||" and a specification. A message and its mutants are made from it.
 */
#include "fuzz.h"

#include "xml/mutants.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *rest = size ? memmem(data, size, "\n||\n", 4) : NULL;
    g_autofree char *path = fuzz_file("schema", data, rest ? (size_t)(rest - data) : size);
    if (rest) {
        g_free(path);
        path = fuzz_file("spec.yaml", rest + 4, (size_t)(data + size - rest) - 4);
    }
    g_autoptr(XmlSpec) spec = xml_spec_read(path, NULL);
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
