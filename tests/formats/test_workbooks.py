"""Which of a workbook's texts are translated, and what the user is told of the others."""

import io
import re

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from ct2serve.bundle.errors import BadRequest
from ct2serve.formats.document import RecordOptions
from ct2serve.formats.office.excel import logic
from ct2serve.formats.office.excel import workbook as workbook_module
from support.office_reading import parts, read, tree, zipped
from support.office_samples import saved
from support.workbooks import german, opened, rows_of, translate, workbook

SHEET = "xl/worksheets/sheet1.xml"
PEOPLE = [["Name", "Room", "City"], ["Mary Baker", "Bath", "Bath"], ["Rose Hill", "Hall", "Nice"]]


def column(data, number=0, sheet="Orders", **options):
    return [row[number] for row in rows_of(data, sheet, **options)]


def places(warnings, code="left_untranslated"):
    return [
        place.removeprefix("sheet 'Orders', cell ") for each, place, _ in warnings if each == code
    ]


def edited(data, part, pattern, replacement):
    contents = parts(data)
    xml, count = re.subn(pattern, replacement, contents[part].decode())
    assert count
    return zipped({**contents, part: xml.encode()})


@pytest.mark.parametrize("pattern", ["City", " city", "Orders.City", "*.Ci*", "C:C", "orders.c:c"])
def test_a_skipped_column_stays_though_it_shares_a_string(pattern):
    data, _ = translate(workbook(PEOPLE), skip=[pattern])
    assert column(data, 1) == ["De Room", "De Bath", "De Hall"]
    assert column(data, 2) == ["City", "Bath", "Nice"]
    strings = tree(parts(data)["xl/sharedStrings.xml"])
    assert int(strings.get("uniqueCount")) == len(strings) == 9


def test_only_the_chosen_columns_and_sheets_are_translated():
    source = workbook(PEOPLE, Notes=[["Bath"]], Other=[["Bath"]])
    data, _ = translate(source, fields=["City", "Notes"])
    assert rows_of(data)[1] == ["Mary Baker", "Bath", "De Bath"]
    assert (rows_of(data, "Notes"), rows_of(data, "Other")) == ([["De Bath"]], [["Bath"]])


def test_a_wildcard_does_not_match_a_column_s_letter():
    data, _ = translate(workbook([["Room", "Address"], ["Bath", "Mill Lane"]]), skip=["a*"])
    assert rows_of(data)[1] == ["De Bath", "Mill Lane"]


def test_each_skipped_cell_is_counted_and_an_unknown_name_is_refused():
    source = workbook([*PEOPLE, PEOPLE[1]])
    assert read(source, ".xlsx", records=RecordOptions(skip=("City",))).skipped[:2] == (4, 16)
    with pytest.raises(BadRequest, match=r"no key, column, sheet or style 'Town'.*'Orders\.City'"):
        translate(source, skip=["Town"])


@pytest.mark.parametrize("above", [[["Our people"], []], [[], ["Printed on", "Monday"]]])
def test_headings_are_found_below_a_title(above):
    data, _ = translate(workbook([*above, *PEOPLE]), skip=["City"])
    assert rows_of(data)[-2] == ["De Mary Baker", "De Bath", "Bath"]


def test_each_table_has_its_own_headings():
    def tables(book, sheet):
        for cells, heading in (("A1:A2", "Room"), ("A4:A5", "City")):
            sheet.add_table(cells, {"columns": [{"header": heading}], "data": [["Bath"]]})

    data, _ = translate(workbook(then=tables), skip=["City"])
    assert column(data) == ["De Room", "De Bath", None, "City", "Bath"]
    assert [t.column_names for t in opened(data).active.tables.values()] == [["De Room"], ["City"]]


def test_comments_footers_and_charts_follow_the_choice():
    def extras(book, sheet):
        sheet.write_comment("B2", "A room")
        sheet.write_comment("C2", "A town")
        sheet.set_footer("&COur list")
        chart = book.add_chart({"type": "bar"})
        chart.add_series(
            {
                "name": "=Orders!$A$2",
                "categories": "=Orders!$C$3:$C$3",
                "values": "=Orders!$D$3:$D$3",
            }
        )
        sheet.insert_chart("F1", chart)

    source = workbook(PEOPLE, extras)
    data, _ = translate(source, skip=["City"])
    sheet = opened(data).active
    assert (sheet["B2"].comment.text, sheet["C2"].comment.text) == ("De A room", "A town")
    assert b"De Our list" in parts(data)[SHEET]
    labels = [each.text for each in tree(parts(data)["xl/charts/chart1.xml"]).iter("{*}v")]
    assert labels[:2] == ["De Mary Baker", "Nice"]
    assert not any(b"De " in part for part in parts(translate(source, skip=["Orders"])[0]).values())


