import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import lark
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import astgen
from astgen import ApplyRule, GenToken, Tree
from astgen.errors import AstgenError, CodeError, GrammarError, IllegalActionError
from astgen.languages import restore_language
from astgen.transition import sample_derivation

COMMON = """
%import common (CNAME, INT, NUMBER, SIGNED_NUMBER, ESCAPED_STRING, WS, WS_INLINE)
"""
SPACED = f"{COMMON}%ignore WS\n"

# Each grammar, with code as it is printed.
GRAMMARS = {
    "json": (
        r"""
        ?start: value
        ?value: object | array | ESCAPED_STRING -> string | SIGNED_NUMBER -> number
              | "true" -> true | "false" -> false | "null" -> null
        array: "[" [value ("," value)*] "]"
        object: "{" [pair ("," pair)*] "}"
        pair: ESCAPED_STRING ":" value
        """
        + SPACED,
        [r'{"a": [1, -2.5e3, true], "b \"c\"\n": {}, "": "\\d \d é"}', "[[], [null]]"],
    ),
    "calculator": (
        """
        ?start: sum | CNAME "=" sum -> assign
        ?sum: product | sum "+" product -> add | sum "-" product -> sub
        ?product: power (("*" | "/") power)*
        ?power: "-"? atom ("^" power)?
        ?atom: NUMBER -> number | CNAME -> variable | "(" sum ")" | CNAME "(" [sum ("," sum)*] ")" -> call
        """
        + SPACED,
        ["x = (1 + 2) * -y", "f(a, b) - (c - d) / 2 ^ 3", "1"],
    ),
    "sql": (
        (Path(__file__).parents[2] / "benchmarks" / "sql.lark").read_text("utf-8"),
        ["SELECT t.a, COUNT(*) FROM t WHERE a IN (1, 2) AND b <> 'it''s' OR c = \"x\" ORDER BY a DESC;"],
    ),
    "statements": (
        """
        program: statement+
        ?statement: "if" "(" value ")" block ["else" block] | "print" "(" value ")" ";" | CNAME "=" value ";"
        block: "{" statement* "}"
        ?value: CNAME | INT | BOOL | value "[" INT "]" -> index
        BOOL.2: /(true|false)\\b/
        """
        + SPACED,
        ["if (x) { print(a[1]); } else {} iffy = true;"],
    ),
    "config": (
        r"""
        start: _NL? section+
        section: "[" CNAME "]" _NL item*
        item: CNAME "=" VALUE? _NL
        VALUE: /[^\s][^\n]*/
        %import common.NEWLINE -> _NL
        %ignore WS_INLINE
        """
        + COMMON,
        ["[main]\nname = two words\nempty =\n[other]\n"],
    ),
    "literal spaces": (
        """
        start: "move " INT " " ("north" | "south") [" then " start] | "at " DIGIT ~ 2 ":" DIGIT ~ 2 _GAP "a".."f" ~ 1..3
        DIGIT: "0".."9"
        _GAP: /[ \\t]+/
        """
        + COMMON,
        ["move 12 north then at 07:30 fab"],
    ),
    "templates": (
        """
        start: _list{entry, ";"} "end"i sign ~ 2..4
        _list{item, separator}: item (separator item)*
        entry: "<" _list{CNAME, ","} ">" | ("x" | "y" (INT | "z")+) "!"
        !sign: "+" | "-" | _STARS
        _STARS: /\\*+/
        """
        + SPACED,
        ["<a, b>; y 1 z! end ** +"],
    ),
    "fusing": (
        """
        start: (word | operator)+
        word: CNAME | INT | "not"
        operator: "<" | "=" | "<=" | "-" | "."
        %ignore /--.*/
        """
        + SPACED,
        ["a.b <= not 1"],
    ),
    "shell": (
        """
        start: command ("|" command)*
        command: CNAME ("-" CNAME | "--" CNAME | INT "%"? | "да")*
        """
        + SPACED,
        ["ls -l --all | head 5% да"],
    ),
    "not lalr": (
        """
        start: left "x" "a" | right "x" "b"
        left: INT
        right: INT
        """
        + SPACED,
        ["1 x b"],
    ),
    "odd terminals": (
        r"""
        start: (LABEL ":" | TAG | DATE | RAW | COLOUR | GREEK | DOC | CODE)+
        LABEL: /[a-z]+(?=:)/
        TAG: /<(\w+)>.*?<\/\1>/
        DATE: /\d{4}-\d\d-\d\d/
        RAW: /'[^']*'/
        COLOUR: /#[0-9a-f]{6}\b/i
        GREEK: /[\u03b1-\u03c9]+/
        DOC: /```.*?```/s
        CODE: /@(?=\w*\d)(?!0)\w{3,}/
        %ignore " "
        """,
        ["key: <b>x</b> 2024-01-31 'a\\' #FFaa00 λ ```a `b` c``` @ab1"],
    ),
}
AMBIGUOUS = """
    ?e: e "+" e -> add | product | INT | "if" e "then" e ["else" e]
    product.2: e "*" e
    """


