import csv
import gzip
import io
import json
import logging
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.errors import DishlensError, UsageError
from pipelines.ingest.tables import cells, limits, read_recipes
from pipelines.ingest.tables.recipes import parse_rows
from pipelines.store.recipes import RawRecipe

ROWS = [
    {"id": "007", "title": "NA", "ingredients": ["1 onion, chopped", "½ cup crème fraîche"]},
    {"id": "1.10", "title": 'Jalapeño "poppers"; hot', "ingredients": ["12 jalapeños", '1 9" tortilla']},
    {"id": "3", "title": "Grandma's soup", "ingredients": ["1,5 l water"]},
]
CHINESE = [{"id": "1", "title": "西红柿炒鸡蛋", "ingredients": ["西红柿 两个", "鸡蛋 三个", "盐 适量"]}]


def read(path, **options):
    recipes = read_recipes(path, **options)
    return [{"id": recipe.key, "title": recipe.title, "ingredients": recipe.ingredient_lines} for recipe in recipes]


def outcomes(path):
    return [getattr(parsed.result, "reason", "ok") for parsed in parse_rows(path, "source")]


def as_csv(rows, separator=",", header=("id", "title", "ingredients"), cell="\n".join):
    text = io.StringIO()
    lines = [[row["id"], row["title"], cell(row["ingredients"])] for row in rows]
    csv.writer(text, delimiter=separator).writerows([header, *lines])
    return text.getvalue()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="recipes.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_csv_in_any_dialect_and_encoding(saved, separator, encoding):
    assert read(saved(as_csv(ROWS, separator).encode(encoding))) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_chinese_headers_and_text(saved, encoding):
    assert read(saved(as_csv(CHINESE, header=("编号", "菜名", "用料"), cell="、".join).encode(encoding))) == CHINESE


@pytest.mark.parametrize(
    ("encoding", "title", "lines"),
    [
        ("cp1250", "Żurek z białą kiełbasą", ["500 ml zakwasu żytniego", "2 ząbki czosnku", "śmietana"]),
        ("cp1254", "Yoğurtlu Ispanak", ["500 g ıspanak", "1 soğan", "2 kaşık zeytinyağı"]),
        ("euc-kr", "김치찌개", ["김치 300g", "돼지고기 200g", "두부 1모"]),
        ("utf-16-be", "Tea", ["water"]),
        ("cp1251", "Борщ", ["свёкла и капуста"]),
        ("big5", "番茄炒雞蛋", ["番茄 兩個", "雞蛋 三個", "鹽 適量"]),
        *(("cp1252", title, ["2 eggs", "salt and pepper"]) for title in ("Jalapeño", "Größe", "Mom’s", "1½ cups")),
    ],
)
def test_a_code_page_is_recognised_and_the_guess_is_reported(saved, caplog, monkeypatch, encoding, title, lines):
    monkeypatch.setattr(logging.getLogger("pipelines"), "propagate", True)
    rows = [{"id": "1", "title": title, "ingredients": lines}]
    assert read(saved(as_csv(rows).encode(encoding))) == rows
    assert "--encoding" in caplog.text


def test_a_stray_zero_byte_does_not_make_a_file_utf16(saved):
    assert read(saved(as_csv(ROWS).replace("soup", "soup\0"))) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(saved, encoding):
    plain = [{"id": f"p{number}", "title": "x" * 500, "ingredients": ["salt"]} for number in range(3000)]
    assert read(saved(as_csv(plain + ROWS).encode(encoding)))[-3:] == ROWS


def test_a_byte_that_the_encoding_lacks_is_shown(saved):
    with pytest.raises(DishlensError, match=r"stray byte.*Grandma"):
        read(saved(as_csv(ROWS).encode().replace(b"'", b"\x92")), encoding="utf-8")