def test_a_shared_string_with_formatting_is_right_in_each_cell():
    def rich(book, sheet):
        for cell in ("A2", "B2"):
            sheet.write_rich_string(cell, "the ", book.add_format({"bold": True}), "old", " inn")

    data, _ = translate(workbook([["Name", "Note"]], rich), str.upper, skip=["Name"])
    name, note = rows_of(data, rich_text=True)[1]
    assert (str(name), str(note)) == ("the old inn", "THE OLD INN")
    assert [run.text for run in note if not isinstance(run, str) and run.font.b] == ["OLD"]


def test_a_text_that_a_script_stored_as_a_result_is_translated():
    source = edited(workbook([["Bath"]]), SHEET, r't="s"><v>0', 't="str"><v>Bath')
    assert rows_of(translate(source)[0]) == [["De Bath"]]


def test_an_error_that_was_pasted_as_text_stays():
    assert column(translate(workbook([["#N/A"], ["#DIV/0!"]]))[0]) == ["#N/A", "#DIV/0!"]


def test_cells_need_not_state_their_place():
    source = edited(workbook(PEOPLE), SHEET, r' r="\w+"', "")
    assert column(translate(source, skip=["C:C"])[0], 2) == ["City", "Bath", "Nice"]


@pytest.mark.parametrize(
    "codes",
    [
        ["US", "IT", "NO", "IN"],
        ["USD", "EUR", "GBP", "TRY"],
        ["AB-1001-RED", "SHOE-BLK-42", "INV/2024/0031", "TBL-OAK-L"],
        ["S", "M", "XL", "L"],
        ["Y", "N", "N/A", "x"],
        ["de", "no", "it", "pt-BR"],
    ],
)
def test_a_column_of_codes_is_kept_but_not_its_heading_or_its_words(codes):
    source = workbook([[text] for text in ["AGE", *codes, "Unknown"]])
    assert column(translate(source)[0]) == ["De AGE", *codes, "De Unknown"]


@pytest.mark.parametrize(
    "words",
    [["YES", "NO", "NO"], ["NO", "NO"], ["ON", "OFF"], ["OPEN", "PAID", "NEW"], ["MON", "TUE"]],
)
def test_a_column_of_short_words_in_capitals_is_translated(words):
    source = workbook([[text] for text in ["State", *words]])
    assert [text[3:] for text in column(translate(source)[0])[1:]] == words


def test_a_code_is_a_kept_unit_and_the_same_word_elsewhere_is_not():
    source = workbook([["Country", "Member"], ["NO", "NO"], ["SE", "YES"]])
    assert {unit.is_kept for unit in read(source, ".xlsx").units if unit.text == "NO"} == {
        True,
        False,
    }
    assert rows_of(translate(source)[0])[1] == ["NO", "De NO"]


def hiding(book, sheet):
    sheet.set_column("B:B", None, None, {"hidden": True})
    sheet.set_column("C:C", None, None, {"hidden": True, "level": 1})
    sheet.set_row(1, None, None, {"hidden": True})
    book.worksheets()[1].hide()


def test_hidden_sheets_and_columns_stay_unless_they_are_asked_for():
    rows = [["Green chair", "chair", "Soft"], ["Red table", "table", "Hard"]]
    source = workbook(rows, hiding, Settings=[["mode", "production"]])
    data, warnings = translate(source)
    assert rows_of(data)[1] == ["De Red table", "table", "De Hard"]
    assert rows_of(data, "Settings") == [["mode", "production"]]
    assert places(warnings) == ["B1", "sheet 'Settings', cell A1"]
    data, _ = translate(source, fields=["*"])
    assert (column(data, 1)[1], column(data, 0, "Settings")) == ("De table", ["De mode"])