@cache
def load_language(text):
    with TemporaryDirectory() as directory:
        path = Path(directory, "g.lark")
        path.write_text(text, "utf-8")
        return astgen.language(grammar=path)


@cache
def build_lark_parser(text, parser="earley"):
    start = next(name for name in ("start", "program", "e") if re.search(rf"\b{name}:", text))
    return lark.Lark(text, start=start, parser=parser)


def load_named_language(name):
    return load_language(GRAMMARS[name][0])


def load_terminal_language(pattern):
    return load_language(f"start: T\nT: {pattern}\n{COMMON}")


def run_generating(language, *actions):
    state = language.system.start(generating=True)
    for action in actions:
        state = state and language.system.try_apply(state, action)
    return state


@pytest.mark.parametrize("name", GRAMMARS)
def test_rendering_has_conventional_spacing(name):
    language = load_named_language(name)
    for code in GRAMMARS[name][1]:
        assert language.render(language.replay(language.actions(language.parse(code)))) == code


@pytest.mark.parametrize("name", GRAMMARS)
@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_samples_parse_under_lark_and_round_trip(name, seed):
    language = load_named_language(name)
    tree = sample_derivation(language.system, Random(seed), 30).tree
    code = language.render(tree)
    build_lark_parser(GRAMMARS[name][0]).parse(code)
    if name not in ("not lalr", "odd terminals"):  # the LALR lexer breaks a numbered backreference
        build_lark_parser(GRAMMARS[name][0], "lalr").parse(code)
    assert language.parse(code) == tree


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32))
def test_ambiguous_grammar_preserves_text(seed):
    language = load_language(AMBIGUOUS + SPACED)
    code = language.render(language.sample(seed, 14))
    build_lark_parser(AMBIGUOUS + SPACED).parse(code)
    assert language.render(language.parse(code)) == code


def test_priorities_resolve_ambiguity():
    grammar = 'start: low | high\nlow: "x"\nhigh.2: "x"'
    assert load_language(grammar).parse("x") == Tree("High")


def test_derived_asdl_has_lists_inclusions_and_enums():
    constructors = load_named_language("json").grammar.constructors
    assert str(constructors["Array"]) == "Array(value* value)"
    assert load_named_language("calculator").actions(load_named_language("calculator").parse("7")) == [
        ApplyRule("Number"),
        GenToken("7"),
    ]
    assert len(load_named_language("sql").grammar.types["comparison"]) == 7


def test_case_insensitive_keywords():
    assert load_named_language("sql").parse("select a from t") == load_named_language("sql").parse(
        "SELECT  a\nFROM t -- why"
    )
    language = load_language('start: SIDE\nSIDE: "left"i | "right"i')
    assert language.render(language.parse("RIGHT")) == "right"


@given(text=st.text("a \"'\\\n\tnu0é😀"))
def test_string_value_is_unescaped_content(text):
    language, tree = load_named_language("json"), Tree("String", (text,))
    assert json.loads(language.render(tree)) == text
    assert language.parse(json.dumps(text)) == language.parse(language.render(tree)) == tree


@pytest.mark.parametrize(
    ("pattern", "value", "code"),
    [
        ("/'[^']*'/", "new york", "'new york'"),
        ("/'([^']|'')*'/", "it's", "'it''s'"),
        (r"""/'(\\.|[^'\\])*'/""", "it's", r"'it\'s'"),
        ('"\\"" CNAME "\\""', "word", '"word"'),
        ('/""".*?"""/', "doc", '"""doc"""'),
    ],
)
def test_value_is_quoted_for_its_terminal(pattern, value, code):
    language = load_terminal_language(pattern)
    assert language.render(language.replay([ApplyRule("Start"), GenToken(value)])) == code


