"""Plain text and the notes' Markdown, as roff for the man macros."""

import re

BLOCK = re.compile(r"^```.*?\n(?P<code>(?s:.*?))\n```$|(?:^(?!```).+\n?)+", re.MULTILINE)
SPAN = re.compile(r"(?P<ticks>`+)(?P<code>.+?)(?P=ticks)|\*\*(?P<strong>.+?)\*\*"
                  r"|\[(?P<label>(?:`[^`]*`|[^]\[`])+)\]\((?P<target>[^)\s]+)\)"
                  r"|\\(?P<escaped>[^\w\s])|(?P<plain>\w+|.)")
LIST_ITEM = re.compile(r"^ *(-|\d+\.) ", re.MULTILINE)


def text(plain: str) -> str:
    """Text that is shown as it is, so that it can be pasted in a shell."""
    names = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}
    escaped = "".join(names.get(c) or (c if c.isascii() else rf"\[u{ord(c):04X}]") for c in plain)
    return re.sub(r"(?m)^\.", r"\\&.", escaped)


def bold(plain: str) -> str:
    return rf"\fB{text(plain)}\fR"


def example(plain: str) -> str:
    return f".EX\n{text(plain)}\n.EE"


def span(found: re.Match[str]) -> str:
    if found["code"]:
        return bold(found["code"].strip())
    if found["strong"]:
        return rf"\fB{line(found['strong'])}\fR"
    if found["label"]:
        page = found["target"].partition("#")[0]
        return line(found["label"]) + (f" ({text(page)})" if page else "")
    return text(found["escaped"] or found["plain"])


def line(markdown: str) -> str:
    return SPAN.sub(span, " ".join(markdown.split()))


def table(markdown: str) -> str:
    """Each row becomes a tagged paragraph, since a terminal is too narrow for columns of prose."""
    heading, _, *rows = (
        [line(cell.replace(r"\|", "|")) for cell in re.split(r"(?<!\\)\|", row.strip())[1:-1]]
        for row in markdown.splitlines())
    paragraphs = [".PP", rf"\fI{' / '.join(filter(None, heading))}\fR"]
    for tag, *cells in rows:
        if len(cells) > 1:
            cells = [f"{name}: {cell}" for name, cell in zip(heading[1:], cells) if cell]
        paragraphs.append(f".TP\n\\&{tag}\n\\&" + "\n.br\n".join(cells))
    return "\n".join(paragraphs)


def block(found: re.Match[str]) -> str:
    markdown = found[0].strip()
    if found["code"] is not None:
        return f".PP\n{example(found['code'])}"
    if markdown.startswith("#"):
        title, _, rest = markdown.partition("\n")
        return f".SS {line(title.lstrip('#'))}\n{from_markdown(rest)}".rstrip()
    if markdown.startswith("|"):
        return table(markdown)
    lead, *parts = LIST_ITEM.split(markdown)
    paragraphs = [f".PP\n{line(lead)}"] if lead else []
    for marker, item in zip(parts[::2], parts[1::2]):
        paragraphs.append(".IP " + (r"\(bu 2" if marker == "-" else f"{marker} 4"))
        paragraphs.append(line(item))
    return "\n".join(paragraphs)


def from_markdown(markdown: str) -> str:
    """Converts headings, paragraphs, flat lists, tables, fenced code, `code`, **bold** and links.

    A converter for all of Markdown would be one more package that every build needs.
    """
    return "\n".join(map(block, BLOCK.finditer(markdown)))
