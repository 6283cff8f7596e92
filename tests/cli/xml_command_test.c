/* xml generate and xml mutate, with xmllint as the judge. */
#include "support/cli.h"

#include <sqlite3.h>
#include <string.h>

#define SIGN_ON SOURCE_DIR "/examples/sign-on/"

#define PAY_XSD                                                                                              \
    "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='pay'><complexType><sequence>"           \
    "<element name='name'><simpleType><restriction base='string'><minLength value='2'/>"                     \
    "<maxLength value='8'/></restriction></simpleType></element>"                                            \
    "<element name='sum'><simpleType><restriction base='int'><minInclusive value='1'/>"                      \
    "<maxInclusive value='99'/></restriction></simpleType></element></sequence></complexType></element>"     \
    "<element name='receipt'><simpleType><restriction base='string'><minLength value='1'/></restriction>"    \
    "</simpleType></element></schema>"

#define BOOK_DTD                                                                                             \
    "<!ELEMENT book (title, (part+ | appendix), see*)>\r\n<!ELEMENT title (#PCDATA)>\r\n"                    \
    "<!ELEMENT part (#PCDATA | part | title)*><!ATTLIST part id ID #IMPLIED kind (a | b | c) #REQUIRED>"     \
    "<!ELEMENT appendix ANY><!ELEMENT see EMPTY><!ATTLIST see to IDREFS #REQUIRED version CDATA #FIXED '1'>"

static void copy_in(Cli *cli, const char *folder, const char *const *names)
{
    for (; *names; names++) {
        g_autofree char *path = g_build_filename(folder, *names, NULL), *text = NULL;
        assert_true(g_file_get_contents(path, &text, NULL, NULL));
        cli_write(cli, *names, text);
    }
}

/* What a shell command prints. */
static char *shell(Cli *cli, const char *command)
{
    g_auto(ProcessResult) result = {0};
    ProcessSpec spec = {(const char *[]){"sh", "-c", command, NULL}, .folder = cli_path(cli, ".")};
    assert_true(process_run(&spec, &result, NULL));
    return g_strchomp(g_strdup(result.out->str));
}

static void assert_prints(Cli *cli, const char *command, const char *expected)
{
    g_autofree char *printed = shell(cli, command);
    assert_string_equal(printed, expected);
}

static void assert_contains_all(const char *text, const char *const *parts)
{
    for (; *parts; parts++)
        assert_contains(text, *parts);
}