@pytest.mark.parametrize(
    ("pattern", "pieces", "invalid_prefixes"),
    [
        ("CNAME", ["a", "1"], ["1", "a-", " "]),
        (r"/\d{4}-\d\d/", ["20", "24-", "01"], ["-", "20245", "2024-011"]),
        ("/'[^']*'/", ["a b", '"'], ["'", "a'"]),
        ("/'.*?'/", ["a b", '"'], ["'", "a'"]),
        ("/<.*?>/", ["<a", ">"], ["a", "<a>b"]),
    ],
)
def test_piece_must_be_a_viable_prefix(pattern, pieces, invalid_prefixes):
    language, start = load_terminal_language(pattern), ApplyRule("Start")
    values = language.system.constraints.primitives["t"]
    assert all(map(values.admits_piece, pieces))
    assert run_generating(language, start, *(GenToken(piece, last=False) for piece in pieces), GenToken("")).tree
    assert not any(run_generating(language, start, GenToken(text, last=False)) for text in invalid_prefixes)
    assert not values.admits(invalid_prefixes[-1])


def test_keyword_is_generated_as_name_only_after_fitting():
    language = load_named_language("statements")
    tree = language.parse("print = 1;")  # which only Earley reads
    assert language.is_well_formed("print = 1;")
    assert not run_generating(language, *language.actions(tree))
    assert run_generating(language.fit_to_trees([tree]), *language.actions(tree)).tree == tree


def test_earley_parses_what_lalr_rejects():
    language = load_language('start: a "x" "y"\na: "w" | "w" "x"')
    assert [language.is_well_formed(code) for code in ("wxy", "wxxy", "wy")] == [True, True, False]


def test_repeat_bounds_are_enforced():
    language = load_language('start: INT ~ 2..3\n%import common.INT\n%ignore " "')
    assert {len(language.render(language.sample(seed)).split()) for seed in range(20)} == {2, 3}
    with pytest.raises(IllegalActionError, match="at most"):
        language.replay([ApplyRule("Start"), *[GenToken("1")] * 4])


def test_separator_is_not_absorbed_into_value():
    language = load_language('start: KEY "=" VALUE\nKEY: /[^=]+/\nVALUE: /.+/\n%ignore " "')
    assert language.render(Tree("Start", ("a b", "c d"))) == "a b=c d"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ('{"a": 1,\n  2}', "line 2, column 3: expected ESCAPED_STRING, found '2}'"),
        ("[1", "line 1, column 3: expected ',' or ']', found the end"),
        ("1 1", "line 1, column 3: expected the end, found '1'"),
        ("[" * 3000 + "]" * 3000, "at most 150 nodes deep"),
    ],
    ids=["character", "end", "extra", "depth"],
)
def test_parse_error_has_position(code, message):
    with pytest.raises(CodeError, match=re.escape(message)):
        load_named_language("json").parse(code)


def test_long_lists_and_deep_trees():
    language, code = load_named_language("json"), f"[{', '.join(['1'] * 3000)}]"
    assert language.render(language.parse(code)) == code
    tree = Tree("Null")
    for _ in range(3000):
        tree = Tree("Array", ((tree,),))
    with pytest.raises(CodeError, match="nodes deep"):
        language.render(tree)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("%declare _INDENT\nitem: _INDENT", "%declare is not supported"),
        ('item: %json {"type": "object"}', "%json is not supported"),
        ("%llguidance {}", "%llguidance is not supported"),
        ("item[lazy]: /a+/", "rule attribute"),
        ("item: <|end|>", "special token <|end|>"),
        ('item: "a"{2,3}', "repetition {2,3}"),
        ('item: ("a"', "not Lark syntax"),
        ("item: other", "'other' used but not defined"),
        ('item: item "a"', "'item' can never end"),
        ("item: /a*/", "/a*/ is not supported: it matches the empty text"),
        ("item: /a(/", "/a(/ is not supported"),
        (r"item: /\p{L}/", r"/\p{L}/ is not supported"),
        ("item: /a(?!b)b+/", "no text was found"),
        ('item: ("a" -> b) "c"', "alias b is inside brackets"),
        ("%import .missing.item", "cannot find missing.lark"),
        ("%import .g.item", "imports itself"),
        ('grow{x}: x | grow{grow{x}}\nitem: grow{"a"}', "more than 1,000 instances"),
    ],
)
def test_unsupported_feature_is_named(line, cause):
    with pytest.raises(GrammarError, match=rf"g\.lark, line 2: .*{re.escape(cause)}"):
        load_language(f"start: item\n{line}\n")


