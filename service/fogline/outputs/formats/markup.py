"""XML from nested pairs, with any text made safe."""

import re
from collections.abc import Iterable, Mapping
from xml.etree import ElementTree

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# A name, with its text, its attributes or its children. With None, the element is left out.
type Node = tuple[str, str | Mapping[str, str] | list[Node] | None]


def document(root: str, namespace: str, nodes: Iterable[Node]) -> bytes:
    element = ElementTree.Element(root, xmlns=namespace)
    _fill(element, nodes)
    ElementTree.indent(element)
    text: bytes = ElementTree.tostring(element, "utf-8", xml_declaration=True)
    return text


def _fill(parent: ElementTree.Element, nodes: Iterable[Node]) -> None:
    for name, content in nodes:
        if isinstance(content, str):
            ElementTree.SubElement(parent, name).text = _NOT_IN_XML.sub("\ufffd", content)
        elif isinstance(content, Mapping):
            ElementTree.SubElement(parent, name, dict(content))
        elif content is not None:
            _fill(ElementTree.SubElement(parent, name), content)
