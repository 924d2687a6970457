"""LibreOffice computes each workbook before and after a careless model has translated it."""

import pytest

from support.workbooks import careless, computed, numbers, rows_of, translate, workbook

ITEMS = ["Cost", "Costs", "Shop", "Store", "paid", "PAID", "Paid ", "Car", "Cars", "Affe"]
FRUIT = ["Apple", "Banana", "Cherry", "Date", "Elder"]
DOGS = ["Big dog", "Small dog"]  # no formula uses them


def orders(*formulas, then=None):
    """Column A has the items, B their amounts, C texts to look for, D dogs, and E the formulas."""
    wanted = ["Cost", "Paid", "STORE", "Ca*", "<>Shop", "cherry", "Coconut", "Prices", "5 May 2024"]

    def finish(book, sheet):
        sheet.write_column("C1", wanted)
        sheet.write_column("D1", DOGS)
        sheet.write_column("E1", formulas)
        book.define_name("Items", "=Orders!$A$1:$A$10")
        book.define_name("Fruit", "=OFFSET(Prices!$A$1,0,0,COUNTA(Prices!$A:$A),1)")
        if then:
            then(book, sheet)

    prices = [[name, 10 * at, ITEMS[at]] for at, name in enumerate(FRUIT, 1)]
    return workbook([[name, 2**at] for at, name in enumerate(ITEMS)], finish, Prices=prices)


def table(book, sheet):
    columns = [{"header": name} for name in ("Kind", "Kinds", "Sum of all")]
    data = [[name, name, 2**at] for at, name in enumerate(ITEMS)]
    sheet.add_table("H1:J11", {"name": "Sales", "columns": columns, "data": data})


def array(formula):
    return lambda book, sheet: sheet.write_array_formula("G1:G3", f"{{={formula}}}")


CASES = {
    "a criterion in a cell": orders(*(f"=SUMIF(A:A,C{row},B:B)" for row in (1, 2, 3))),
    "a criterion in the formula": orders('=SUMIF(A:A,"paid",B:B)', '=COUNTIF(A:A,"<>Zebra")'),
    "several criteria": orders('=SUMIFS(B:B,A:A,"<>"&C1,B:B,">0")', '=COUNTIFS(A:A,C2,B:B,">1")'),
    "wildcards": orders('=SUMIF(A:A,"Ca*",B:B)', '=SUMIF(A:A,"????",B:B)', '=COUNTIF(A:A,"*e*")'),
    "wildcards and operators in cells": orders("=SUMIF(A:A,C4,B:B)", "=SUMIF(A:A,C5,B:B)"),
    "wildcards around a cell": orders('=SUMIF(A:A,"*"&C1&"*",B:B)'),
    "a criterion of order": orders('=SUMIF(A:A,">D",B:B)'),
    "a search": orders('=SUMPRODUCT(ISNUMBER(SEARCH("os",A1:A10))*B1:B10)'),
    "an exact lookup": orders("=VLOOKUP(C6,Prices!A:B,2,FALSE)", "=MATCH(C3,A:A,0)"),
    "a lookup in a row": orders('=HLOOKUP("cost",A1:B2,1,0)=C1', "=MATCH(C1,A1:B1,0)"),
    "a sorted lookup": orders(
        "=VLOOKUP(C7,Prices!A1:B5,2)", "=LOOKUP(C2,Prices!A1:A5,B1:B5)", "=MATCH(C6,Prices!A1:A5)"
    ),
    "a lookup of a lookup": orders("=SUMIF(A:A,VLOOKUP(C6,Prices!A:C,3,0),B:B)"),
    "an index": orders("=SUMIF(A:A,INDEX(Prices!A:C,MATCH(C6,Prices!A:A,0),3),B:B)"),
    "equal signs": orders("=SUMPRODUCT((A1:A10=C2)*B1:B10)", "=IF(A1<>A2,1,0)"),
    "an order": orders(*(f"=IF(A{row}<A{row + 1},1,0)" for row in range(1, 10))),
    "an array of texts": orders('=SUMPRODUCT(COUNTIF(A:A,{"Shop","Car"}))'),
    "an array formula": orders("=SUMIF(A:A,G2,B:B)", then=array("C1:C3")),
    "defined names": orders("=SUMIF(Items,C2,B1:B10)", "=MATCH(C6,Fruit,0)"),
    "a table": orders("=SUMIF(Sales[Kind],C2,Sales[Sum of all])", then=table),
    "a table's headings": orders('=MATCH("kinds",H1:J1,0)', then=table),
    "a chain of formulas": orders("=C2", "=IF(B1>0,E1,A1)", "=SUMIF(A:A,E2,B:B)"),
    "a result that the formula spells": orders('=IF(B1>0,"Car","Shop")', "=SUMIF(A:A,E1,B:B)"),
    "joined texts": orders('=C1&"s"', "=SUMIF(A:A,E1,B:B)"),
    "lengths and parts": orders("=LEN(A1)", '=FIND("o",A4)', "=SUMIF(A:A,LEFT(A9,3),B:B)"),
    "a length through formulas": orders("=A9", '=E1&" "&A8', "=LEN(E2)"),
    "letter case": orders("=IF(EXACT(A5,A6),1,0)", '=IF(UPPER(A3)="SHOP",1,0)'),
    "a computed address": orders('=SUM(INDIRECT(C8&"!B1:B5"))', '=LEN(INDIRECT("A4"))'),
    "an offset": orders("=LEN(OFFSET(A1,B2,0))", "=LEN(OFFSET(A1,1,2))"),
    "a range up to an index": orders("=SUMIF(A1:INDEX(A:A,9),C2,B1:B9)"),
    "a switch": orders('=SWITCH(A3,"Store",1,"Shop",2,3)'),
    "a count of different texts": orders("=ROUND(SUMPRODUCT(1/COUNTIF(A1:A10,A1:A10)),0)"),
    "a database": orders('=DSUM(H1:J11,"Sum of all",H1:H2)', then=table),
}


@pytest.fixture(scope="module")
def translations():
    return {name: translate(data, careless) for name, data in CASES.items()}


@pytest.fixture(scope="module")
def results(translations, tmp_path_factory):
    files = {(name, "before"): data for name, data in CASES.items()}
    files |= {(name, "after"): data for name, (data, _) in translations.items()}
    return computed(files, tmp_path_factory.mktemp("workbooks"))


@pytest.mark.parametrize("name", CASES)
def test_the_numbers_are_the_same(results, name):
    before, after = numbers(results[name, "before"]), numbers(results[name, "after"])
    of_formulas = [value for (_, cell), value in before.items() if cell.startswith("E")]
    assert of_formulas and not any(isinstance(value, str) for value in of_formulas)
    assert after == before


def test_libreoffice_computes_and_does_not_show_what_is_stored(results):
    values = results["a criterion in a cell", "after"]
    assert [values["Orders", cell] for cell in ("E1", "E2", "E3")] == [1, 16 + 32, 8]


@pytest.mark.parametrize("name", CASES)
def test_texts_that_no_formula_uses_are_translated(translations, name):
    data, warnings = translations[name]
    assert [row[3] for row in rows_of(data)[:2]] == [careless(dog) for dog in DOGS]
    assert "result_may_change" not in [code for code, *_ in warnings]