def test_hidden_text_that_a_formula_shows_or_compares_is_translated():
    rows = [["Chair", None, None, "=VLOOKUP(A1,Lists!A:C,2,0)"]]
    data, _ = translate(workbook(rows, hiding, Lists=[["Chair", "Soft seat", "chair key"]]))
    assert rows_of(data, "Lists") == [["De Chair", "De Soft seat", "chair key"]]


def test_compared_texts_are_translated_and_stay_equal_or_different():
    words = {"Cost": "Kosten", "Costs": "Kosten", "Paid": "Bezahlt", "paid": "gezahlt", "PAID": "X"}
    rows = [[word, word, f"=COUNTIF(A:A,A{at})"] for at, word in enumerate(words, 1)]
    data, warnings = translate(workbook(rows), words.get)
    assert column(data) == ["Kosten", "Kosten (Costs)", "Bezahlt", "Bezahlt", "BEZAHLT"]
    assert column(data, 1)[:4] == ["Kosten", "Kosten", "Bezahlt", "gezahlt"]
    assert not places(warnings)


def test_a_text_that_is_compared_with_a_skipped_one_stays():
    source = workbook([["Bath", "=COUNTIF(Towns!A:A,A1:A2)"], ["Hall"]], Towns=[["BATH"]])
    data, warnings = translate(source, skip=["Towns"])
    assert (column(data), places(warnings)) == (["Bath", "De Hall"], ["A1"])


@pytest.mark.parametrize("translation", ["42", "TRUE", "Wer?", "<leer>", "lang " * 60])
def test_a_translation_that_a_lookup_would_not_find_is_not_used(translation):
    document = read(workbook([["Who", "=MATCH(A1,A:A,0)"]]), ".xlsx")
    (warning,) = document.write([translation], output := io.BytesIO())
    assert (column(output.getvalue()), warning.location) == (["Who"], "sheet 'Orders', cell A1")


@pytest.mark.parametrize(
    ("formula", "kept"),
    [
        ("SUM(A:A)+COUNTA(A:A)+MAX(A1:A3)", []),
        ('IF(A1="","",A1&" and "&A2)', []),
        ("IF(LEN(TRIM(A1))>0,1,0)", []),
        ('COUNTIF(A:A,"*")+COUNTIF(A:A,">"&TODAY())+COUNTIF(A:A,"<>")', []),
        ("VLOOKUP(5,A:A,1)", []),
        ("XLOOKUP(A1,A:A,A:A)", []),
        ("LET(_xlpm.all,A1:A3,COUNTA(_xlpm.all))", []),
        ('COUNTIF(A:A,"paid")', ["A1"]),
        ('COUNTIF(A2:A3,"paid")', []),
        ('COUNTIF(A:A,"Op*")', ["A2"]),
        ("LEFT(A2,2)", ["A2"]),
        ("LET(_xlpm.one,A2,LEN(_xlpm.one))", ["A2"]),
        ("MAP(A1:A2,LAMBDA(_xlpm.x,LEN(_xlpm.x)))", ["A1", "A2"]),
        ("A1+A3+30", ["A3"]),
        ("SomeAddIn('Orders'!$A$1)", ["A1"]),
        ("LEN(Orders:Other!A2)", ["A2"]),
        ("VLOOKUP(A1,[1]Prices!A:B,2,0)", ["A1"]),
        ("XLOOKUP(A1,A1:A2,A:A,,-1)", ["A1", "A2"]),
        ("COUNTA(SORT(A1:A2))", ["A1", "A2"]),
    ],
)
def test_a_formula_keeps_no_more_than_it_needs(formula, kept):
    texts = {"A1": "Paid", "A2": "Open", "A3": "5 May 2024"}
    rows = [["Paid", f"={formula}"], ["Open"], ["5 May 2024"]]
    data, warnings = translate(workbook(rows, Other=[]))
    assert column(data) == [text if at in kept else german(text) for at, text in texts.items()]
    assert (places(warnings), places(warnings, "result_may_change")) == (kept, [])


def test_a_shared_formula_moves_with_its_cells():
    rows = [["One", "=LEN(A1)"], ["Two", "=0"], ["Three"], ["Four", "=0"]]
    source = edited(workbook(rows), SHEET, "<f>0</f>", '<f t="shared" si="0"/>')
    source = edited(source, SHEET, "<f>LEN", '<f t="shared" ref="B1:B4" si="0">LEN')
    assert column(translate(source)[0]) == ["One", "Two", "De Three", "Four"]


