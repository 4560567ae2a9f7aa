import pytest

from aether._errors import InputError
from aether._files.layout import MAX_COLUMNS


def cells(table):
    return {name: table.text(name).tolist() for name in table.names}


@pytest.mark.parametrize(
    "content", ["39, State-gov, no\n50, Private, yes\n", "p,x,s\ne,x,s\np,b,y\n", "?,1.5\n2,2.5\n3,0\n"]
)
def test_a_first_row_of_data_is_not_taken_for_names(read, content):
    with pytest.raises(InputError, match=r"line 1 .* looks like data.*--no-header"):
        read(content)
    assert len(read(content, header=False)) == content.count("\n") == len(read(content, header=True)) + 1


@pytest.mark.parametrize("header", ["land,2019,2020,2021", "y,0,1,2", ",a,b,c"])
def test_unusual_names_are_still_names(read, header):
    assert len(read(f"{header}\nx,5,6,7\nz,8,9,1\n")) == 2


def test_without_a_header_columns_are_numbered_and_sparse_rows_stay(read):
    table = read("5,,,\n1,2,3,4\n5,6,7,8\n", header=False)
    assert table.names == ("c1", "c2", "c3", "c4")
    assert table.text("4").tolist() == [None, "4", "8"]


def test_spaces_as_separator(read):
    content = ' name   size\n "New  York" 1 \n Rome\t2\n'
    assert cells(read(content, separator="space")) == {"name": ["New  York", "Rome"], "size": ["1", "2"]}
    with pytest.raises(InputError, match="--separator"):
        read("name size\nRome 1\n").find("size")


def test_one_column_keeps_its_commas(read):
    table = read('capital\nWashington, D.C.\n"Rome"\n\nOslo\n')
    assert cells(table) == {"capital": ["Washington, D.C.", "Rome", "Oslo"]}
    assert table.notes == ("skipped 1 row with nothing in any cell",)


def test_separators_inside_cells_do_not_decide(read):
    assert read("tags,n\na;b,1\nc;d,2\ne;f,3\n").names == ("tags", "n")
    assert cells(read("1,5;2,5\n3,5;4,5\n", header=False)) == {"c1": ["1,5", "3,5"], "c2": ["2,5", "4,5"]}


def test_quoted_line_breaks_and_quotes(read):
    table = read('"two\nlines",b\n"x\n \ny","say ""hi"""\n5" disk,#z\n')
    assert cells(table) == {"two\nlines": ["x\n \ny", '5" disk'], "b": ['say "hi"', "#z"]}
    assert cells(read('a\tb\n"x\t1\ny"\t2\n', quote="none"))["a"] == ['"x', 'y"']


@pytest.mark.parametrize(
    ("row", "words"),
    [("1,2,3", "has more than"), ("1", "has fewer than"), ('1,"2', "has a quote"), ('"1"x,2', "has a quote")],
)
def test_a_broken_row_is_named_however_late_it_comes(read, row, words):
    with pytest.raises(InputError, match=f"line 5,004 .*{words}"):
        read("Title\n\na,b\n" + "x,y\n" * 5000 + row + "\nx,y\n")


def test_skip_overrides_the_search_for_the_header(read):
    assert cells(read("by,me\non,Monday\na,b\nx,y\n", skip=2)) == {"a": ["x"], "b": ["y"]}


def test_a_row_that_only_calls_itself_a_total_is_kept(read):
    table = read("firm,wells\nShell,3\nBP,4\nTotal,5\n")
    assert len(table) == 3
    assert "was read as data" in table.notes[0]


def test_names(read):
    table = read(" Price ,price,City,City,\nq,w,e,r,t\n")
    assert table.names == ("Price", "price", "City", "City_4", "c5")
    assert "'City_4'" in table.notes[0]
    assert [table.find(name) for name in ("price", "CITY ")] == ["price", "City"]
    for name, words in [("PRICE", "could be 'Price' or 'price'"), ("Ciyt", "mean 'City'"), ("z", "it has")]:
        with pytest.raises(InputError, match=words):
            table.find(name)


def test_a_header_alone_is_an_empty_table(read):
    table = read("a,b")
    assert (len(table), table.typed("a").tolist(), table.typed("b", "date").tolist()) == (0, [], [])


def test_too_many_columns(read):
    with pytest.raises(InputError, match="limit is 20,000"):
        read(",".join(f"x{i}" for i in range(MAX_COLUMNS + 1)))


@pytest.mark.parametrize(
    "content", ["#id,n\na,1\nb,2\n", "# made by me\n# id,n\na,1\nb,2\n", "#,n\n#a,1\n#b,2\n"]
)
def test_a_header_may_start_like_a_comment(read, content):
    assert read(content).text("n").tolist() == ["1", "2"]


def test_rows_may_start_like_comments(read):
    assert len(read("colour,name\n#f00,red\nnone,clear\n#00f,\n")) == 3
    assert len(read("#f00,red\nnone,clear\n", header=False)) == 2
    with pytest.raises(InputError, match=r"line 3 .* fewer"):
        read("colour,name\n#f00,red\n#00f\nnone,clear\n")


ROWS = [f"{n},{('oak', 'ash')[n % 2]},{('fell', 'keep')[n % 3 > 0]}" for n in range(20)]


@pytest.mark.parametrize("above", [["c,d,d", ",,class"], ["How thick?,Kind?,What now?", "Q1,Q2,Q3"]])
def test_rows_that_describe_the_columns_are_not_data(read, above):
    content = "\n".join(["girth,kind,action", *above, *ROWS])
    assert read(content).typed("girth").tolist() == list(range(20))
    assert len(read(content, all_rows=True)) == 20 + len(above)


@pytest.mark.parametrize("first", ["thick,oak,fell", "7,yew,burn", "?,yew,burn", "N/A,,"])
def test_an_odd_first_row_is_data(read, first):
    assert len(read("\n".join(["girth,kind,action", first, *ROWS]))) == 21


@pytest.mark.parametrize("separator", ["\t", " ", ","])
def test_rows_may_have_names_without_a_header_cell(read, separator):
    table = read('"n","kind"\n"1",81,"ash"\n"2",9,"red-oak"\n'.replace(",", separator))
    assert cells(table) == {"c1": ["1", "2"], "n": ["81", "9"], "kind": ["ash", "red-oak"]}
