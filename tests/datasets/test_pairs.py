import pytest

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from hmmface_cli.datasets.pairs import own_pairs, read_pairs
from tests.datasets.making import write_files

FILES = [f"{name}/{name}_000{number}.jpg" for name in ("Al_Li", "Bo") for number in (1, 2, 3)]
PAIRS = [[0, 3, 0, 1], [1, 5, 3, 5], [True, True, False, False]]
LFW = "Al_Li\t1\t2\nBo\t1\t3\nAl_Li\t1\tBo\t1\nAl_Li\t2\tBo\t3\n"
CSV = "".join(f"{FILES[a]},{FILES[b]},{int(same)}\n" for a, b, same in zip(*PAIRS, strict=True))


@pytest.fixture
def read(tmp_path):
    dataset = load_dataset(write_files(tmp_path / "db", FILES))

    def read(text):
        (tmp_path / "pairs.txt").write_text(text)
        return [part.tolist() for part in read_pairs(tmp_path / "pairs.txt", dataset)]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "2\n" + LFW,
        "1 2\n" + LFW.replace("\t", " "),
        "name,imagenum1,imagenum2,\n" + LFW.replace("\t", ","),
        LFW.replace("\t", ",").replace("\n", ".0\n"),
        CSV,
        "first,second,same\n" + CSV.replace(".jpg", ""),
        "file_x;file_y;Decision\n"
        + CSV.replace(",1", ",Yes").replace(",0", ",NO").replace(",", ";"),
        "Path 1,Path 2,Is Same\n" + CSV.replace("Bo/", "C:\\lfw\\bo\\").replace("\n", ".0\n"),
    ],
)
def test_forms_without_folds(read, text):
    assert read(text) == [*PAIRS, [0] * 4]


def test_folds(read):
    tenth_first = CSV.replace("\n", ",10\n") + CSV.replace("\n", ",9\n")
    assert read("2\t2\n" + LFW * 2)[3] == read(LFW * 2)[3] == [0] * 4 + [1] * 4
    assert read("first,second,same,fold\n" + tenth_first)[3] == [1] * 4 + [0] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2\t2\n" + LFW, "line 1: promises 8 pairs, but 4 follow"),
        (LFW + "Bo\t1\t9\n", "line 5: .* has no image Bo/Bo_0009"),
        (LFW + "Bo\t1\n", "line 5: expected a name and two numbers"),
        (CSV.replace(",0", ",maybe"), "line 3: same is 1 or 0"),
        ("first,second,same,fold\n" + CSV.replace(",0", ",0,1"), "line 4: some rows name a fold"),
    ],
)
def test_bad_lists(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_lfw_has_lists_of_its_own(tmp_path, monkeypatch):
    lists = {"pairs.txt": f"2\t2\n{LFW * 2}".encode(), "pairsDevTest.txt": f"2\n{LFW}".encode()}
    write_files(write_files(tmp_path / "lfw", FILES), lists)
    monkeypatch.setenv("HMMFACE_DATA", str(tmp_path))
    lfw = load_dataset("lfw")
    assert own_pairs(lfw) == tmp_path / "lfw/pairs.txt"
    assert read_pairs("pairsDevTest.txt", lfw).first.tolist() == PAIRS[0]
    assert own_pairs(load_dataset(tmp_path / "lfw")) is None
