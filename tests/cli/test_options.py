"""Every command explains itself, and a flag is written alike wherever it appears."""

import argparse
import re
import shlex
from collections import defaultdict
from pathlib import Path

import pytest

from support.captures import ualink
from ualink.binding.literals import number
from ualink.cli.main import COMMANDS, parsed, parser_of

ROOT = Path(__file__).parents[2]


def all_parsers():
    for command in COMMANDS:
        yield command, (parser := parser_of(command))
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                yield from ((f"{command} {name}", sub) for name, sub in action.choices.items())


def arguments_of(parser):
    kinds = argparse._HelpAction, argparse._SubParsersAction
    return [action for action in parser._actions if not isinstance(action, kinds)]


def parse(line):
    command, *words = shlex.split(line, comments=True)
    return parsed(command, words)


PARSERS = dict(all_parsers())


@pytest.mark.parametrize("command", ["", *PARSERS])
def test_help_has_examples_that_parse_and_the_exit_statuses(command, capsys):
    status, out, err = ualink(capsys, *command.split(), "--help")
    assert (status, err) == (0, "")
    examples = re.findall(r"^  ualink (.*)", out.partition("examples:")[2], re.M)
    assert examples
    assert all(each.startswith(command) and parse(each) for each in examples)
    assert re.search(r"Exit status: 0 all well; (1 .*; )?2 could not run\.$", " ".join(out.split()))


@pytest.mark.parametrize("command", PARSERS)
def test_every_argument_is_explained(command):
    arguments = arguments_of(PARSERS[command])
    assert [each.dest for each in arguments if len((each.help or "").split()) < 3] == []


def test_a_flag_has_one_spelling_and_one_kind_of_value():
    uses = defaultdict(set)
    for parser in PARSERS.values():
        for each in arguments_of(parser):
            value = None if each.dest == "out" else each.metavar  # Each writes its own kind.
            kind = getattr(each.type, "__name__", None)
            for flag in each.option_strings:
                uses[flag].add((*each.option_strings, each.dest, each.nargs, kind, value))
    assert {"-j", "-k", "-o", "--seed", "--json", "--csv", "--variant"} <= set(uses)
    assert {flag: ways for flag, ways in uses.items() if len(ways) > 1} == {}


def test_the_flags_are_those_that_were_promised():
    """Add a new one to the list. Taking one away breaks someone's script."""
    present = [
        f"{command} {flag}"
        for command, parser in PARSERS.items()
        for flag in ("--help", *[f for each in arguments_of(parser) for f in each.option_strings])
    ]
    promised = Path(__file__).with_name("flags.txt").read_text("utf-8").splitlines()
    assert sorted(present) == promised


@pytest.mark.parametrize("words", ["--vers", "rules --js", "lab list --js"])
def test_no_flag_can_be_abbreviated(words, capsys):
    status, _, err = ualink(capsys, *words.split())
    assert (status, "unrecognized arguments" in err) == (2, True)


@pytest.mark.parametrize("text", ["65536", "65_536", "0x1_0000", "32'h10000", "64K", "64 KiB"])
def test_a_size_is_written_alike_everywhere(text):
    word = shlex.quote(text)
    assert parse(f"emulate --size {word}").size == [65536]
    assert parse(f"init --role pod --top t -o o --memory {word}:{word}").memory == [(65536, 65536)]
    assert parse(f"decode f --addr {word}:{word}").addr == [range(65536, 131072)]
    assert parse(f"decode f --offset {word}").offset == 65536
    assert number(text) == 65536, "in a description"


@pytest.mark.parametrize("text", ["0x80000000-0x80001fff", "0x80000000:8K"])
def test_a_range_of_addresses_is_written_alike_everywhere(text):
    assert parse(f"init --role pod --top t -o o --memory {text}").memory == [(1 << 31, 8192)]
    assert parse(f"decode f --addr {text}").addr == [range(1 << 31, (1 << 31) + 8192)]


@pytest.mark.parametrize("text", ["31", "0x1F", "3_1"])
def test_a_number_is_written_alike_everywhere(text):
    decode = parse(f"decode f --id {text} --engine {text}")
    soak = parse(f"soak --seed {text} --transactions {text} -j {text}")
    assert {*decode.id, decode.engine_id, soak.seed, soak.transactions, soak.jobs} == {31}


@pytest.mark.parametrize(
    "words",
    ["soak --seed 1K", "soak -j -1", "soak -j ٣", "decode f --offset 2T", "decode f --addr 1:K"],
)
def test_what_is_no_number_is_refused(words, capsys):
    status, _, err = ualink(capsys, *words.split())
    assert (status, " is not a " in err) == (2, True)


def test_the_commands_in_the_docs_parse():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    lines = re.findall(r"^(?:\$ )?(?:\./run )?ualink ([a-z].*)", text, re.M)
    assert len(lines) > 50
    assert all(parse(re.split(r" [>|] ", line)[0]) for line in lines)
