import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mpiaco.errors import InputError
from mpiaco.study.tuples import read_costs, read_tuples, write_tuples

TYPES = {"alpha": float, "Q": float, "ants": int, "local_search": ("none", "2-opt")}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tuples") / "tuples.csv"


def test_the_papers_tuples_are_read_and_written_in_its_form(corpus, path):
    tuples = read_tuples(corpus / "reference" / "paper-tuples.csv")
    assert list(tuples) == list(range(48))
    assert tuples[11] == {"alpha": 1.837, "beta": 3.141, "rho": 0.201, "ants": 155}
    write_tuples(path, tuples)
    assert path.read_text().startswith("index,alpha,beta,rho,ants\n0,0.584,1.993,0.362,222\n")


values = (
    st.floats(allow_nan=False, allow_infinity=False)
    | st.integers(-(2**63), 2**63)
    | st.sampled_from(["2-opt", "=cmd", "a,b", 'say "no"', "-x", "Ünï"])
)
parameters = st.dictionaries(st.sampled_from(["alpha", "ants", "rule"]), values, min_size=1)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.dictionaries(st.integers(0, 2**62), parameters, min_size=1, max_size=5))
def test_tuples_keep_their_order_types_and_bits(path, tuples):
    def exactly(tuples):
        return [(index, repr(sorted(each.items()))) for index, each in tuples.items()]

    write_tuples(path, tuples)
    assert exactly(read_tuples(path)) == exactly(tuples)


def test_known_names_give_the_spelling_and_the_type(path):
    path.write_text("My tuples\nALPHA;q;Ants;Local Search;Notes\n1;0,5;50,0;2-OPT;ok\n2;;60;;\n")
    assert repr(read_tuples(path, TYPES)) == repr(
        {
            0: {"alpha": 1.0, "Q": 0.5, "ants": 50, "local_search": "2-opt"},
            1: {"alpha": 2.0, "ants": 60},
        }
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("index,ants\n1,5\n1,6", "line 3: index '1' is used twice"),
        ("index,ants\n-1,5", "line 2: index '-1' is negative"),
        ("index,ants\n1,5.5", "line 2: ants '5.5' is not a whole number"),
        ("index,alpha,ants\n1,5", "line 2: 2 values under 3"),
        ("index,local_search\n1,9-opt", "'9-opt' is not one of none, 2-opt"),
        ("0,1.5,50\n1,1.0,60", "line 1: expected column names"),
        ("index\n1", "no parameter columns"),
    ],
)
def test_bad_tuples_are_refused(path, text, message):
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_tuples(path, TYPES)


def test_costs_are_grouped_by_index_in_row_order(path):
    path.write_text("run,cost,index\n0,9,7\n0,5.5,2\n1,8,7\n2,10,7\n")
    assert {i: c.tolist() for i, c in read_costs(path).items()} == {2: [5.5], 7: [9, 8, 10]}


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(-(10**7), 10**7)), min_size=1, max_size=8),
    st.sampled_from([",.", ";,", "\t.", "\t,"]),
    st.sampled_from(["", "\ufeff", "Week 3\r\n\r\n"]),
)
def test_costs_read_alike_in_every_dialect(path, runs, marks, above):
    delimiter, mark = marks
    rows = [f"{cents / 100}{delimiter}{index}".replace(".", mark) for index, cents in runs]
    path.write_bytes((above + "\r\n".join([f"Cost{delimiter}INDEX", *rows])).encode())
    expected = {index: [cents / 100 for i, cents in runs if i == index] for index, _ in runs}
    assert {index: costs.tolist() for index, costs in read_costs(path).items()} == expected
