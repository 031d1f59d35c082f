import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from challenge.text.markup import render_markdown


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title", "<h2>Title</h2>"),
        (r"$\tau \to \mu$", "<mi>τ</mi><mo>→</mo><mi>μ</mi>"),
        (r"a 5$\sigma$ excess", "<mi>σ</mi>"),
        (r"1$\pm$0.3", "±</m"),
        ("$a<b$", "<mi>a</mi><mo>&lt;</mo><mi>b</mi>"),
        (r"$$\frac{s}{\sqrt b}$$", '<math display="block"><mrow><mfrac>'),
        ("$$\n\\begin{aligned}a&=b\\\\c&=d\\end{aligned}\n$$", "</mtr><mtr>"),
        ("$500 and $300", "<p>$500 and $300</p>"),
        ("$500/$300", "$500/$</span>300"),
        ("`$HOME/$USER`", "<code>$HOME/$USER</code>"),
        ("```python\nimport uproot\n```", '<span class="hl-kn">import</span>'),
        ("```C++\n#include <a>\nvoid f() { return; }\n```", '<span class="hl-k">return</span>'),
        ("```nonesuch\na < b\n```", "a &lt; b"),
        ("|a|\r\n|-:|\r\n|1|", '<td class="align-right">1</td>'),
        ("See https://example.org/a_b.", '<a href="https://example.org/a_b" rel="nofollow'),
        ("![plot](https://example.org/p.png)", '<a href="https://example.org/p.png"'),
        ("![mark](/static/mark.svg)", '<img src="/static/mark.svg" alt="mark">'),
        ("<b>bold</b>", "&lt;b&gt;bold&lt;/b&gt;"),
        (r"$\text{<b>bold</b>}$", "<mtext>&lt;b&gt;bold&lt;/b&gt;</mtext>"),
        (r"$\left(<i>$", r'<code class="broken-formula">\left(&lt;i&gt;</code>'),
    ],
)
def test_rendering(text, expected):
    assert expected in render_markdown(text)


LATEX = r"\text \href \style \class \color \frac \left \begin{array} \end{array} \unicode"
PIECES = [
    *'$\n{}[]()`|"\x00\ud800a^_ ',
    *["$$", "![", "```", "|:-:|", "&#x3c;", "&lt;", "//example.org/p.png"],
    *["<script>", "<img src=x onerror=f()>", "javascript:f()"],
    *LATEX.split(),
]


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_yields_script_style_or_a_foreign_image(text):
    for source in (text, f"${text}$", f"[a]({text})", f"![a]({text})"):
        html = render_markdown(source)
        html.encode()
        for tag, attributes in elements(html):
            assert tag not in ("script", "img", "style")
            assert not any(name == "style" or name.startswith("on") for name in attributes)
            assert not re.match(r"\s*javascript:", attributes.get("href", ""))


def test_blank_lines_in_c_do_not_stall_the_lexer():
    assert '<span class="hl-k">return</span>' in render_markdown("```c\na" + "\n" * 5900 + "return")


@pytest.mark.parametrize(
    "text",
    [
        r"$\def\a{\a\a}\a$",
        r"$\newcommand{\a}{xx}\newcommand{\b}{\a\a\a}\b$",
        "$" + "{" * 1900 + "$",
        "$" + "x+" * 5000 + "x$",
        "|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250,
        "[a]: https://example.org/" + "a" * 5000 + "\n\n" + "[a] " * 1000,
        "```c\n" + "a " * 3000 + "\n```",
    ],
    ids=["recursion", "macros", "nesting", "length", "table", "references", "code"],
)
def test_what_would_explode_stays_text(text):
    html = render_markdown(text)
    assert len(html) < len(text) + 150
    assert not {"math", "table", "a"} & {tag for tag, _ in elements(html)}