def test_an_encoding_can_be_named(saved):
    rows = [{"id": "1", "title": "盐", "ingredients": ["salt"]}]
    assert read(saved(as_csv(rows).encode("gb18030")), encoding="gb18030") == rows
    with pytest.raises(UsageError, match="no encoding"):
        read(saved(as_csv(rows)), encoding="klingon")


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: 'sep=;\r\nIngredients\r\n"Exported, 2026";;\r\n\r\n' + text + "\r\n;;\r\n",
        lambda text: text.replace("id;title;ingredients", " ID ;Recipe Name;INGREDIENTS (list)"),
        lambda text: text.replace("\r\n", "\r"),
        lambda text: text.replace("\r\n", ";;\r\n"),
        lambda text: text.replace("\r\n3;", "\r\nid;title;ingredients\r\n3;"),
        lambda text: text.replace(';"', '; "').replace('"\r\n', '"  \r\n'),
        lambda text: text.replace("007", '"=""007"""'),
        lambda text: gzip.compress(text.encode("utf-16")),
    ],
)
def test_what_spreadsheets_add_changes_nothing(saved, dress):
    assert read(saved(dress(as_csv(ROWS, ";")))) == ROWS


def test_a_tsv_that_never_quotes_keeps_its_quotation_marks(saved):
    path = saved('id\ttitle\tingredients\n1\t"Drunken" Chops\tpork|wine\n', "recipes.tsv")
    assert read(path) == [{"id": "1", "title": '"Drunken" Chops', "ingredients": ["pork", "wine"]}]


def test_an_unclosed_quote_is_refused_with_its_line(saved):
    with pytest.raises(DishlensError, match="line 3"):
        read(saved('title,ingredients\nA,salt\n"B,egg\nC,"rice"\nD,oil\n'))


def test_a_quoted_file_that_is_cut_off_is_not_read_as_one_that_never_quotes(saved):
    with pytest.raises(DishlensError, match="line 3"):
        read(saved('title;ingredients\n"A";"salt"\n"B";"egg|ri'))


@pytest.mark.parametrize(
    "text",
    [
        "ingredients\n1 onion, chopped\n",
        ";ingredients\n0;1 onion, chopped\n",
        'Ingredients\n\nNr,Ingredients\n1,"1 onion, chopped"\n',
    ],
)
def test_a_table_with_no_other_known_column(saved, text):
    assert [row["ingredients"] for row in read(saved(text))] == [["1 onion, chopped"]]


@pytest.mark.parametrize("header", ["主料,辅料,调料", "主料,配料,调味料", "食材,辅料,调料"])
def test_main_and_side_ingredients_are_joined(saved, header):
    path = saved(f"菜名,{header}\n红烧肉,五花肉,葱、姜,生抽；冰糖\n")
    assert read(path)[0]["ingredients"] == ["五花肉", "葱", "姜", "生抽", "冰糖"]


def test_the_r_lists_of_food_com(saved):
    text = io.StringIO()
    header = ["RecipeId", "Name", "Images", "RecipeIngredientParts"]
    rows = [["1", "Jam", '"https://img.test/w_5,h_4/a.jpg"', '"figs"'], ["2", "Tea", "character(0)", 'c("tea", NA)']]
    csv.writer(text).writerows([header, *rows])
    found = [(parsed.result.ingredient_lines, parsed.photo) for parsed in parse_rows(saved(text.getvalue()), "source")]
    assert found == [(["figs"], "https://img.test/w_5,h_4/a.jpg"), (["tea"], None)]


def test_a_document_database_export(saved):
    first = {"_id": {"$oid": "5a"}, "name": "Tea", "ingredients": "tea", "category": {"id": 3, "name": "Drinks"}}
    path = saved("\n".join(map(json.dumps, [first, {**first, "id": "007"}])), "recipes.json")
    assert [(recipe.key, recipe.category) for recipe in read_recipes(path)] == [("5a", "Drinks"), ("007", "Drinks")]