def test_saved_model_needs_no_grammar_files(tmp_path, tiny):
    (tmp_path / "parts.lark").write_text('verb: "greet"\nwho: "all"\n_pair{x}: x "and" x')
    (tmp_path / "main.LARK").write_text(
        f"""
        order: verb (who | _pair{{who}})
        %import .parts (verb, who, _pair)
        %extend verb: "thank"
        %override who: ESCAPED_STRING
        {SPACED}"""
    )
    data = [{"text": f"say hi to {name}", "code": f'greet "{name}"'} for name in ("ann", "bo")]
    trained = astgen.train(data=data, grammar=tmp_path / "main.LARK", steps=2, out=tmp_path / "model", settings=tiny)
    for path in ("parts.lark", "main.LARK"):
        (tmp_path / path).unlink()
    model = astgen.load(tmp_path / "model")
    assert model.language.render(model.language.parse('thank"a"and"b"')) == 'thank "a" and "b"'
    assert model.generate("say hi to cy").code == trained.generate("say hi to cy").code


def test_language_is_restored_from_config():
    """In the first saved format, and with names that no derivation would give."""
    fixed_token = {"terminal": "GO", "text": "go", "chosen": False}
    placeholder = {"type": "n", "quantifier": "+", "opening": [], "separator": [], "closing": [], "most": None}
    terminal = {"literal": False, "flags": "", "priority": 0, "rivals": []}
    saved = {
        "terminals": {
            name: {**terminal, "pattern": pattern} for name, pattern in (("GO", "go"), ("N", r"\d"), ("S", " "))
        },
        "ignored": ["S"],
        "productions": [{"origin": "root", "symbols": ["GO", "N", "N"], "priority": None}],
        "lalr": True,
        "alternatives": {"root": ["Old"]},
        "templates": {"Old": [fixed_token, placeholder]},
        "leaves": {"n": {"terminal": "N", "examples": ["1"], "quote": "", "escape": "", "keywords": []}},
    }
    language = restore_language("lark", "n\nroot = Old(n+ steps)", saved)
    assert language.parse("go12") == Tree("Old", (("1", "2"),))
    assert language.render(language.parse("go12")) == "go 1 2"
    assert json.loads(json.dumps(language.to_config())) == {**saved, "checks_output": False, "requires_lalr": False}


def test_commands(run, tmp_path):
    def run_command(*arguments):
        return run(*arguments)[1]

    path = tmp_path / "json.lark"
    path.write_text(GRAMMARS["json"][0])
    assert run_command("grammar", "--grammar", str(path)) == load_named_language("json").grammar.text
    assert run_command("grammar", "--language", "prolog") == astgen.language("prolog").grammar.text
    assert "GenToken('a b')" in run_command("actions", '["a b"]', "--grammar", str(path))
    lines = run_command("sample", "--grammar", str(path), "-n", "3", "--seed", "0", "--json").splitlines()
    assert [load_named_language("json").is_well_formed(json.loads(line)["code"]) for line in lines] == [True] * 3


def test_other_suffix_is_read_as_asdl(tmp_path):
    (tmp_path / "g.txt").write_text('start: "a"')
    with pytest.raises(GrammarError, match=r"read as ASDL.*\.lark"):
        astgen.language(grammar=tmp_path / "g.txt")


def test_lark_grammar_package_is_imported_lazily():
    script = "import astgen, sys; astgen.language('python'); print('astgen.languages.lark_grammar' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def write_clauses(template, count):
    return " ".join(template.replace("#", str(index)) for index in range(count))


