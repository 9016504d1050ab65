import json
from collections import Counter

import pytest

from pipelines.errors import DishlensError
from pipelines.studies.flickr import read_flickr

NAMES = [f"{number:02}_ab.jpg" for number in range(16)]
CAPTIONS = ("A dog , wet , runs .", '" Café " sign | door #2', "3, maybe 4 cats")
SPLITS = dict(zip(NAMES, ["train"] * 10 + ["val"] * 3 + ["test"] * 3, strict=True))


def lines(shape, header="", quoted=False):
    texts = ['"{}"'.format(text.replace('"', '""')) for text in CAPTIONS] if quoted else CAPTIONS
    return header + "".join(shape.format(name=name, n=n, text=text) for name in NAMES for n, text in enumerate(texts))


def karpathy(splits):
    sentences = [{"raw": text} for text in CAPTIONS]
    return json.dumps({"images": [{"filename": name, "split": splits[name], "sentences": sentences} for name in NAMES]})


TOKENS = lines("{name}#{n}\t{text}\n")
BARS = lines("{name}| {n}| {text}\r\n", "image_name| comment_number| comment\r\n")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "flickr"
    (folder / "Flicker8k_Dataset").mkdir(parents=True)
    (folder / "text").mkdir()
    for name in NAMES:
        (folder / "Flicker8k_Dataset" / name).touch()
    return folder


def write(folder, files):
    for name, text in files.items():
        (folder / "text" / name).write_text(text, encoding="utf-8")


def official_files():
    lists = {
        f"Flickr_8k.{word}Images.txt": "\n".join(name for name in NAMES if SPLITS[name] == split)
        for word, split in [("train", "train"), ("dev", "val"), ("test", "test")]
    }
    return {"Flickr8k.token.txt": TOKENS, "Flickr8k.lemma.token.txt": "other", **lists}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Flickr8k.token.txt", TOKENS),
        ("results_20130124.token", TOKENS),
        ("captions.txt", lines("{name},{text}\n", "\ufeffimage,caption\n", quoted=True)),
        ("captions.txt", lines("{name},{text}\n")),
        ("captions.txt", lines("{name},{n},{text}\n", "image_name,comment_number,comment\n", quoted=True)),
        ("results.csv", BARS),
        ("results.csv", BARS.replace("| 2| ", "| 2   ", 1)),
    ],
    ids=["8k", "30k", "kaggle", "no header", "numbered", "bars", "lost bar"],
)
def test_every_format_gives_the_same_captions_and_drawn_split(folder, name, text):
    write(folder, {name: text})
    data = read_flickr(folder)
    assert [(photo.path, photo.captions) for photo in data.photos] == [
        (folder / "Flicker8k_Dataset" / photo, CAPTIONS) for photo in NAMES
    ]
    assert (data.caption_file.name, data.split_source) == (name, "drawn")
    assert Counter(photo.split for photo in data.photos) == {"train": 12, "val": 2, "test": 2}
    assert [photo.path.name for photo in data.photos if photo.split == "test"] == ["04_ab.jpg", "09_ab.jpg"]


@pytest.mark.parametrize(
    "files",
    [official_files(), {"dataset_flickr8k.json": karpathy(SPLITS | {NAMES[0]: "restval"}), "captions.txt": "other"}],
    ids=["lists", "karpathy"],
)
def test_a_given_split_is_kept(folder, files):
    write(folder, files)
    data = read_flickr(folder)
    assert data.split_source == "given"
    assert {photo.path.name: photo.split for photo in data.photos} == SPLITS
    assert {photo.captions for photo in data.photos} == {CAPTIONS}


def test_photos_without_a_file_or_a_split_are_named(folder):
    write(folder, official_files() | {"Flickr8k.token.txt": TOKENS + "gone.jpg.1#0\tA cat\nspare.jpg#0\tA cow\n"})
    (folder / "spare.jpg").touch()
    data = read_flickr(folder)
    assert (len(data.photos), data.missing, data.unlisted) == (16, ["gone.jpg.1"], ["spare.jpg"])


def test_photos_are_found_through_links_even_with_a_loop(folder, tmp_path):
    write(folder, official_files() | {"._Flickr_8k.trainImages.txt": "left by macOS"})
    (folder / "images").symlink_to((folder / "Flicker8k_Dataset").rename(tmp_path / "elsewhere"))
    (folder / "text" / "loop").symlink_to(folder)
    assert [photo.path for photo in read_flickr(folder).photos] == [folder / "images" / name for name in NAMES]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "no caption file"),
        ({"captions.txt": "image,caption\n"}, "holds no captions"),
        ({"captions.txt": "image,caption\nother.jpg,A cat"}, "None of the photos .* other.jpg"),
        ({"captions.txt": f"image,caption\n{NAMES[0]},A cat\nthat sleeps, a lot"}, "Line 3 of"),
        ({"captions.txt": f"{NAMES[0]},A cat"}, "falls in the train split"),
        ({"Flickr8k.token.txt": TOKENS + "\nno tab"}, "Line 50 of"),
        ({"dataset_flickr8k.json": '{"images": [{"file'}, "not in Karpathy's format"),
        ({"dataset_flickr8k.json": karpathy(SPLITS | {NAMES[0]: "extra"})}, "'extra'"),
        ({"dataset_flickr8k.json": "", "dataset_coco.json": ""}, "Keep only one"),
        ({"Flickr8k.token.txt": TOKENS, "Flickr_8k.trainImages.txt": NAMES[0]}, "devImages.txt is missing"),
        (official_files() | {"Flickr_8k.testImages.txt": NAMES[0]}, "is in both"),
    ],
)
def test_bad_input_is_explained(folder, files, message):
    write(folder, files)
    with pytest.raises(DishlensError, match=message):
        read_flickr(folder)


def test_a_wrong_path_is_explained(tmp_path):
    with pytest.raises(DishlensError, match="not a folder"):
        read_flickr(tmp_path / "nowhere")
