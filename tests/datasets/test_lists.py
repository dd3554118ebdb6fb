import pytest

from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.loading import load_dataset
from tests.datasets.making import owners, write_files

PEOPLE = {"a/1.pgm": "Zoë", "a/2.pgm": "Zoë", "b/1.pgm": "bo"}
ROWS = "a/1.pgm,Zoë\na/2.pgm,Zoë\nb/1.pgm,bo\n"
CLEAN = "path,label\n" + ROWS

FORMS = {
    "clean": CLEAN,
    "no header": ROWS,
    "opencv": ROWS.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces only": ROWS.replace(",", " "),
    "windows": "\ufeffsep=;\r\n" + CLEAN.replace(",", ";").replace("\n", "\r\n").replace("/", "\\"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title and empty rows": "Faces, spring\n\n,\n" + CLEAN.replace("\n", "\n,\n"),
    "title without header": "Faces\n" + ROWS,
    "unknown header": "Datei,Wer\n" + ROWS,
    "padded": " PATH , Label \n" + ROWS.replace(",", " , "),
    "margins": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "comments": "# made by a script\n" + CLEAN,
    "label first": "Zoë,a/1.pgm\nZoë,a/2.pgm\nbo,./b/1.pgm",
    "more columns": 'ID,Person,Note,File Name\n1,Zoë,"x,y",a/1.pgm\n2,Zoë,,a/2.pgm\n3,bo,,b/1.pgm',
}


@pytest.fixture
def listing(tmp_path):
    return write_files(tmp_path, list(PEOPLE)) / "faces.csv"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_lists_as_people_save_them(listing, form, encoding):
    listing.write_bytes(FORMS[form].encode(encoding))
    assert owners(load_dataset(listing)) == PEOPLE


def test_absolute_paths_and_commas_in_names(listing):
    listing.write_text(f"{listing.parent}/a/1.pgm;Li, Bo\n{listing.parent}/b/1.pgm;Wu, Al\n")
    assert load_dataset(listing).people == ("Li, Bo", "Wu, Al")


def test_numbers_as_spreadsheets_write_them(listing):
    listing.write_text("a/1.pgm;7,0\na/2.pgm;7.0E+00\nb/1.pgm;1.10\n")
    assert load_dataset(listing).people == ("1.10", "7")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"c/1.pgm,cy\nb/1.pgm,bo", "line 1: no such image: c/1.pgm"),
        (b"a/1.pgm\na/2.pgm,al\nb/1.pgm,bo", "line 1: no person"),
        (b"a/1.pgm,al\nb/1.pgm,", "line 2: no person"),
        (b"a/1.pgm,#N/A", "line 1: #N/A is not a person"),
        (b"a/1.pgm,al\na/2.pgm,Al", "line 2: is Al the same person as al"),
        (b"a/1.pgm,al\na/1.pgm,al", "line 2: a/1.pgm is listed twice"),
        (b'a/1.pgm,"al\nb/1.pgm,bo\n', "line 1: a quotation mark"),
        (b"a/1.pgm,Zo\xeb\n", "save it as CSV UTF-8"),
        (b"path,label\n", "lists nothing"),
        (b"", "lists nothing"),
    ],
)
def test_bad_lists(listing, content, cause):
    listing.write_bytes(content)
    with pytest.raises(InputError, match=f"faces.csv.*{cause}"):
        load_dataset(listing)


@pytest.mark.parametrize(
    ("words", "probes"),
    [
        ("train val train", ["a/2.pgm"]),
        ("train test dev", ["a/2.pgm"]),
        ("train train test", None),
    ],
)
def test_a_column_of_roles_gives_a_split_of_each_persons_images(listing, words, probes):
    rows = map(",".join, zip(ROWS.splitlines(), words.split(), strict=True))
    listing.write_text("\n".join(["path,label,split", *rows]), encoding="utf-8")
    dataset = load_dataset(listing)
    tested = dataset.protocol and [dataset.files[index] for index in dataset.protocol.probes]
    assert tested == probes
