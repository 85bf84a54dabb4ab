import pytest

from ualink.binding import DescriptionError
from ualink.binding.file_lists import FileListReader, Sources


@pytest.fixture
def read(tmp_path):
    for name in ("a.sv", "sub/a.sv", "sub/b.sv", "with space/c.v", "inc/x.svh", "lib/cell.vl"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, **others):
        for name, content in {"top": text, **others}.items():
            data = content if isinstance(content, bytes) else content.encode()
            (tmp_path / ("top.f" if name == "top" else f"sub/{name}.f")).write_bytes(data)
        sources, read.notices = Sources(), []
        FileListReader(sources, read.notices.append).read(tmp_path / "top.f")
        read.names = [file.relative_to(tmp_path).as_posix() for file in sources.files]
        return sources

    return read


def test_every_kind_of_entry(read, tmp_path, monkeypatch):
    monkeypatch.setenv("SUB", "sub")
    sources = read(
        "// a comment\n# another\n/* and\n one more */ a.sv // trailing\n"
        "+incdir+inc+lib -I sub -Ilib -y lib +libext+.vl+.vh -v ${SUB}/a.sv $(SUB)/b.sv $SUB/a.sv\n"
        '+define+A+B=2+W=8\'hff -DC=\\"text\\" -define D="1 2" -GSize=0x10 -GName=\\"n\\"\n'
        '"with space/c.v" -sv -timescale 1ns/1ps --top-module top -Wno-fatal\n'
    )
    assert read.names == ["a.sv", "sub/b.sv", "sub/a.sv", "with space/c.v"]
    assert [folder.name for folder in sources.include_dirs[:4]] == ["inc", "lib", "sub", "lib"]
    assert sources.defines == {"A": "1", "B": "2", "W": "8'hff", "C": '"text"', "D": "1 2"}
    assert sources.parameters == {"Size": 16, "Name": "n"}
    assert (sources.library_dirs, sources.library_extensions) == (
        [tmp_path / "lib"],
        [".vl", ".vh"],
    )
    assert sources.library_files == [tmp_path / "sub/a.sv"]
    assert read.notices == []


def test_paths_under_f_and_capital_f(read):
    read("-f sub/one.f", one="a.sv")
    assert read.names == ["a.sv"]
    read("-F sub/one.f", one="a.sv")
    assert read.names == ["sub/a.sv"]
    read("-F sub/one.f", one="-f two.f b.sv", two="a.sv")
    assert read.names == ["a.sv", "sub/b.sv"]
    read("sub/one.f", one="a.sv")
    assert read.names == ["sub/a.sv"]


def test_a_list_that_is_relative_to_the_root_of_its_project(read, tmp_path):
    with pytest.raises(DescriptionError, match=f"relative to {tmp_path}; name that as working_dir"):
        read("-F sub/one.f", one="sub/b.sv")
    sources = Sources()
    FileListReader(sources, print).read(tmp_path / "sub/one.f", working_dir=tmp_path)
    assert sources.files == [tmp_path / "sub/b.sv"]


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbfa.sv\r\n\r\nsub\\b.sv\r\n",
        b"a.sv \\\n\tsub//b.sv",
        b"// caf\xe9\ra.sv\r./sub/b.*\r",
    ],
)
def test_as_people_save_it(read, text):
    read(text)
    assert read.names == ["a.sv", "sub/b.sv"]


def test_what_is_passed_over_is_told(read):
    read("-access +rwc\n-xprop tmerge a.sv\n+incdir+gone")
    assert read.names == ["a.sv"]
    expected = [
        "1: ignoring -access.",
        "1: ignoring +rwc.",
        "2: ignoring -xprop tmerge.",
        "3: there is no folder",
    ]
    for notice, part in zip(read.notices, expected, strict=True):
        assert f"top.f:{part}" in notice


def test_a_list_that_many_name_is_read_once(read):
    fan_out = {f"l{n}": f"-F l{n + 1}.f " * 10 for n in range(20)}
    read("-F sub/l0.f", **fan_out, l20="b.sv")
    assert read.names == ["sub/b.sv"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.sv\n\ngone.sv", r"top\.f:3: there is no file .*gone\.sv"),
        ("x" * 5000, r"top\.f:1: there is no file"),
        (
            "$NO_SUCH_VARIABLE/a.sv",
            r"top\.f:1: the environment variable NO_SUCH_VARIABLE is not set",
        ),
        ("\n-f top.f", r"top\.f:2: top\.f includes itself"),
        ("a.sv -y", "-y needs a value"),
        ("a.sv\n/* sub/b.sv", r"top\.f:2: this /\* comment never ends"),
        ("+define+1X", "is not NAME=VALUE"),
        ("a.sv".encode("utf-16"), "not a text file in UTF-8"),
        (" " * (8 << 20) + "a.sv", "limit of 8 MiB"),
        ("-F sub/l0.f", "nested more than 32 deep"),
    ],
    ids=lambda text: str(text[:16]),
)
def test_refusals(read, text, message):
    with pytest.raises(DescriptionError, match=message):
        read(text, **{f"l{n}": f"-F l{n + 1}.f" for n in range(40)})