@pytest.mark.parametrize(
    ("rule", "valid", "invalid"),
    [
        (
            '"set" ' + write_clauses('["k#" "=" INT]', 14),
            ["set", "set k13 = 1", "set k0 = 1 k7 = 2"],
            "set k7 = 1 k0 = 2",
        ),
        (write_clauses('("no" "k#")?', 30) + ' "end"', ["end", "no k3 no k29 end"], "no k3"),
        (write_clauses('"k#"*', 20), ["", "k2 k2 k19"], "k3 k2"),
        (write_clauses('("a#" | "b#")', 12), [write_clauses("b#", 12)], write_clauses("b#", 11)),
        (f"""("go" {write_clauses('["k#"]', 14)} ";")+""", ["go; go k5 k13;"], "go k5"),
        ('("a" | "b" | "c") ~ 12', ["a b c a b c a b c a b c"], "a b c"),
        ("flags{INT}\nflags{x}: " + write_clauses('["k#" x]', 14), ["k1 2 k9 3"], "k1"),
    ],
    ids=["brackets", "shared prefix", "stars", "choices", "nested", "counted", "template"],
)
def test_bnf_size_is_linear_in_optional_parts(rule, valid, invalid):
    language = load_language(f"start: {rule}\n{SPACED}")
    config = language.to_config()
    assert len(config["productions"]) < 200
    assert config["requires_lalr"]
    for code in valid:
        assert language.render(language.parse(code)) == code
        assert language.accepts_tree(language.parse(code))
    assert not language.is_well_formed(invalid)