static void execute(Cli *cli, const char *name, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(cli_path(cli, name), &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

static Cli *with_order_schema(void)
{
    Cli *cli = cli_new();
    copy_in(cli, SOURCE_DIR "/tests/xml", (const char *[]){"order.xsd", "party.xsd", "codes.xsd", NULL});
    assert_prints(cli, "sed 's|http://schemas.invalid/||' order.xsd >local.xsd", "");
    return cli;
}

static void messages_are_valid_repeatable_and_cover_the_schema(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = with_order_schema();
    assert_contains(cli_run(cli, 0, "xml generate order.xsd --count 100 -o a -j2")->err->str, "40 of 40");
    assert_prints(cli, "xmllint --nonet --noout --schema local.xsd a/*.xml 2>&1 | grep -c validates$", "100");
    g_autofree char *all = shell(cli, "cat a/*.xml");
    assert_contains_all(all, (const char *[]){"<o:cash>", "<o:card>", "p:Person", "p:Firm", "xsi:nil",
                                              "R&amp;D", ">small<", "urn:example:notes", " best=", NULL});
    cli_run(cli, 0, "xml generate order.xsd --root o:order --count 100 -o b -j1");
    assert_prints(cli, "diff -r a b", "");
    assert_string_not_equal(cli_run(cli, 0, "xml generate order.xsd --seed 2")->out->str,
                            cli_read(cli, "a/message-0001.xml"));

    cli_write(cli, "book.dtd", BOOK_DTD);
    cli_write(cli, "my book.dtd", "\xef\xbb\xbf" BOOK_DTD);
    cli_run(cli, 0, "xml generate 'my book.dtd' --root book --count 100 -o c");
    assert_prints(
        cli, "xmllint --noout --dtdvalid book.dtd c/*.xml 2>&1 && grep -q '<see' c/*.xml && echo yes", "yes");
}

static void each_mutant_fails_xmllint(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = with_order_schema();
    assert_contains_all(cli_run(cli, 0, "xml mutate order.xsd -o m")->out->str,
                        (const char *[]){"/order/product: key \"codes\"",
                                         "/order/line/code: keyref",
                                         "/order/@best: IDREF",
                                         "product: minOccurs 2",
                                         "product: maxOccurs 5",
                                         "@version: fixed",
                                         "@role: required",
                                         "cash: choice",
                                         "price: order",
                                         "price: totalDigits 5",
                                         "price: fractionDigits 2",
                                         "pin: minInclusive 5000\t\"4999\"",
                                         "key: length 5",
                                         "sizes: maxLength 3",
                                         "count: type unsignedByte\t\"256\"",
                                         "@role: enumeration",
                                         "mark: pattern",
                                         "size: member 2's enumeration",
                                         "sizes: item's member 2's enumeration",
                                         NULL});
    /* libxml2 misses a dangling IDREF. */
    assert_prints(cli,
                  "xmllint --nonet --noout --schema local.xsd m/*.xml 2>&1 | sed -n 's/ validates$//p' | "
                  "grep -Ff - m/mutants.tsv | cut -f2",
                  "/order/@best: IDREF");

    cli_write(cli, "book.dtd", BOOK_DTD);
    cli_write(cli, "book.xml", "<book><title/><part id='p' kind='a'/><see to='p' version='1'/></book>");
    assert_contains_all(cli_run(cli, 0, "xml mutate book.dtd book.xml -o d")->out->str,
                        (const char *[]){"part/@id: ID", "see/@to: IDREF", "title: required", NULL});
    assert_prints(cli,
                  "xmllint --noout --dtdvalid book.dtd d/*.xml 2>&1 | grep -c 'does not validate' >count;"
                  "grep -c . d/mutants.tsv | diff - count",
                  "");
}

#define RESTRICTED(name, base, facets)                                                                       \
    "<element name='" name "'><simpleType><restriction base='" base "'>" facets                              \
    "</restriction></simpleType></element>"

static void rarer_parts_of_a_schema_are_generated_and_broken(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(
        cli, "r.xsd",
        "<schema xmlns='http://www.w3.org/2001/XMLSchema' xmlns:t='urn:t' xmlns:q='urn:q' "
        "targetNamespace='urn:t'>"
        "<attribute name='global' type='int'/><complexType name='A' "
        "abstract='true'><anyAttribute/></complexType>"
        "<complexType name='B'><complexContent><extension base='t:A'/></complexContent></complexType>"
        "<element name='r'><complexType><sequence><element name='a' type='t:A' block='restriction'/>"
        "<element name='ref' type='IDREF'/>" RESTRICTED("id", "ID", "<pattern value='K[0-4]'/>") RESTRICTED(
            "code", "QName", "<enumeration value='q:x'/>") RESTRICTED("day", "date", "<pattern value='.*Z'/>")
            RESTRICTED("span", "duration", "<maxInclusive value='P9D'/>")
                RESTRICTED("hex", "hexBinary",
                           "<length value='3'/>") "</sequence><anyAttribute namespace='##other' "
                                                  "processContents='lax'/></complexType></element></schema>");
    cli_run(cli, 0, "xml generate r.xsd --count 20 -o g");
    assert_prints(cli, "xmllint --noout --schema r.xsd g/*.xml 2>&1 | grep -c validates$", "20");
    g_autofree char *all = shell(cli, "cat g/*.xml");
    assert_contains_all(all, (const char *[]){" ext:remark=", " t:global=", NULL});
    assert_contains(cli_run(cli, 0, "xml mutate r.xsd -o m")->out->str, "maxInclusive P9D\t\"P10D\"");
    assert_prints(cli, "awk -F'\"' '/hex: length/ {print length($2)}' m/mutants.tsv", "4\n8");
}

static void odd_bounds_items_and_repeated_groups_are_handled(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(
        cli, "r.xsd",
        "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='r'><complexType><sequence "
        "maxOccurs='3'>"
        "<element name='a'><simpleType><restriction base='duration'><minExclusive value='P100Y'/>"
        "</restriction></simpleType></element><element name='b'><simpleType><restriction base='decimal'>"
        "<minExclusive value='1.001'/><maxExclusive value='1.002'/></restriction></simpleType></element>"
        "<element name='c'><simpleType><list><simpleType><restriction base='int'><maxInclusive value='5'/>"
        "</restriction></simpleType></list></simpleType></element></sequence></complexType></element></"
        "schema>");
    cli_write(cli, "r.xml", "<r><a>P200Y</a><b>1.0015</b><c>1 2</c></r>");
    cli_run(cli, 0, "xml generate r.xsd");
    assert_contains_all(cli_run(cli, 0, "xml mutate r.xsd r.xml --count 0")->out->str,
                        (const char *[]){"/r/a: sequence\t2 of them", "item's maxInclusive 5\t\"6 2\"",
                                         "/r/a: sequence's maxOccurs 3\t4 of them", NULL});
}

static void typed_fields_compare_by_value(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "r.xsd",
              "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='r'><complexType>"
              "<attribute name='n' type='decimal'/><attribute name='to' type='decimal'/><attribute name='b' "
              "type='boolean'/>"
              "<attribute name='s' type='string'/></complexType><key name='k'><selector xpath='.'/><field "
              "xpath='@n'/></key>"
              "<x:keyref xmlns:x='http://www.w3.org/2001/XMLSchema' xmlns='' name='f' refer='k'><x:selector "
              "xpath='.'/>"
              "<x:field xpath='@to'/></x:keyref></element></schema>");
    cli_write(
        cli, "r.yaml",
        "schema: r.xsd\nconstraints: [{at: /r, fields: ['@n', '@b', '@s'], memberOf: [['3.50', 0, '07']]}]");
    cli_write(cli, "r.xml", "<r n='3.5' to='03.500' b='false' s='07'/>");
    cli_run(cli, 0, "xml mutate r.yaml r.xml");
    cli_write(cli, "r.xml", "<r n='3.5' b='false' s='7'/>");
    assert_contains(cli_run(cli, 2, "xml mutate r.yaml r.xml")->err->str, "breaks memberOf");
}

static void encodings_and_entities_hide_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "a.dtd", "<!ELEMENT a (#PCDATA)>");
    cli_write(cli, "a.yaml", "schema: a.dtd\nresponse: a\nconstraints: [{at: /a, memberOf: [\xc3\xa9, x]}]");
    cli_write(cli, "a.xml", "<a>x</a>");
    cli_write(cli, "reply", "<a>\xc3\xa9</a>");
    assert_prints(cli,
                  "xmllint --encode UTF-16 reply >wide; xmllint --encode ISO-8859-1 reply >latin;"
                  "many=$(seq -f \"a%g='\xe3\xb0\xbc'\" 10001); echo \"<a $many/>\" | iconv -f UTF-8 -t "
                  "UTF-16 >crowded;"
                  "echo \"<!DOCTYPE a [<!ENTITY e \\\"&#60;a $many/>\\\">]><a>&e;</a>\" >hidden;"
                  "in=$(printf '<a>%.0s' $(seq 200)) out=$(printf '</a>%.0s' $(seq 200));"
                  "echo \"<!DOCTYPE a [<!ENTITY e '$in$out'>]>$in&e;$out\" >deep",
                  "");
    assert_contains(cli_run(cli, 1, "xml mutate a.yaml a.xml --count 0 -- cat wide")->out->str,
                    "0 other findings");
    assert_contains(cli_run(cli, 1, "xml mutate a.yaml a.xml --count 0 -- cat latin")->out->str,
                    "0 other findings");
    assert_contains(cli_run(cli, 2, "xml mutate a.dtd crowded")->err->str, "10000 attributes");
    assert_contains(cli_run(cli, 2, "xml mutate a.dtd hidden")->err->str, "too many attributes");
    assert_contains(cli_run(cli, 2, "xml mutate a.dtd deep")->err->str, "256 levels");
}

