import pytest

from astgen import AstgenError
from astgen.ccg import Fragment
from astgen.semantics import KnowledgeBase, World, show


def build_knowledge_base(english, *sentences):
    world = KnowledgeBase()
    for sentence in sentences:
        world.tell(english.meaning(sentence))
    return world


def test_sentence_truth_value(english):
    [meaning] = english.meanings("Bob sings and dances.")
    facts = {"sing": ["e1"], "dance": ["e2"]}
    assert World({**facts, "agent": [("e1", "bob"), ("e2", "bob")]}).denote(meaning) is True
    assert World({**facts, "agent": [("e1", "bob"), ("e2", "ann")]}).denote(meaning) is False


def test_quantifier_scope_ambiguity(english):
    world = build_knowledge_base(english, "Ann is a person and Bob is a person", "Ann likes Bob", "Bob likes Ann")
    assert [world.ask(reading) for reading in english.meanings("Everyone likes someone")] == [True, False]
    assert len(english.meanings("Ann likes Bob")) == 1


def test_adverb_modifies_one_event(english):
    world = build_knowledge_base(english, "Bob sings loudly", "Bob sings slowly", "Ann dances loudly")
    answers = {"Bob sings": True, "Bob sings loudly slowly": False, "Does Ann sing loudly?": False}
    assert {sentence: world.ask(english.meaning(sentence)) for sentence in answers} == answers


def test_questions_return_asserted_facts(english):
    world = build_knowledge_base(english, "every student sings", "Cy is a student", "Ann and Bob dance", "Ann likes Cy")
    answers = {"Who sings?": {"cy"}, "Who dances?": {"ann", "bob"}, "Who does Ann like?": {"cy"}, "Who knows Cy": set()}
    assert {sentence: world.ask(english.meaning(sentence)) for sentence in answers} == answers


def test_long_rule_is_one_derivation_line(english):
    lines = english.parse("Who does Bob like?")[0].lines
    assert [str(line.category) for line in lines] == ["Who", "Aux", "Name", "NP", "TV", "S"]


def test_left_recursion_and_nested_rules():
    sums = Fragment("E -> E Op N : ($2 $1 $3)\nE -> N : $1\none :- N : 1\nplus :- Op : add")
    assert show(sums.meaning("one plus one plus one")) == "add(add(1, 1), 1)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a :- A : a", "has no rule"),
        ("S -> A B", "line 1: expected"),
        ("S -> A : ($1 $2)", r"line 1: the variable \$2 is not bound"),
        ("S -> A : $1\nA -> S : $1", "form a cycle"),
        ("S -> A/B : $1", "no slashes"),
    ],
)
def test_invalid_grammar_is_rejected(text, message):
    with pytest.raises(AstgenError, match=message):
        Fragment(text)


def test_parse_failure_lists_unknown_words(english):
    with pytest.raises(AstgenError, match=r"lacks: yodels$"):
        english.parse("Bob yodels")
    with pytest.raises(AstgenError, match=r"no parse$"):
        english.parse("sings Bob")
