import asyncio

import pytest

from agentkit import Agent, SetupError
from agentkit.integrations.table import Table

SALES = "shop,year,sales\nCafé,2030,1200.5\nMill,2030,300\nCafé,2031,-0.25\nMill,2031,1000\n"
GERMAN = "shop;year;sales\nCafé;2030;1.200,5\nMill;2030;300\nCafé;2031;-0,25\nMill;2031;1.000\n"
BY_SHOP = "[sales.csv] The total for sales, by shop, is Café: 1,200.25; Mill: 1,300."


@pytest.fixture
def table(tmp_path):
    def make(text=SALES, encoding="utf-8", **options):
        (tmp_path / "sales.csv").write_bytes(text.encode(encoding))
        return Table(tmp_path / "sales.csv", **options)

    return make


@pytest.mark.parametrize(
    ("operation", "options", "answer"),
    [
        ("total", {}, "is 2,500.25, over 4 rows."),
        ("average", {"where": {"shop": "mill"}}, "where shop is Mill is 650, over 2 rows."),
        ("highest", {}, "is 1,200.5 (shop Café, year 2030)."),
        ("lowest", {}, "is -0.25 (shop Café, year 2031)."),
        ("highest", {"group_by": "shop"}, "highest total for sales is Mill, with 1,300."),
        ("average", {"group_by": "year"}, "is 2030: 750.25; 2031: 499.875."),
        ("count_rows", {"group_by": "shop"}, "is Café: 2; Mill: 2."),
        ("count_rows", {"where": {"shop": "Mill", "sales": "-0.25"}}, "is -0.25 is 0."),
    ],
)
def test_each_operation_gives_the_right_figure(table, operation, options, answer):
    column = None if operation == "count_rows" else "sales"
    assert table().analyse(operation, column, **options).endswith(answer)


def test_a_count_says_that_it_did_not_add_up_its_column(table):
    assert table().analyse("count_rows", "sales").endswith("whatever they hold for sales.")
    with pytest.raises(ValueError, match="There is no column 'cost'"):
        table().analyse("count_rows", "cost")


def test_the_tool_counts_rows_only_if_they_are_the_column(table):
    tool = table().as_tool()

    def ask(**arguments):
        return asyncio.run(tool.invoke(arguments, None))

    assert "count_rows" not in str(tool.schema)
    assert ask(column="number of rows", only_shop="Mill").endswith("shop is Mill is 2.")
    assert "No other shop was compared" in ask(
        operation="highest", column="sales", group_by="shop", only_shop="Mill"
    )
    with pytest.raises(ValueError, match="There is no operation 'count_rows'"):
        ask(operation="count_rows", column="sales")
    with pytest.raises(ValueError, match="Rows have no average"):
        ask(operation="average", column="number of rows")