static void a_specification_adds_constraints(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "in/a.dtd",
              "<!ELEMENT a (b+, c*)><!ELEMENT b (#PCDATA)><!ELEMENT c (#PCDATA)>"
              "<!ATTLIST b x CDATA #REQUIRED y CDATA #REQUIRED>");
    cli_write(cli, "in/known.xml", "<k xmlns='urn:k'><r x='1' y='&lt;'/><r x='2' y='&amp;'/></k>");
    cli_write(
        cli, "in/a.yaml",
        "schema: a.dtd\nconstraints:\n"
        "- {at: //b, fields: ['@x', '@y'], memberOf: {document: known.xml, at: /k/r, fields: ['@x', '@y']}}\n"
        "- {at: //b, lenOf: 3..5}\n- {at: //b, key: true}\n- {at: //c, references: {at: //b}}\n"
        "- {at: //typo, lenOf: 1}\n");
    assert_contains(cli_run(cli, 0, "xml generate in/a.yaml --count 30 -o g")->err->str,
                    "a.yaml:7: no message had");
    assert_prints(
        cli,
        "xmllint --xpath \"count(//b[string-length() < 3 or string-length() > 5 or . = preceding::b or "
        "not(@x = 1 and @y = '<' or @x = 2 and @y = '&')] | //c[not(. = //b)])\" g/*.xml | sort -u",
        "0");
    cli_write(cli, "a.xml", "<a><b x='1' y='&lt;'>one</b><b x='1' y='&lt;'>two</b><c>two</c></a>");
    assert_contains_all(cli_run(cli, 0, "xml mutate in/a.yaml a.xml")->out->str,
                        (const char *[]){"@x: memberOf\t\"2\", a near miss",
                                         "@x: memberOf\t\"3\", which is unknown", "lenOf 3..5\t\"on\"",
                                         "lenOf 3..5\t\"oneeee\"", "/a/b: key", "/a/c: references", NULL});
    cli_write(cli, "a.xml", "<a><b x='1' y='&amp;'>one</b></a>");
    assert_contains(cli_run(cli, 2, "xml mutate in/a.yaml a.xml")->err->str,
                    "/a/b breaks memberOf (in/a.yaml:3)");
}