def test_a_row_with_too_many_cells_is_rejected_alone(saved):
    assert outcomes(saved("title,ingredients\nA,salt\nB,egg,milk\nC,rice\n")) == ["ok", "malformed_row", "ok"]


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: json.dumps(rows),
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]",
        lambda rows: "\n\n".join(map(json.dumps, rows)),
        lambda rows: "\n".join(json.dumps(row, indent=1) for row in rows),
        lambda rows: json.dumps({"count": 3, "recipes": rows}),
        lambda rows: json.dumps({"ingredients": ["salt"], "recipes": rows}),
        lambda rows: json.dumps({"data": {"items": rows}}, indent=1),
        lambda rows: json.dumps({f"key{number}": row for number, row in enumerate(rows)}),
        *(lambda rows, o=o: pd.DataFrame(rows).to_json(orient=o) for o in ("columns", "index", "split", "table")),
    ],
)
def test_json_in_its_usual_shapes(saved, write):
    assert read(saved(write(ROWS), "recipes.json")) == ROWS


def test_json_larger_than_a_block_streams(saved):
    rows = [{"id": str(number), "title": "é" * 700, "ingredients": ["salt"]} for number in range(1200)]
    assert read(saved(json.dumps(rows), "recipes.json")) == rows


def test_json_numbers_and_nan(saved):
    path = saved('{"id": 1.10, "title": NaN, "ingredients": ["salt"]}', "recipes.jsonl")
    assert read(path) == [{"id": "1.10", "title": None, "ingredients": ["salt"]}]


def test_a_broken_json_line_costs_its_row(saved):
    lines = [json.dumps(ROWS[0]), '{"id": "9", "ingr', json.dumps(ROWS[1]), "42", "[" * 100_000, json.dumps(ROWS[2])]
    expected = ["ok", "malformed_row", "ok", "malformed_row", "malformed_row", "ok"]
    assert outcomes(saved("\n".join(lines), "recipes.jsonl")) == expected


def test_a_cut_off_second_line_costs_its_row(saved):
    assert outcomes(saved(json.dumps(ROWS[0]) + '\n{"id": "9", "ingr', "recipes.jsonl")) == ["ok", "malformed_row"]


def test_a_cut_off_json_list_is_refused(saved):
    for end in (-1, -30):
        with pytest.raises(DishlensError, match=r"line \d+ is not valid JSON"):
            read(saved(json.dumps(ROWS, indent=1)[:end], "recipes.json"))


def test_parquet_under_any_name(tmp_path):
    pd.DataFrame(ROWS).to_parquet(tmp_path / "recipes.dat")
    assert read(tmp_path / "recipes.dat") == ROWS


