"""Writes an XML Schema of any size, for the benchmarks of XML: a catalog with many kinds of records."""
import random

# The base of each field's type, and its facets around a number that differs from one kind to the next.
FIELDS = [("string", '<xs:maxLength value="{0}"/>'),
          ("int", '<xs:minInclusive value="1"/><xs:maxInclusive value="{0}"/>'),
          ("token", '<xs:pattern value="[A-Z]{{2}}{0}-[0-9]{{4}}"/>'),
          ("string", '<xs:enumeration value="a{0}"/><xs:enumeration value="b"/>'),
          ("decimal", '<xs:fractionDigits value="2"/>'),
          ("date", "")]
VALUE = '<xs:simpleType name="{0}"><xs:restriction base="xs:{1}">{2}</xs:restriction></xs:simpleType>'
KIND = """<xs:complexType name="Kind{0}"><xs:complexContent><xs:extension base="Record">
<xs:sequence>{1}</xs:sequence></xs:extension></xs:complexContent></xs:complexType>"""
KEYS = """<xs:key name="key{0}"><xs:selector xpath="group/kind{0}"/><xs:field xpath="@code"/></xs:key>
<xs:keyref name="link{0}" refer="key{0}"><xs:selector xpath="group/kind{0}"/><xs:field xpath="@parent"/>
</xs:keyref>"""
SCHEMA = """<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="catalog"><xs:complexType><xs:sequence><xs:element name="group" maxOccurs="unbounded">
<xs:complexType><xs:choice maxOccurs="unbounded">{0}</xs:choice></xs:complexType>
</xs:element></xs:sequence></xs:complexType>{1}</xs:element>
<xs:complexType name="Record"><xs:attribute name="code" type="xs:int" use="required"/>
<xs:attribute name="parent" type="xs:int"/></xs:complexType>{2}</xs:schema>
"""


def schema(kinds: int, with_keys: bool) -> str:
    """With keys, each kind has one, and a reference to it."""
    draw = random.Random(kinds)
    types, options, keys = "", "", ""
    for kind in range(kinds):
        fields = ""
        for index, (base, facets) in enumerate(FIELDS):
            name = f"field{kind}x{index}"
            fields += f'<xs:element name="{name}" type="{name}" minOccurs="{int(index in (0, 1, 5))}"/>'
            types += VALUE.format(name, base, facets.format(draw.randrange(20, 99)))
        types += KIND.format(kind, fields)
        options += f'<xs:element name="kind{kind}" type="Kind{kind}"/>'
        keys += KEYS.format(kind) if with_keys else ""
    return SCHEMA.format(options, keys, types)


def message(records: int) -> str:
    """Of the first kind, each referring to the one before."""
    return "<catalog><group>\n" + "".join(
        f'<kind0 code="{code}" parent="{max(code - 1, 0)}"><field0x0>text</field0x0><field0x1>7</field0x1>'
        '<field0x5>2026-01-01</field0x5></kind0>\n' for code in range(records)) + "</group></catalog>\n"