@pytest.mark.parametrize(
    "saved",
    [
        SALES,
        GERMAN,
        "sep=;\n" + GERMAN,
        "\ufeff" + SALES.replace("\n", "\r\n"),
        SALES.replace(",", "\t"),
        SALES.replace(",", " , "),
        SALES.replace("\n", ",\n"),
        SALES.replace("\n", "\n\n,,\n"),
        "Sales report,,\nMade on a Monday\n\n" + SALES + "\nSource: the till\n",
        SALES.replace("Mill,2031", "shop,year,sales\nMILL,2031"),
        SALES.replace("1200.5", '"$1,200.50"').replace("-0.25", "($0.25)"),
        SALES.replace("1200.5", "1\u202f200.5").replace("-0.25", "\u22120.25"),
        SALES.replace("1000", "1E+03"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_answer(table, saved):
    assert table(saved).analyse("total", "sales", group_by="shop") == BY_SHOP


@pytest.mark.parametrize(
    "label", ["Total", "GRAND TOTAL:", "Total sales", "Mill Total", "Summe", ""]
)
def test_a_row_of_totals_is_not_counted_twice(table, label):
    answer = table(SALES + f"{label},,2500.25\n").analyse("total", "sales")
    assert f"2,500.25, over 4 rows. Left out line 6 ({label}" in answer


def test_a_name_that_ends_in_total_is_an_ordinary_row(table):
    assert "is 2,507.25," in table(SALES + "Gym Total,2031,7\n").analyse("total", "sales")


def test_missing_values_are_reported_and_are_not_zeros(table):
    answer = table("shop,sales\nA,10\nB,\nC,n/a\nD,20\n").analyse("average", "sales")
    assert answer.endswith("is 15, over 2 rows. Left out 2 rows with no value for sales.")


def test_a_comparison_says_which_groups_are_at_its_ends(table):
    answer = table("shop,sales\nA,5\nB,9\nC,1\n").analyse("total", "sales", group_by="shop")
    assert answer.endswith("A: 5; B: 9; C: 1. It is highest for B. It is lowest for C.")


def test_a_tie_names_every_winner(table):
    answer = table("shop,sales\nA,5\nB,5\nC,1\n").analyse("highest", "sales", group_by="shop")
    assert answer.endswith("is A, B, tied with 5.")


def test_a_number_with_two_readings_needs_the_decimal_mark(table):
    text = "shop;sales\nA;1.200\nB;5\n"
    with pytest.raises(SetupError, match=r"line 2: 1\.200 could mean 1\.200 or 1200.*decimal="):
        table(text)
    assert "is 1,205," in table(text, decimal=",").analyse("total", "sales")
    assert "is 6.2," in table(text, decimal=".").analyse("total", "sales")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SALES.replace("300", "3OO"), "line 3: '3OO' in sales is not a number"),
        (SALES.replace("300", '"30,5"'), "line 3: '30,5' in sales is not a number"),
        (SALES.replace("300", "$300").replace("1000", "€1000"), r"mixes \$ and €"),
    ],
)
def test_a_bad_cell_stops_the_sum(table, text, message):
    with pytest.raises(ValueError, match=message):
        table(text).analyse("total", "sales")


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (SALES, "utf-16-le", "CSV UTF-8"),
        ("", "utf-8", "no line that names"),
        ("shop,sales\n", "utf-8", "has no rows"),
        (SALES.partition("\n")[2], "utf-8", "no line that names"),
        (SALES.replace("year", "year,month"), "utf-8", "a name for each column"),
        (SALES.replace("1200.5", "1,200.5"), "utf-8", "line 2 has 4 cells"),
        (SALES.replace("Mill,2030", "Mill"), "utf-8", "line 3 has 2 cells"),
        (SALES.replace("Mill,2030", '"Mill,2030'), "utf-8", "missing or extra quotation mark"),
        pytest.param("a,b\n" + "x,1\n" * 50_001, "utf-8", "limit of 50,000 rows", id="long"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(table, text, encoding, message):
    with pytest.raises(SetupError, match=message):
        table(text, encoding)


@pytest.mark.parametrize(
    ("arguments", "choices"),
    [
        ({"column": "sales * 2"}, "year, sales"),
        ({"column": "sales", "operation": "median"}, "total, average"),
        ({"column": "sales", "only_shop": "Forge"}, "Café, Mill"),
        ({"column": "sales", "where": "Mill"}, "operation, column, group_by, only_shop"),
    ],
)
def test_a_models_mistake_is_answered_with_the_choices(table, arguments, choices):
    with pytest.raises(ValueError, match=f"The choices are: {choices}"):
        asyncio.run(table().as_tool().invoke(arguments, None))


# Each amount is a power of two, so a total shows which rows were counted.
VISITS = """date,month,shop,state,amount
2030-03-31,March,Mill,Done,1
2030-04-01,April,Café,Not started,2
2030-05-01,May,Mill,Done,4
2030-05-31,May,Forge,,8
2030-06-01,June,Café,Done,16
"""
WINTER = "month,amount\nOct,1\nNov,2\nDec,4\nJan,8\nFeb,16\n"


def total(table, **arguments):
    return asyncio.run(table.as_tool().invoke({"column": "amount", **arguments}, None))


@pytest.mark.parametrize(
    ("condition", "answer"),
    [
        ("shop other than Mill", "shop is other than Mill is 26,"),
        ("shop is not mill or forge", "shop is other than Mill or Forge is 18,"),
        ("shop != Mill", "is 26,"),
        ("shop = Mill, Forge", "shop is Mill or Forge is 13,"),
        ("state Not started", "state is Not started is 2,"),
        ("state not Done", "is 10,"),
        ("month before May", "month is before May is 3,"),
        ("month after Apr", "is 28,"),
        ("month up to May", "month is up to May inclusive is 15,"),
        ("month since May", "is 28,"),
        ("month April to May", "month is from April to May inclusive is 14,"),
        ("month between January and April", "is 3,"),
        ("month March and June", "month is March or June is 17,"),
        ("month before May and shop other than Mill", "is 2,"),
        ("date in May", "date is in May is 12,"),
        ("date after May 2030", "is 16,"),
        ("date before 2030-05-31", "is 7,"),
        ("date from 2030-04-01 to May", "is 14,"),
        ("amount over 4", "is 24,"),
        ("amount>=4", "is 28,"),
        ("amount 2 to 8", "is 14,"),
    ],
)
def test_a_condition_picks_the_rows_that_it_names(table, condition, answer):
    assert answer in total(table(VISITS), condition=condition)


def test_a_condition_works_wherever_a_value_does(table):
    visits = table(VISITS)
    assert "is 3," in total(visits, only_month="before May")
    answer = visits.analyse("total", "amount", group_by="shop", where={"shop": "not Mill"})
    assert answer.endswith("by shop, is Café: 18; Forge: 8.")


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (VISITS, {"condition": "before May"}, "'before May' is no condition"),
        (VISITS, {"condition": "shop before Mill"}, "Cannot compare shop with 'Mill'"),
        (VISITS, {"condition": "shop other than Bakery"}, "There is no shop 'Bakery'"),
        (VISITS, {"condition": "month in summer"}, "There is no month 'summer'"),
        (VISITS, {"condition": "month July"}, "There is no month 'July'"),
        (VISITS, {"condition": "month June to March"}, "June comes after March"),
        (VISITS, {"condition": "month before May 2030"}, "month gives no year"),
        (VISITS, {"condition": "month after March and before June"}, "Cannot compare"),
        (VISITS, {"condition": "month before May", "only_month": "May"}, "two filters"),
        (VISITS.replace("2030-06", "2031-05"), {"only_date": "May"}, "Add the year"),
        ("born,amount\n5/31/55,1\n", {"only_born": "before 1970"}, "either century"),
        ("born,amount\n5/31/25,1\n", {"only_born": "before 1970"}, "either century"),
        ("born,amount\n5/31/55,1\n5/31/05,2\n", {"only_born": "after 2000"}, "either century"),
        ("day,amount\n47514,1\n", {"condition": "day after 2030"}, "with the year 2030"),
        ("day,amount\n31012030,1\n", {"condition": "day from 2031"}, "with the year 2031"),
        ("day,amount\n2030.5,1\n", {"condition": "day after 2030"}, "with the year 2030"),
        ("month,amount\n11,1\n12,2\n1,4\n", {"condition": "month since 12"}, "second year"),
        (WINTER, {"only_month": "since Nov"}, "may run into a second year"),
        ("month,amount\nDec,1\nFeb,2\nJan,4\nNov,8\n", {"only_month": "before Dec"}, "second year"),
        ("date,amount\n2030-05,1\n", {"only_date": "before 2030-05-09"}, "less exact"),
        ("date,amount\n01/05/2030,1\n", {"only_date": "before May"}, "Cannot compare date"),
        ("date,amount\n01/05/2030,1\n", {"only_date": "May"}, "the day or the month"),
    ],
)
def test_a_condition_that_is_in_doubt_is_refused(table, text, arguments, message):
    with pytest.raises(ValueError, match=message):
        total(table(text), **arguments)


def test_an_agent_can_fill_the_tool_from_a_question(table):
    analyst = Agent("analyst", tools=[table().as_tool()])
    assert "is 650" in analyst.run("What were the average sales at Mill?").text