def test_xlsx_with_a_cover_sheet_title_rows_and_a_formatted_id(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me first"])
    for name, rows in (("Mains", ROWS[:2]), ("Soups", ROWS[2:])):
        sheet = workbook.create_sheet(name)
        for line in (["Our recipes"], [], ["ID", "Title", "Ingredients"]):
            sheet.append(line)
        for row in rows:
            sheet.append([row["id"], row["title"], "_x000D_\n".join(row["ingredients"])])
    workbook["Mains"]["A4"], workbook["Mains"]["A4"].number_format = 7, "000"
    workbook["Soups"]["A4"], workbook["Soups"]["F4"] = 3.0, "a note in the margin"
    workbook.save(tmp_path / "recipes.xlsx")
    assert read(tmp_path / "recipes.xlsx") == ROWS


def test_other_column_names_can_be_mapped(saved):
    path = saved(as_csv(ROWS, header=("Nr", "Gericht", "Zutaten")))
    with pytest.raises(DishlensError, match=r"no ingredients column among 'Nr', 'Gericht', 'Zutaten'.*--column"):
        read(path)
    assert read(path, chosen={"id": "nr", "title": "Gericht", "ingredients": "Zutaten"}) == ROWS
    with pytest.raises(DishlensError, match="no column `Titel`"):
        read(path, chosen={"title": "Titel", "ingredients": "Zutaten"})
    with pytest.raises(UsageError, match="`colour` is no field"):
        read(path, chosen={"colour": "Nr"})


def test_numbered_columns_are_joined(saved):
    path = saved("id,title,Ingredient 1,Ingredient 2,Ingredient 3\n1,Toast,bread,butter,\n")
    assert read(path) == [{"id": "1", "title": "Toast", "ingredients": ["bread", "butter"]}]


def test_a_row_per_ingredient_is_gathered(saved):
    path = saved("id,title,ingredient,amount\n1,Toast,bread,2\n1,Toast,butter,1\n2,Tea,water,1\n")
    assert [row["ingredients"] for row in read(path)] == [["bread", "butter"], ["water"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"title,ingredients,Ingredients\na,b,c\n", "several ingredients columns"),
        (b"\xd0\xcf\x11\xe0 old", "old or password-protected Excel"),
        (b"PK\x03\x04 cut", "not a readable xlsx"),
        (b"PAR1 cut", "not a readable Parquet"),
        (gzip.compress(b"title,ingredients\na,b\n" * 99)[:-12], "damaged or cut off"),
        (b'[{"title": "a"}]', "no ingredients column"),
        (b"[" * 100_000, "nested over"),
        (b'{"a":' * 900 + b"1" + b"}" * 900, "no ingredients column"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(DishlensError, match=message):
        read(saved(content))


def test_limits_on_a_field_a_line_and_nesting(saved):
    long = {**ROWS[0], "title": "x" * (cells.MAX_FIELD_CHARACTERS + 1)}
    assert outcomes(saved(as_csv([long, ROWS[1]]))) == ["malformed_row", "ok"]
    assert outcomes(saved('{"ingredients": ' + "[" * 40 + '"salt"' + "]" * 40 + "}")) == ["malformed_row"]
    with pytest.raises(DishlensError, match="line 2 is over the limit"):
        read(saved("ingredients\n" + "x" * (limits.MAX_ROW_CHARACTERS + 1)))


def test_limit_on_unpacked_size(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 2**20)
    filler = b"ingredients\n" + b"salt\n" * 2**20
    with zipfile.ZipFile(tmp_path / "recipes.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", filler)
    for path in (saved(gzip.compress(filler)), tmp_path / "recipes.xlsx"):
        with pytest.raises(DishlensError, match="unpacks to over"):
            read(path)


texts = st.text(st.characters(exclude_categories=("C", "Z"), include_characters=" "), min_size=1).map(
    lambda text: " ".join(f"a{text}".split())
)
tables = st.lists(st.tuples(texts, st.lists(texts, min_size=2, max_size=4)), min_size=1, max_size=4).map(
    lambda rows: [{"id": f"0{at}", "title": title, "ingredients": lines} for at, (title, lines) in enumerate(rows)]
)


@given(tables, st.sampled_from(",;\t|"), st.sampled_from([json.dumps, repr]), st.sampled_from(["utf-8", "utf-16"]))
def test_any_text_comes_back_from_csv(tmp_path_factory, rows, separator, cell, encoding):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(as_csv(rows, separator, cell=cell).encode(encoding))
    assert read(path) == rows


@settings(max_examples=300)
@given(st.sampled_from([as_csv(ROWS, cell=repr), json.dumps(ROWS), "\n".join(map(json.dumps, ROWS))]), st.data())
def test_damage_gives_rows_or_a_clear_error(tmp_path_factory, text, data):
    start = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.binary(max_size=6) | st.sampled_from([b'"', b"[", b"{", b"\n", b"\\", b"null"]))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(text.encode()[:start] + junk + text.encode()[start + data.draw(st.integers(0, 20)) :])
    try:
        results = [parsed.result for parsed in parse_rows(path, "source")]
    except DishlensError as error:
        assert str(path) in str(error)
    else:
        assert all(result.ingredient_lines if isinstance(result, RawRecipe) else result.reason for result in results)


def test_a_table_to_search_may_have_any_splits(saved):
    path = saved(",id,title,ingredients,split\n0,a,Soup,1 leek,holdout\n1,b,Stew,2 yams,test\n")
    assert [row["id"] for row in read(path)] == ["a", "b"]
    assert outcomes(path) == ["unknown_split", "ok"]


def test_an_ignored_column_is_not_taken_from_a_nameless_one(saved):
    path = saved(",title,ingredients,category\n0,Soup,1 leek,Starters\n")
    assert [recipe.category for recipe in read_recipes(path, {"category": ""})] == [None]
