"""Checks the relative links of the Markdown pages, and that the README links every page."""

import re

from services import ROOT

PAGE_PATHS = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
CODE_BLOCK = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def read_prose(path):
    return CODE_BLOCK.sub("", path.read_text())


def list_anchors(path):
    """Returns the anchors that GitHub derives from the headings. A repeated one gets a numeric suffix."""
    headings = re.findall(r"^#+ (.*)", read_prose(path), re.MULTILINE)
    slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return [
        f"{slug}-{count}" if (count := slugs[:index].count(slug)) else slug
        for index, slug in enumerate(slugs)
    ]


def list_links(path):
    """Yields the text, the target path and the anchor of each relative link."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", read_prose(path))):
        target, _, anchor = link.partition("#")
        yield link, (path.parent / target).resolve() if target else path, anchor


def find_broken_links(path):
    return [
        link
        for link, target, anchor in list_links(path)
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in list_anchors(target))
    ]


def test_every_link_resolves():
    broken_links = [(path.name, link) for path in PAGE_PATHS for link in find_broken_links(path)]
    assert broken_links == []


def test_the_readme_links_every_page():
    linked_paths = {target for _, target, _ in list_links(ROOT / "README.md")}
    assert set((ROOT / "docs").rglob("*.md")) - linked_paths == set()


def test_a_missing_file_or_anchor_is_detected(tmp_path):
    path = tmp_path / "page.md"
    path.write_text(
        "# Excel's `limits`\n\n```sh\n# comment\n```\n\n"
        "[a](#excels-limits) [b](page.md#comment) [`c`](missing.md) [d](https://example.com)\n"
    )
    assert find_broken_links(path) == ["page.md#comment", "missing.md"]