@pytest.mark.parametrize(
    ("rule", "kept"),
    [
        ({"type": "cell", "criteria": "==", "value": '"paid"'}, ["A1"]),
        ({"type": "text", "criteria": "containing", "value": "pen"}, []),
        ({"type": "text", "criteria": "containing", "value": "e"}, ["A1"]),
        ({"type": "formula", "criteria": '=$A1="Late"'}, ["A3"]),
        ({"type": "cell", "criteria": ">", "value": 5}, []),
        ({"type": "blanks"}, []),
    ],
)
def test_a_conditional_format_applies_to_the_same_cells(rule, kept):
    rows = [["Paid"], ["Open"], ["Late"]]
    _, warnings = translate(
        workbook(rows, lambda _, sheet: sheet.conditional_format("A1:A3", rule))
    )
    assert places(warnings) == kept


def test_no_texts_become_duplicates_for_a_conditional_format():
    def duplicates(book, sheet):
        sheet.conditional_format("A1:A2", {"type": "duplicate"})

    data, _ = translate(workbook([["Shop"], ["Store"]], duplicates), lambda _: "Laden")
    assert column(data) == ["Laden", "Laden (Store)"]


def test_a_choice_that_a_formula_tests_stays_though_none_is_chosen_yet():
    def choices(book, sheet):
        sheet.data_validation("A1", {"validate": "list", "source": "=Lists!$A$1:$A$3"})

    lists = [["Express"], ["Shop"], ["Store"]]
    source = workbook([[None, '=IF(A1="Express",9,4)']], choices, Lists=lists)
    data, _ = translate(source, lambda _: "Laden")
    assert column(data, 0, "Lists") == ["Express", "Laden", "Laden (Store)"]


def test_a_filter_still_finds_its_rows():
    def filtered(book, sheet):
        sheet.autofilter("A1:C3")
        sheet.filter_column_list("C", ["Bath"])

    assert rows_of(translate(workbook(PEOPLE, filtered))[0])[1][1:] == ["De Bath", "Bath"]


def test_a_pivot_table_keeps_its_fields_and_the_items_that_it_groups_by():
    cache = (
        '<pivotCacheDefinition xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        '<cacheSource><worksheetSource ref="A1:C3" sheet="Orders"/></cacheSource><cacheFields>'
        '<cacheField name="Name"/><cacheField name="Room"/><cacheField name="City"><sharedItems>'
        '<s v="Bath"/></sharedItems></cacheField></cacheFields></pivotCacheDefinition>'
    )
    link = '<Relationship Id="p" Type="x/pivotCacheDefinition" Target="pivot.xml"/></Rel'
    source = edited(workbook(PEOPLE), "xl/_rels/workbook.xml.rels", "</Rel", link)
    data, _ = translate(zipped({**parts(source), "xl/pivot.xml": cache.encode()}))
    assert rows_of(data) == [
        PEOPLE[0],
        ["De Mary Baker", "De Bath", "Bath"],
        ["De Rose Hill", "De Hall", "Nice"],
    ]


def test_the_stored_result_of_a_formula_follows_the_cell_that_it_shows():
    def formulas(book, sheet):
        sheet.write_formula("B1", "=A1", None, "Open")
        sheet.write_formula("C1", '=IF(D1,A1,"Late")', None, "Late")

    source = edited(
        workbook([["Open"], ["Late"]], formulas), "xl/workbook.xml", " fullCalc[^/]+", ""
    )
    data, _ = translate(source)
    assert rows_of(data, data_only=True)[0] == ["De Open", "De Open", "Late"]
    assert b'fullCalcOnLoad="1"' in parts(data)["xl/workbook.xml"]


@pytest.mark.parametrize(
    "formula", ['=MATCH(A1,INDIRECT("A"&C1),0)', '=LEN("open', "=LEN(A1", "=" + "(" * 2000]
)
def test_a_formula_that_cannot_be_followed_is_named(formula):
    _, warnings = translate(workbook([["Paid", formula]]))
    assert places(warnings, "result_may_change") == ["B1"]


def test_names_and_cells_may_refer_to_themselves():
    def name(book, sheet):
        book.define_name("Again", "=IF(1,Again,Orders!$A$1)")

    data, _ = translate(workbook([["Paid", "=C1", "=IF(1,B1,Again)", "=LEN(B1)"]], name))
    assert column(data) == ["Paid"]


