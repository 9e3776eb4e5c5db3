"""CSV files as people save them: the right figure, or a message that names the doubt."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentkit import SetupError
from agentkit.integrations.table import Table


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("table") / "t.csv"

    def make(text, encoding="utf-8", **options):
        """A table from lines that are joined by " / "."""
        path.write_bytes(text.replace(" / ", "\r\n").encode(encoding))
        return Table(path, **options)

    return make


def total(table, column="n", **where):
    """The figure in an answer, and the notes that follow it."""
    answer = table.analyse("total", column, where=where)
    return re.search(r" is (\S+), over [\d,]+ rows?\. ?(.*)", answer).groups()


@pytest.mark.parametrize(
    ("text", "figure", "lines"),
    [
        ("area,item,n / N,a,10 / N,b,20 / N,Subtotal,30 / S,a,1 / S,Subtotal,1", "31", "4, 6"),
        ("area,item,n / N,a,10 / S,a,1 / S,b,2 / S,Subtotal,3 / Total,,13", "13", "5, 6"),
        ("area,n / N,10 / N,20 / N Total,30 / S,1 / S Total,1 / Grand Total,31", "31", "4, 6, 7"),
        ("area,item,n / N,Total,30 / N,a,10 / N,b,20 / S,Total,1 / S,a,1", "31", "2, 5"),
        ("shop,n / Total,35 / A,10 / B,25", "35", "2"),
        ("shop,n / A,10 / B,25 / Total,35 / Average,17.5", "35", "4, 5"),
        ("shop,n / A,10 / B,25 / Average,18 / Total,35", "35", "4, 5"),
        ("shop,n / A,33 / B,33 / C,33 / Total,100", "99", "5"),
        ("shop,n / A,0.1 / B,0.2 / Total,0.30000000000000004", "0.3", "4"),
        ("shop,n / A,5 / B,-5 / Total,0", "0", "4"),
        ("shop,n / A,10 / B,25 / ,35", "35", "4"),
        ("year,n / 2030,10 / 2031,25 / Total,35", "35", "4"),
        ("shop,price,n / A,2,10 / B,4,25 / Total,3.4,35", "35", "4"),
        ("shop,n,margin / A,10,5% / B,25,9% / Total sales,35,8%", "35", "4"),
        ("ad,clicks,n,each / A,9,10,1.1 / B,7,25,3.6 / Total: Account,16,35,2.2", "35", "4"),
        ("Ort;n / Malmö;1 200,00 kr / Växjö;-300,00 kr / Totalt;900,00 kr", "900", "4"),
        ("Acme, / Costs, / , / ,n / Office, / Rent,10 / Power,25 / Total Office,35", "35", "8"),
        ("shop,n / A,10 / B,25 / Average,17.5", "35", "4"),
        ("shop,n / A,10 / B,25 / TOTAL 2030,35", "35", "4"),
        ("Ort;n / A;1,5 / B;2 / Gesamtergebnis;3,5", "3.5", "4"),
        ("店,n / 東京,10 / 大阪,25 / 合計,35", "35", "4"),
        (
            "a,b,n / X,p,1 / X,p,2 / X,p total,3 / X,q,4 / X,q total,4 / X total,,7 / "
            "Y,p,8 / Y,p total,8 / Y total,,8 / Total,,15",
            "15",
            "4, 6, 7, 9, 10, 11",
        ),
    ],
)
def test_a_total_that_adds_up_is_left_out_and_named(table, text, figure, lines):
    found, notes = total(table(text))
    assert found == figure
    unnamed = re.sub(r" \(.*?\)+", "", notes)
    assert re.search(rf"Left out lines? {lines}, which sums? up other rows\.$", unnamed)


def test_the_answer_names_the_rows_left_out(table):
    assert total(table("shop,n / A,10 / B,20 / Total,30")) == (
        "30",
        "Left out line 4 (Total, 30), which sums up other rows.",
    )


@pytest.mark.parametrize(
    ("text", "figure"),
    [
        ("rating,n / Excellent,40 / Good,30 / Average,20 / Poor,10", "100"),
        ("rating,n" + " / Good,10 / Average,10" * 20, "400"),
        ("rating,year,n / Good,2030,40 / Poor,2030,10 / Average,2030,10", "60"),
        ("vendor,n / Costco,100 / Aldi,50 / Total Wine,25", "175"),
        ("vendor,n / Costco,100 / Aldi,50 / Total Wine,151", "301"),
        ("rating,n,m / Top,12,9 / Good,20,15 / Average,10,12 / Below average,4,5", "46"),
        ("vendor,n / Costco,25 / Total Wine,25", "50"),
        ("date,payee,n / 2030-01-01,Shell,50 / 2030-01-09,Total,50", "100"),
        ("shop,n / A,10 / B,20 / C,30", "60"),
        ("shop,n / A,10 / B,20 / ,7", "37"),
        ("name,n / Jo,10 / Al,20 / Max,30", "60"),
        ("day,kind,n / Mon,min,1 / Mon,max,9 / Tue,min,1 / Tue,max,9", "20"),
    ],
)
def test_a_row_is_not_a_total_for_its_name_alone(table, text, figure):
    found, notes = total(table(text))
    assert found == figure
    assert "Left out" not in notes


@pytest.mark.parametrize(
    "text",
    [
        "shop,n / A,10 / B,25 / Total,99",
        "shop,n / A,10 / B,25 / All shops,35",
        "shop,n / A,10 / B,25 / Median,17.5",
        "shop,n / A,10 / B,25 / Max,25",
        "vendor,n / Costco,100 / Aldi,50 / Total Wine,150",
        "vendor,visits,n / Costco,1,100 / Aldi,1,50 / Total Wine,2,70",
        "rating,n / Good,30 / Poor,10 / Average,20",
        "rating,n / Good,3.5 / Poor,1.5 / Average,2.5",
        "date,what,n / 2030-01-01,Tea,-3 / 2030-01-02,Tea,-3 / 2030-01-31,Closing balance,90",
    ],
)
def test_a_row_that_can_be_read_two_ways_stops_the_answer(table, text):
    with pytest.raises(ValueError, match="cannot tell whether to count line 4 "):
        total(table(text))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("shop,n / A,10 / B,25 / Total,35 / Budget,50", "line 5 "),
        ("shop,n / A,10 / B,10 / ,20 / C,7", "lines 4 "),
        ("shop,n / A,10 / ,10 / B,7 / C,3", "lines 3 "),
    ],
)
def test_a_total_in_the_middle_of_the_rows_stops_the_answer(table, text, lines):
    with pytest.raises(ValueError, match=f"cannot tell whether to count {lines}"):
        total(table(text))


@pytest.mark.parametrize("second", ["Women,40,42,44", "Women,36,38,40", " / Girls,26,28,30"])
def test_a_second_header_of_sizes_is_refused(table, second):
    with pytest.raises(SetupError, match=r"line [45] \(.*\) looks like a second header"):
        table(f"Men,40,42,44 / A,1,3,5 / B,4,5,6 / {second} / C,1,1,1")


@pytest.mark.parametrize(
    "text", ["N,2030 / A,1 /  / S,2031 / B,3", "N,0.5,1.5 / A,1,7 / B,4,4 / S,0.5,1.5 / C,1,1"]
)
def test_a_second_header_of_one_year_or_of_fractions_is_refused(table, text):
    with pytest.raises(SetupError, match=r"line 4 \(S, .*\) looks like a second header"):
        table(text)


def test_a_row_that_is_in_doubt_can_be_filtered_out(table):
    assert total(table("shop,n / A,10 / B,25 / Total,99"), shop="not Total") == ("35", "")


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("shop,n / A,10 / B,25 / Total Wine,7", "Counted line 4 (Total Wine, 7)"),
        ("shop,n / A,10 / B,25 / C,7 / Company,42", "Counted line 5 (Company, 42)"),
        ("shop,n / A,10 / B,25 / C,7 / ,35", "Counted line 5 (35)"),
        ("area,n / Europe,35 / France,10 / Spain,25", "Counted line 2 (Europe, 35)"),
        ("shop,n,unit / A,10,EUR / B,25,USD", "mix EUR and USD. For money, group or filter by"),
    ],
)
def test_a_row_that_stands_out_is_counted_and_named(table, text, note):
    assert note in total(table(text))[1]


@pytest.mark.parametrize(
    "second", ["South,2029,2030", "South,2031,2032", "South,2030,2029", "South,Q1,Q2", "North,1,2"]
)
def test_a_second_header_is_refused_with_its_line(table, second):
    with pytest.raises(SetupError, match=r"line 4 \(.*\) looks like a second header"):
        table(f"North,2029,2030 / A,10,20 / B,30,40 / {second} / C,5,54")


def test_a_header_below_a_title_of_its_own_width_is_not_counted(table):
    with pytest.raises(SetupError, match=r"line 2 \(shop, n\).*no title as wide"):
        table("Sales, May / shop,n / A,1 / B,2")


def test_an_answer_says_which_century_it_took(table):
    assert total(table("day,n / 5/31/30,1"), day="after 2029")[1] == "Read the year 30 as 2030."


def test_years_in_the_data_are_no_second_header(table):
    assert total(table("job,start,n / A,2029,2030 / B,2030,2031"))[0] == "4,061"
    assert total(table("shop,2030 / A,15 / B,1950 / C,7"), "2030")[0] == "1,972"


def test_comments_above_the_header_are_passed_over(table):
    comments = '# Use freely, with credit / # / # He said, "so" then, this / ' * 40
    assert total(table(f"{comments}year,n,error / 1959,315.98,0.12")) == ("315.98", "")
    assert table("# From the till / # of shop,n / 1,5 / 2,7").columns == ["# of shop", "n"]
    assert table("#,name / a,Jo / b,Al").columns == ["#", "name"]


def test_hundreds_of_columns_are_read(table):
    years = ",".join(map(str, range(1900, 2100)))
    rows = f'A,"People, total"{",5" * 200}, / B,"People, total"{",7" * 200},'
    sheet = table(f'"Source","Bank", /  / land,what,{years}, / {rows}')
    assert total(sheet, "2010", land="B") == ("7", "")


def test_a_filter_says_that_it_passed_over_merged_cells(table):
    notes = total(table("area,item,n / N,a,10 / ,b,20 / S,a,1"), area="N")[1]
    assert notes == "The filter leaves out 1 row with no value for area."


@pytest.mark.parametrize("last", ["The Lord of the Rings,", "#1 Ladies,", "Dune: Part Two,", "C,"])
def test_a_last_row_with_an_empty_cell_is_counted(table, last):
    assert "rows is 3." in table(f"title,n / A,1 / B,2 / {last}").analyse("count_rows")


@pytest.mark.parametrize("footer", ["Made by the till", " / Made by the till,", "Source: till,"])
def test_a_footnote_is_left_out_and_a_count_says_so(table, footer):
    sheet = table(f"title,n / A,1 / B,2 / {footer}")
    assert total(sheet) == ("3", "")
    assert re.search(r"is 2\. Left out line \d, below the table", sheet.analyse("count_rows"))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[(zero, "0") for zero in [" $-   ", " -   € ", " £ - "]],
        *[(cell, "-1,200.5") for cell in [" $(1,200.50)", "-$1,200.50", "$ -1,200.50", "1200.5-"]],
        *[(cell, "1,200.5") for cell in ["R$ 1.200,50", "CHF 1’200.50", "1 200,50 kr", "1200,5zł"]],
        *[(cell, "1,200") for cell in ["$1,200", "1200,-", "Fr. 1200.–", "USD 1200", "1200円"]],
        ("₹12,34,567.50", "1,234,567.5"),
        ("\u200e–5", "-5"),
    ],
)
def test_a_number_is_read_however_it_is_spelt(table, cell, value):
    assert total(table(f'shop,n / A,"{cell}"')) == (value, "")


@pytest.mark.parametrize(
    "text",
    [
        "date;n / 01.02;1.200 / 15.02;1.500",
        "date,n / 15.02,1.200 / 16.02,1.500",
        "time\tn / 09.30\t1.200 / 14.45\t1.500",
        "day,n / 5.3,1.200 / 12.3,1.500",
        "section;n / 1.1;1.200 / 1.2;1.500",
        "month,n / 2030.01,1.200 / 2030.02,1.500",
    ],
)
def test_a_date_is_no_evidence_of_the_decimal_mark(table, text):
    with pytest.raises(SetupError, match=r"line 2: 1\.200 could mean 1\.200 or 1200"):
        table(text)
    assert total(table(text, decimal=",")) == ("2,700", "")


@pytest.mark.parametrize(
    "text",
    [
        "price;n / 3,50;1.200 / 4,25;1.500",
        'price,n / 3.50,"1,200" / 4.25,"1,500"',
        'stars,n / 4.5,"1,200" / 3.2,"1,500"',
        "latitude;n / 52.52;1.200,00 / 48.1;1.500",
        "date;price;n / 01.02;3,50;1.200 / 15.02;4;1.500",
    ],
)
def test_the_decimal_mark_comes_from_the_column_and_then_from_the_file(table, text):
    assert total(table(text)) == ("2,700", "")


def test_a_single_column_may_have_decimal_commas(table):
    assert total(table("n / 12,50 / 7,25")) == ("19.75", "")


def test_percentages_are_not_mixed_with_plain_numbers(table):
    rates = table("shop,n / A,50% / B,0.5")
    with pytest.raises(ValueError, match="n mixes % and plain numbers"):
        total(rates)
    with pytest.raises(ValueError, match="n mixes % and plain numbers"):
        rates.analyse("count_rows", where={"n": "over 10"})
    assert total(table("shop,n / A,50% / B,0")) == ("50", "")


def test_a_column_of_text_is_refused_with_a_cell_that_shows_why(table):
    with pytest.raises(ValueError, match="line 2: '5 kg' in n is not a number"):
        total(table("shop,n / A,5 kg / B,7 kg"))


def test_a_filter_compares_numbers_by_value(table):
    sheet = table("size;n / 5;1 / 5,0;2 / 1.500,5;4")
    assert total(sheet, size="5")[0] == "3"
    assert total(sheet, size="over 5.5")[0] == "4"
    with pytest.raises(ValueError, match=r"1,000 could mean 1000 or 1\.000"):
        total(sheet, size="over 1,000")


@pytest.mark.parametrize(
    "above",
    [
        "Account,12345678 / Balance,1200.50",
        "Account:,12345678, / Balance:,1200.50, / ,,",
        "Name,J Smith / Type,Current",
        "Name,J Smith,Current",
        "Statement, with dates, payees, amounts, and more",
        " / ".join(f"Detail,{number}" for number in range(12)),
    ],
)
@pytest.mark.parametrize(
    "rows",
    [
        "date,payee,n / 2030-01-01,A,10 / 2030-01-02,B,25",
        "date,n / 2030-01-01,10 / 2030-01-02,25",
        " / payee,kind,n / A,x,10 / B,x,25",
    ],
)
def test_account_details_above_the_header_are_left_out(table, above, rows):
    sheet = table(f"{above} / {rows}")
    assert total(sheet)[0] == "35"
    assert len(sheet.rows) == 2


def test_an_answer_says_if_rows_as_full_as_the_table_stand_above_the_header(table):
    notes = total(table("Name,J Smith /  / payee,n / A,10"))[1]
    assert notes == "Read line 3 as the column names, and only the lines below it as data."


def test_a_row_of_text_among_the_data_is_not_taken_for_the_header(table):
    assert table("shop,n / A,4 / B,pending / C,6").columns == ["shop", "n"]
    assert table("shop,n,, / A,1,, / B,none yet,,ask Jo / C,6,,").columns[:2] == ["shop", "n"]


@pytest.mark.parametrize("title", ["", "Stock by size / "])
def test_sizes_can_name_columns(table, title):
    figure, notes = total(table(f"{title}style,36,38,40 / A,1,2,3 / B,4,5,6"), "38")
    assert figure == "7"
    assert "as the column names" in notes


def test_a_second_table_is_not_taken_for_a_footnote(table):
    with pytest.raises(SetupError, match="line 4 has 2 cells, but the table has 3"):
        table("Account,Branch,Balance / 123,Quay,90 /  / shop,n / A,10 / B,25")


@pytest.mark.parametrize(
    "text",
    ["item,n,,, / Tent,120,,Budget,400 / Map,30,,,", "A,10,2030 / B,25,2031", "A,x,1 / B,y,2"],
)
def test_a_row_of_data_is_not_taken_for_a_missing_header(table, text):
    with pytest.raises(SetupError, match="no line that names every column"):
        table(text)


def test_a_row_of_units_is_named_as_the_cause(table):
    with pytest.raises(SetupError, match=r"line 2 \(mm\) looks like a second header"):
        total(table("time,n / ,mm / 2030-03-01,0.2 / 2030-03-02,1.4"))


def test_details_that_look_like_rows_are_passed_over_or_named(table):
    assert total(table("Account,123 / Branch,45 / payee,n / A,20 / B,7"))[0] == "27"
    with pytest.raises(ValueError, match="The choices are: Jo"):
        total(table("Owner,Jo / Account,123 / payee,n / A,20 / B,7"))


def test_a_falling_scale_can_name_columns(table):
    assert total(table("question,5,4,3 / A,10,8,3 / B,7,7,5 / C,4,3,2"), "4")[0] == "18"


def test_the_year_in_a_source_line_is_not_added(table):
    figure, notes = total(table("area,n / A,120 / B,45 / Source: the clinic, 2030"))
    assert (figure, notes) == ("165", "Left out line 4, below the table.")


def test_numbered_rows_raise_no_doubt(table):
    assert total(table("id,shop,n / 1,A,10 / 2,B,25 / 3,C,7")) == ("42", "")


def test_blank_and_repeated_names_are_told_apart(table):
    columns = table(",n,unit,n,,note / 0,1,kg,2,x,y / 1,1,kg,2,x,y").columns
    assert columns == ["row", "n (column 2)", "unit", "n (column 4)", "column 5", "note"]


def test_a_table_of_text_may_have_a_blank_name(table):
    assert table("a,,c / w,x,y / p,q,r").columns == ["a", "column 2", "c"]


def test_an_unquoted_thousand_is_refused_though_the_last_cell_is_empty(table):
    with pytest.raises(SetupError, match="line 3 has 4 cells"):
        table("shop,n,note / A,5, / B,1,200,")
    assert total(table("shop,n,note / A,5,, / B,1,200,"))[0] == "6"


@pytest.mark.parametrize(
    "dates",
    [
        ["30.04.2030", "01.05.2030", "31.05.2030"],
        ["4/30/30", "5/1/30", "5/31/30"],
        ["30/04/2030 09:00", "01/05/2030 09:00", "31/05/2030 23:59"],
        ["30-Apr-30", "1-May-30", "31-May-30"],
        ["April 30, 2030", "May 1, 2030", "May 31, 2030"],
        ["20300430", "20300501", "20300531"],
        ["Tue, 30th April 2030", "Wed, 1st May 2030", "Fri, 31st May 2030"],
        ["2030年4月30日", "2030年5月1日", "2030年5月31日"],
        ["2030/4/30", "2030/5/1", "2030/5/31"],
        ["2030-04-30T09:00:00.000Z", "2030-05-01", "2030-05-31 09:00:00+02:00"],
    ],
)
def test_dates_in_one_format_have_an_order(table, dates):
    sheet = table('date,n / "{}",1 / "{}",2 / "{}",4'.format(*dates))
    assert total(sheet, date="May")[0] == "6"
    assert total(sheet, date="since 2030")[0] == "7"
    assert "No row" in sheet.analyse("total", "n", where={"date": "after 2030"})
    assert total(sheet, date="before 2030-05-31")[0] == "3"
    assert total(sheet, date=f"after {dates[1].removesuffix(' 09:00')}")[0] == "4"


def test_a_day_holds_all_its_times_and_a_time_is_no_bound(table):
    sheet = table("date,n / 2030-05-01,1 / 2030-05-01 09:00,2 / 2030-05-02 09:00,4")
    assert total(sheet, date="2030-05-01")[0] == "3"
    with pytest.raises(ValueError, match="Name a whole day"):
        total(sheet, date="before 2030-05-02 12:00")


@pytest.mark.parametrize(
    ("name", "cell", "encoding"),
    [
        *[("Tea", cell, "cp1252") for cell in ["£3.50", "3,50 €", "¥3.50"]],
        *[(name, "3.5", "cp1252") for name in ["Café", "Århus", "São Paulo", "O’Brien", "Forlì"]],
        *[("Café", "€3.50", each) for each in ["utf-8", "utf-8-sig", "utf-16"]],
        ("Москва", "3,5", "cp1251"),
        ("東京の売上", "3.5", "cp932"),
    ],
)
def test_a_short_file_is_read_in_the_encoding_that_excel_saved(table, name, cell, encoding):
    assert total(table(f"shop\tn / {name}\t{cell}", encoding), shop=name) == ("3.5", "")


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    groups=st.lists(st.lists(st.integers(-(10**6), 10**6), min_size=1, max_size=4), min_size=1),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    separator=st.sampled_from(",;\t|"),
    title=st.sampled_from(["", "Sales / ", "Account{0}123 / Owner{0}Jo /  / "]),
    subtotals=st.booleans(),
    grand_total=st.booleans(),
)
def test_the_layout_of_a_report_never_changes_its_total(
    table, groups, marks, separator, title, subtotals, grand_total
):
    def line(group, item, amount):
        spelt = f"{amount:,.2f}".translate(str.maketrans(",.", marks))
        return separator.join([group, item, f'"{spelt}"'])

    lines, everything = [separator.join(["area", "item", "n"])], sum(map(sum, groups))
    for number, amounts in enumerate(groups):
        lines += [line(f"area {number}", "tea", amount) for amount in amounts]
        lines += [line(f"area {number}", "Subtotal", sum(amounts))] * subtotals
    lines += [line("Total", "", everything)] * grand_total
    assert total(table(title.format(separator) + " / ".join(lines)))[0] == f"{everything:,}"