@settings(max_examples=15)
@given(st.lists(st.sampled_from(['"#"', '["#"]', '"#"*', '("#" | "x")', '["x" "#"]']), min_size=4, max_size=6))
def test_factoring_preserves_the_language(templates):
    text = "start: " + " ".join(
        template.replace("#", letter) for template, letter in zip(templates, "abcdef", strict=False)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("astgen.languages.lark_grammar.bnf.MAX_EXPANSIONS", 1)
        language = load_language(text)
    for seed in range(5):
        code = language.render(language.sample(seed, 20))
        for variant in (code, code[1:], code[:-1], code[::-1], f"x{code}"):
            try:
                is_valid = bool(build_lark_parser(text).parse(variant))
            except lark.UnexpectedInput:
                is_valid = False
            assert language.is_well_formed(variant) == is_valid


@pytest.mark.parametrize(
    "rules",
    [
        "start: SIGNED_NUMBER SIGNED_NUMBER",
        "start: SIGNED_NUMBER ~ 9",
        "start: number number number\nnumber: SIGNED_NUMBER",
        "start: SIGNED_NUMBER SIGNED_NUMBER\n%ignore /#.*/",
        "start: /[0-9a-f]+/ /[a-z]+/",
        'start: /[a-z]+;?/ "end"',
        'start: CNAME ("in" | "=") INT',
        "start: INT+",
    ],
)
def test_adjacent_tokens_do_not_merge(rules):
    language = load_language(rules + COMMON)
    for seed in range(10):
        tree = language.sample(seed)
        build_lark_parser(rules + COMMON, "lalr").parse(language.render(tree))
        assert language.parse(language.render(tree)) == tree


UNITS = 'start: "set" INT "s" | "set" NUMBER "m"' + SPACED


@pytest.mark.parametrize(
    "text",
    [
        UNITS,
        'start: command+\ncommand: "set" INT "s" | "set" NUMBER "m" | "stop"' + SPACED,
        'start: WORD "!" | CNAME "?"\nWORD: /[a-z]+/' + SPACED,
        'start: a "x" "y"\na: "w" | "w" "x"',
        'start: low "a" | high "a" "b"\nlow: "x"\nhigh.2: "x"',
        'start: "not" "in" INT | "not in" CNAME' + SPACED,
        'start: "at" TIME "!" | "at" INT ":" INT "?"\nTIME.2: /(?P<hour>\\d+):\\d+/' + SPACED,
    ],
    ids=["terminals", "list", "names", "shift", "priority", "longer literal", "named group"],
)
def test_samples_parse_under_lalr(text):
    language = load_language(text)
    for seed in range(20):
        assert build_lark_parser(text, "lalr").parse(language.render(language.sample(seed)))


def test_untrained_model_output_parses_under_lalr(create_random_model):
    model = create_random_model(load_language(UNITS), "set 2.5 m")
    candidates = [*model.candidates("set 5 s", 5), *model.sample("set 5 s", 10, seed=0)]
    assert len(candidates) > 10
    assert all(build_lark_parser(UNITS, "lalr").parse(candidate.code) for candidate in candidates)


def test_example_that_only_earley_parses_lifts_the_lalr_requirement():
    language = load_language(UNITS)
    seconds, minutes = language.parse("set 5 s"), language.parse("set 5 m")
    assert not run_generating(language.fit_to_trees([minutes]), *language.actions(seconds))
    assert run_generating(language.fit_to_trees([minutes, seconds]), *language.actions(seconds)).tree == seconds


def test_lalr_parser_that_accepts_nothing_is_not_required():
    language = load_language('start: items "x"\nitems: "x"*')
    assert set(language.render(language.sample(0))) == {"x"}


def test_import_paths(run, tmp_path):
    directories = [tmp_path / "first", tmp_path / "second"]
    for directory in directories:
        directory.mkdir()
        (directory / "verbs.lark").write_text(f'verb: "{directory.name}" noun\n%import nouns.noun')
    (tmp_path / "second" / "nouns.lark").write_text('noun: "!"')
    path = tmp_path / "main.lark"
    path.write_text("start: verb\n%import verbs.verb")
    language = astgen.language(grammar=path, import_paths=directories)
    assert language.render(language.sample(0)) == "first!"
    options = ["--grammar", path, "--import-path", directories[1], "--import-path", directories[0]]
    assert run("sample", *options)[1] == "second!\n"
    assert '"second"' in run("grammar", *options)[1]
    assert "ApplyRule" in run("actions", "second!", *options)[1]
    with pytest.raises(GrammarError, match=r"main\.lark, line 2: .*verbs\.lark in import_paths=\[\]"):
        astgen.language(grammar=path)
    with pytest.raises(AstgenError, match=r"import_paths has '.*missing', which is not a directory"):
        astgen.language(grammar=path, import_paths=[tmp_path / "missing"])
    with pytest.raises(AstgenError, match=r"import_paths=.* applies only to a \.lark grammar"):
        astgen.language("python", import_paths=directories)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
@pytest.mark.parametrize("name", ["main.lark", "words.lark"])
def test_grammar_file_must_be_utf8(tmp_path, name, encoding):
    texts = {"main.lark": 'start: word "é"\n%import .words.word', "words.lark": 'word: "café"'}
    for file_name, text in texts.items():
        (tmp_path / file_name).write_text(text, encoding if file_name == name else "utf-8")
    with pytest.raises(AstgenError, match=f"^{re.escape(str(tmp_path / name))} is not UTF-8 text"):
        astgen.language(grammar=tmp_path / "main.lark")


def test_syntax_error_names_the_imported_file(tmp_path):
    (tmp_path / "main.lark").write_text("start: word\n%import common.INT\n%import .words.word")
    (tmp_path / "words.lark").write_text('\nword: ("a"')
    with pytest.raises(GrammarError, match=r"words\.lark, line 2: not Lark syntax"):
        astgen.language(grammar=tmp_path / "main.lark")


def test_nested_repetition_does_not_hang():
    with pytest.raises(CodeError, match="expected T"):
        load_terminal_language("/(a+)+b/").parse("a" * 40)


@pytest.mark.parametrize(
    "rules",
    ["start: T", 'start: "a"+\n%ignore T', 'start: x "1" "2" | y "1" "3"\nx: T\ny: T', 'start: (T | "a" | "c")+'],
    ids=["lalr", "ignored", "earley", "many positions"],
)
def test_catastrophic_terminal_times_out_in_lexers(rules, monkeypatch):
    language = load_language(f"{rules}\nT: /(a|aa)+b/")
    monkeypatch.setattr("astgen.languages.lark_grammar.matching.TIMEOUT_SECONDS", 0.02)
    for check_code in (language.parse, language.is_well_formed):
        with pytest.raises(CodeError, match=r"\(a\|aa\)\+b.* timed out"):
            check_code("a" * 60)


def test_catastrophic_terminal_times_out_in_values(monkeypatch):
    language, value = load_terminal_language("/(a|aa)+b/"), "a" * 60
    monkeypatch.setattr("astgen.languages.lark_grammar.matching.TIMEOUT_SECONDS", 0.02)
    with pytest.raises(CodeError, match="timed out"):
        language.render(Tree("Start", (value,)))
    for last in (True, False):
        with pytest.raises(CodeError, match="timed out"):
            run_generating(language, ApplyRule("Start"), GenToken(value, last=last))


def test_model_saved_by_0_3_1_gives_recorded_answers():
    directory = Path(__file__).parent / "lark_format_3"
    model = astgen.load(directory / "model")
    for request, expected in json.loads((directory / "answers.json").read_text("utf-8")).items():
        actual = [[candidate.code, candidate.score] for candidate in model.candidates(request, 3)]
        assert actual == [[code, pytest.approx(score, abs=1e-3)] for code, score in expected]