static void survivors_reveal_the_fault_of_the_example(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    copy_in(cli, SIGN_ON, (const char *[]){"sign-on.yaml", "sign-on.dtd", "request.xml", "schema.sql", NULL});
    execute(cli, "users.db", cli_read(cli, "schema.sql"));
    assert_contains_all(
        cli_run(cli, 1,
                "xml mutate sign-on.yaml request.xml --db users.db --save cases.yaml -- python3 -S " SIGN_ON
                "service.py")
            ->out->str,
        (const char *[]){"\"Jeff\", a near miss", "\"jeff1234\", a near miss", "18 of 20 killed",
                         "0 other findings", NULL});
    assert_prints(cli, "sqlite3 users.db 'SELECT count(*) FROM session'", "0");
    assert_contains(cli_run(cli, 0, "report --json --min 90")->out->str,
                    "\"xml\": {\"mutants\": 20, \"killed\": 18");
    cli_run(cli, 1, "report --min 91");
    assert_contains(cli_run(cli, 0, "test cases.yaml --db users.db -f accepted -f lenOf")->out->str,
                    "4 passed");
}

static void a_command_that_echoes_refuses_nothing(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "pay.xsd", PAY_XSD);
    cli_write(cli, "pay.xml",
              "<e:Envelope "
              "xmlns:e='urn:soap'><e:Body><pay><name>Ann</name><sum>5</sum></pay></e:Body></e:Envelope>");
    assert_contains(cli_run(cli, 1, "xml mutate pay.xsd pay.xml -- cat")->out->str, "XML mutants: 0 of");
    cli_write(cli, "pay.xml", "<pay><name>Ann</name><sum>5</sum></pay>");
    assert_contains(
        cli_run(cli, 0, "xml mutate pay.xsd pay.xml -- xmllint --noout --schema pay.xsd -")->out->str,
        "(100%)");
    assert_contains(
        cli_run(cli, 1, "xml mutate pay.xsd pay.xml -- sh -c '! grep -q one || kill -KILL $$'")->out->str,
        "crash: /pay/sum: type int");
    assert_contains(cli_run(cli, 2, "xml mutate pay.xsd pay.xml -- false")->err->str,
                    "must accept the original");
}

static void faults_of_an_http_service_are_findings(G_GNUC_UNUSED void **state)
{
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "pay.xsd", PAY_XSD);
    cli_write(cli, "pay.xml", "<pay><name>Ann</name><sum>5</sum></pay>");
    execute(cli, "app.db", "CREATE TABLE payment (name TEXT)");
    ProcessSpec spec = {(const char *[]){"python3", SOURCE_DIR "/tests/xml/server.py", NULL},
                        .folder = cli_path(cli, ".")};
    Process *server = process_start(&spec, cli_path(cli, "log"), NULL);
    while (process_is_running(server) && !cli_exists(cli, "port"))
        g_usleep(20000);
    g_autofree char *command =
        g_strconcat("xml mutate pay.xsd pay.xml --url http://127.0.0.1:", cli_read(cli, "port"), NULL);
    assert_contains(cli_run(cli, 2, "%s/", command)->err->str, "status 401");
    assert_contains(cli_run(cli, 2, "%s/moved", command)->err->str, "status 307");
    assert_false(cli_exists(cli, "elsewhere"));
    assert_contains_all(
        cli_run(cli, 1, "%s/ -H 'X-Key: sesame' --db app.db --timeout 3 --save cases.yaml", command)
            ->out->str,
        (const char *[]){"enforce:\n  /pay/name: maxLength 8", ", 1 survived",
                         "server error: /pay/sum: type int", "crash: /pay/sum: minInclusive",
                         "time-out: /pay/sum: maxInclusive",
                         "refused, but changed the database: /pay/name: minLength",
                         "invalid response: /pay/name: required", NULL});
    process_stop(server);
    assert_prints(cli, "grep -l sesame cases.yaml .dbassay/run.db", "");
    assert_contains(cli_read(cli, "cases.yaml"), "HTTP 400");
}