@pytest.mark.parametrize(
    ("module", "bound"), [(logic, "_MOST_STEPS"), (workbook_module, "_MOST_RECORDS")]
)
def test_copies_of_a_formula_cost_nothing_and_too_many_others_get_a_warning(
    monkeypatch, module, bound
):
    monkeypatch.setattr(module, bound, 200)
    copies = workbook([["Paid", f"=LEN(A{row})"] for row in range(1, 301)])
    assert not places(translate(copies)[1], "result_may_change")
    others = workbook([["Paid", f"=LEN(A{row})+{row}"] for row in range(1, 301)])
    assert len(places(translate(others)[1], "result_may_change")) == 1


def test_column_names_are_unique_in_every_table():
    book = openpyxl.Workbook()
    for at, names in enumerate([("Name", "Customer"), ("Name", "Client"), ("Customer", "Client")]):
        book.active.append(names)
        book.active.append([1, 2])
        book.active.add_table(Table(displayName=f"T_{at}", ref=f"A{2 * at + 1}:B{2 * at + 2}"))
    data, _ = translate(saved(book), lambda text: "Name" if text == "Name" else "Kunde")
    names = [table.column_names for table in opened(data).active.tables.values()]
    assert names == rows_of(data, "Sheet")[::2]
    assert names[2] == ["Kunde", "Kunde (Client)"]


def fitted(translation, row, layout=None, then=None):
    """The first cell, which is 12 digits wide, and where the warnings say that a text grew."""

    def lay_out(book, sheet):
        sheet.set_column("A:C", 12)
        sheet.write("A1", row[0], book.add_format({"italic": True, **(layout or {})}))
        if then:
            then(book, sheet)

    data, warnings = translate(workbook([row, [None, 1]], lay_out), lambda _: translation)
    return opened(data).active["A1"], places(warnings, "text_grew")


def test_a_text_that_would_be_cut_off_shrinks_and_keeps_its_style():
    cell, grew = fitted("Monatsausgaben", ["Expenses", 5], {"align": "right"})
    assert (cell.alignment.shrink_to_fit, cell.alignment.horizontal) == (True, "right")
    assert (cell.font.i, grew) == (True, ["A1"])
    assert not cell.parent["B1"].alignment.shrink_to_fit


def test_a_text_that_would_become_too_small_wraps_in_a_taller_row():
    cell, grew = fitted("Alle Ausgaben in diesem Monat", ["Expenses", 5])
    assert (cell.alignment.wrap_text, cell.alignment.shrink_to_fit, grew) == (True, None, ["A1"])
    assert cell.parent.row_dimensions[1].height > 40


@pytest.mark.parametrize(
    ("translation", "row"),
    [
        ("Ausgaben", ["Cost", 5]),
        ("Monatsausgaben", ["Expenses", None, 5]),
        ("Ein noch viel längerer Satz als zuvor", ["A sentence that was cut off", 5]),
    ],
)
def test_a_text_that_has_room_or_never_had_any_is_left_alone(translation, row):
    cell, grew = fitted(translation, row)
    assert (cell.alignment.shrink_to_fit, cell.alignment.wrap_text, grew) == (None, None, [])


def test_a_text_that_would_wrap_to_many_lines_only_gets_the_warning():
    cell, grew = fitted("Alle Ausgaben " * 9, ["Expenses", 5])
    assert (cell.alignment.wrap_text, cell.alignment.shrink_to_fit, grew) == (None, None, ["A1"])


def test_a_merged_cell_has_the_room_of_its_columns_and_no_more():
    def merge(book, sheet):
        sheet.merge_range("A1:B1", "Expenses")

    assert fitted("Monatliche Ausgaben", ["Expenses"], then=merge)[1] == []
    assert fitted("Alle Ausgaben in diesem Monat", ["Expenses"], then=merge)[1] == ["A1"]


def test_a_row_of_fixed_height_grows_for_a_text_that_wraps():
    layout, translation = {"text_wrap": True}, "Alle Ausgaben im Monat"
    cell, grew = fitted(translation, ["Expenses"], layout, lambda _, sheet: sheet.set_row(0, 16))
    assert cell.parent.row_dimensions[1].height > 28 and grew == ["A1"]
    assert fitted(translation, ["Expenses"], layout)[1] == []