static void bad_input_is_refused_with_its_cause(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"m.xml", "<!DOCTYPE a [<!ENTITY e SYSTEM 'secret.txt'>]><a>&e;</a>", "is external"},
        {"m.xml", "<!DOCTYPE a [<!ENTITY % e SYSTEM 'secret.txt'>%e;]><a/>", "m.xml"},
        {"m.xml", "<a><b/></a>", "must be valid"},
        {"m.xml", "<a>", "m.xml:1"},
        {"m.xml", "", "m.xml"},
        {"s.yaml", "schema: a.dtd\nconstraints: [{at: //a, lenof: 1}]", "did you mean \"lenOf\""},
        {"s.yaml", "schema: a.dtd\nconstraints: [{at: '//a[', lenOf: 1}]", "s.yaml:2: \"//a[\" is not XPath"},
        {"s.yaml", "schema: a.dtd\nconstraints: [{at: //p:a, lenOf: 1}]", "the prefix \"p\""},
        {"s.yaml", "schema: a.dtd\nconstraints: [{at: //a, lenOf: 5..2}]", "a range such as"},
        {"s.yaml", "schema: a.dtd\nconstraints: [{at: //a, memberOf: {sql: SELECT 1}}]", "--db"},
        {"s.yaml", "schema: a.dtd\nrequest: b", "no global element \"b\""},
        {"s.dtd", "<!ELEMENT a (a)>", "no valid <a>"},
        {"s.dtd", "<!ENTITY % e SYSTEM 'missing.ent'>%e;<!ELEMENT a EMPTY>", "nothing is fetched"},
        {"s.xsd",
         "<schema xmlns='http://www.w3.org/2001/XMLSchema'><include "
         "schemaLocation='http://schemas.invalid/x.xsd'/></schema>",
         "nothing is fetched"},
    };
    g_autoptr(Cli) cli = cli_new();
    cli_write(cli, "a.dtd", "<!ELEMENT a (#PCDATA)>");
    cli_write(cli, "secret.txt", "sesame");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cli_write(cli, cases[i][0], cases[i][1]);
        const char *said =
            cli_run(cli, 2, "xml %s %s", *cases[i][0] == 'm' ? "mutate a.dtd" : "generate", cases[i][0])
                ->err->str;
        assert_contains(said, cases[i][2]);
        assert_null(strstr(said, "sesame"));
    }
    g_autoptr(GString) deep = g_string_new(NULL);
    for (int i = 0; i < 10000; i++)
        g_string_append(deep, "<a>");
    cli_write(cli, "m.xml", deep->str);
    assert_contains(cli_run(cli, 2, "xml mutate a.dtd m.xml")->err->str, "256 levels");
    g_autofree char *large = g_strnfill(9 << 20, ' ');
    cli_write(cli, "m.xml", large);
    assert_contains(cli_run(cli, 2, "xml mutate a.dtd m.xml")->err->str, "8 MiB");
    assert_contains(cli_run(cli, 2, "xml mutate a.dtd --url file:secret.txt")->err->str, "http://");
    assert_contains(cli_run(cli, 2, "xml")->err->str, "\"xml generate\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_are_valid_repeatable_and_cover_the_schema),
        cmocka_unit_test(each_mutant_fails_xmllint),
        cmocka_unit_test(rarer_parts_of_a_schema_are_generated_and_broken),
        cmocka_unit_test(odd_bounds_items_and_repeated_groups_are_handled),
        cmocka_unit_test(typed_fields_compare_by_value),
        cmocka_unit_test(encodings_and_entities_hide_nothing),
        cmocka_unit_test(a_specification_adds_constraints),
        cmocka_unit_test(survivors_reveal_the_fault_of_the_example),
        cmocka_unit_test(a_command_that_echoes_refuses_nothing),
        cmocka_unit_test(faults_of_an_http_service_are_findings),
        cmocka_unit_test(bad_input_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
