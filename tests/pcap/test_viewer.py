"""`ualink view`, and its page in a real browser."""

import os
import re
import shutil
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from support.viewer_captures import BASE, tl_traffic, upli_traffic, write_capture, write_vector
from ualink.cli.main import main
from ualink.pcap import read_capture
from ualink.pcap.viewer import collecting, limits

SAMPLES = Path(__file__).parents[2] / "examples" / "captures"
MARKUP = "</script><img src=x onerror=console.error(1)>"
CHOSEN = '.row[aria-selected="true"]'
expect.set_options(timeout=30_000)


def sample(name):
    return SAMPLES / f"{name}.pcapng.gz"


@pytest.fixture(scope="module")
def tab():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        give_up = pytest.fail if os.environ.get("UALINK_REQUIRE_TOOLS") else pytest.skip
        give_up("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium)
        yield launched.new_page()
        launched.close()


@contextmanager
def watching(page, url):
    """Whatever a test does, the page must log nothing and ask for nothing but itself."""
    complaints, requests = [], []
    listeners = {
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.stack),
        "request": lambda request: requests.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert complaints == []
    assert set(requests) == {url}


@pytest.fixture
def view(tab, tmp_path):
    out = tmp_path / "page.html"

    def opened(capture, *options):
        assert main(["view", str(capture), "-o", str(out), *options]) == 0
        tab.set_viewport_size({"width": 1280, "height": 800})
        tab.goto(out.as_uri())
        expect(tab.locator("body")).to_have_attribute("data-state", "ready")
        return tab

    with watching(tab, out.as_uri()):
        yield opened


def chosen(page, pane):
    return page.locator(f"#{pane} {CHOSEN}")


def shows_chosen(page, **texts):
    for pane, text in texts.items():
        expect(chosen(page, pane)).to_contain_text(text)
        expect(chosen(page, pane)).to_be_in_viewport(ratio=0.9)


def filtered(page, text):
    """How many transactions pass."""
    page.fill("#filter", text)
    page.press("#filter", "Enter")
    return int(page.inner_text("#transactions-pane .count").split()[0].replace(",", ""))


def legend(page, heading=""):
    return page.locator(".legend", has_text=heading).first.locator("li").all_inner_texts()


def test_a_stall_opens_on_the_transaction_with_which_it_began(view):
    page = view(sample("credit-stall"))
    expect(page.locator("a.headline").first).to_contain_text("credit stall")
    shows_chosen(page, findings="credit stall", transactions="0x40000000", flits="WriteFull 0x000")

    page.locator("#transactions .row", has_text="0x40000700").click()
    expect(chosen(page, "findings")).to_have_count(0)
    page.locator("a.headline").first.click()
    shows_chosen(page, transactions="0x40000000", sequence="credit stall")

    page.get_by_title("Filter by is:open").click()
    expect(page.locator("#filter")).to_have_value("is:open")
    page.get_by_text("Full summary").click()
    expect(page.locator("#summary")).to_contain_text("fewest credits left")


def test_transactions_and_flits_lead_to_each_other(view):
    page = view(sample("healthy"))
    expect(page.locator(".headline")).to_contain_text("No anomaly")
    page.locator("#transactions .row", has_text="0x40000400").click()
    shows_chosen(page, flits="WriteFull 0x004", sequence="tag 0x004")
    marked = page.locator("#flits .row.tl.marked").all_inner_texts()
    assert len(marked) > 1
    assert all("0x004" in each for each in marked)
    expect(page.locator("#flits .row.dl.marked").first).to_be_visible()

    page.locator("#flits .row", has_text="data 0x003").last.click()
    shows_chosen(page, transactions="0x40000300")
    page.locator("#cards p", has_text="Write Response").locator("a").click()
    shows_chosen(page, flits="Write Rsp 0x003", transactions="0x40000300")


def test_a_dl_flit_is_drawn_as_on_the_wire(view):
    page = view(sample("healthy"))
    page.locator(".flit-heading a").first.click()
    expect(page.locator(".flit-heading h3")).to_contain_text("DL ")
    number = int(re.search(r"record (\d+)", page.inner_text(".flit-heading"))[1])
    (record,) = [each for each in read_capture(sample("healthy")) if each.number == number]
    cells = page.locator(".map.bytes .cells > span")
    assert "".join(cells.all_inner_texts()) == record.data.hex()

    # The places are those of Figure 6-4.
    places = {0: "Alternative sector", 67: "SH0", 195: "SH1", 579: "SH4", 624: "FH", 639: "CRC"}
    for offset, name in places.items():
        cells.nth(offset).hover()
        expect(page.locator("#tooltip b")).to_have_text(name)

    cells.nth(100).hover()
    tl_flit = page.inner_text("#tooltip b")
    cells.nth(100).click()
    shows_chosen(page, flits=tl_flit)


def test_a_damaged_flit_and_its_replay(view):
    page = view(sample("replay"))
    shows_chosen(page, flits="damaged", sequence="damaged flit")
    expect(chosen(page, "flits")).to_contain_text("DL ?")
    assert legend(page, "differ in 1 bit") == ["byte 0 0x01 (0x00 in the replay)"]
    assert "contents unknown" in [each.strip() for each in legend(page, "Segment 0")]

    page.keyboard.press("n")
    shows_chosen(page, flits="Replay Request", sequence="replay request")
    page.keyboard.press("n")
    shows_chosen(page, flits="replayed", sequence="replay from")
    assert filtered(page, "replayed") == 0
    page.keyboard.press("ArrowDown")
    page.locator(".flit-heading p", has_text="a replay of").locator("a").click()
    expect(page.locator(".flit-heading")).to_contain_text("replayed as")
    expect(page.locator(".legend a", has_text="TL ").first).to_be_attached()


def test_poison_leads_to_the_flit_that_has_it(view):
    page = view(sample("poison"))
    shows_chosen(page, flits="poison 0x005", transactions="poisoned", sequence="poisoned")
    assert "Message type 0x20 (poisoned data)" in legend(page, "half: poison")


def test_a_violation_with_its_rule_and_its_field(view, tmp_path):
    vector = write_vector(table := tmp_path / "flits.csv", "violation.compressed-crosses-block")
    page = view(table, "--start", "running")
    rule, flit = vector["expect"]["rule"], vector["expect"]["flit"]
    expect(page.locator("a.headline")).to_contain_text(rule)
    expect(page.locator("#cards")).to_contain_text("a range within one 256-byte block")
    shows_chosen(page, findings=rule, flits=f"TL {flit}", transactions="0x002")
    assert "FTYPE 3 (compressed request)" in legend(page, ": compressed request")


def test_nothing_is_made_of_the_half_beside_a_field_that_cannot_be_read(view, tmp_path):
    write_vector(table := tmp_path / "flits.csv", "violation.reserved-cmd")
    page = view(table, "--start", "running")
    shows_chosen(page, findings="TL.ureq-cmd-legal", flits="bad field")
    expect(page.locator("#bitmap")).to_contain_text("Upper half: unknown")


def test_a_control_field_has_the_values_that_its_vector_gives(view, tmp_path):
    write_vector(table := tmp_path / "flits.csv", "stream.one-read")
    page = view(table, "--start", "running")
    fields = {"CMD 3 (Read)", "SRCACCID 0x2a5", "DSTACCID 0x15a", "ADDR 0x48d159e268000f"}
    assert fields <= {*legend(page, "uncompressed request")}
    shows_chosen(page, transactions="0x123456789a0003c")
    page.locator(".run", has_text="SRCACCID").hover()
    expect(page.locator("#tooltip")).to_contain_text("SRCACCID = 0x2a5")
    expect(page.locator(".legend li.lit")).to_have_text("SRCACCID 0x2a5")
    assert filtered(page, "addr:0x123456789a0003c") == 1
    assert filtered(page, "addr:0x123456789a0003b") == 0  # A Number cannot tell these two apart.


def test_upli_beats_belong_to_their_transactions(view, tmp_path):
    page = view(write_capture(tmp_path / "upli.pcapng", upli_traffic()))
    shows_chosen(page, transactions="DECODE ERROR", flits="Cycle 104")
    assert page.locator("#flits .contents").all_text_contents() == [
        "WriteFull 0x007OrigData 0x007",
        "Read 0x009OrigData 0x007",
        "Read Rsp 0x009",
        "Write Rsp 0x007Read Rsp 0x009",
    ]
    page.locator("#flits .row", has_text="Cycle 101").click()
    expect(page.locator(".flit-heading h3")).to_contain_text("Cycle 101")
    assert {"Cmd 3 (Read)", "Tag 9", "Attr 0xXX (X or Z)"} <= {*legend(page, "Read 0x")}
    lanes = page.locator(".map.bytes .cells > span").all_inner_texts()
    assert "".join(lanes) == bytes(range(64, 128)).hex()


def test_the_filter(view, tmp_path):
    page = view(write_capture(tmp_path / "tl.pcapng", tl_traffic(20)))
    counts = {
        "tag:3": 1,
        "tag:0x2-0x5,19": 5,
        "cmd:read": 10,
        "cmd:write-full tag:0-4": 3,
        "-cmd:read,0x29": 0,
        f"addr:{BASE + 255:#x}:2": 2,
        "id:5": 20,
        "src:5": 0,
        "status:okay": 20,
        "status:error": 0,
        "is:open": 0,
        "dir:b": 0,
        "latency:>0.1": 20,
        "latency:<0.1": 0,
        'writefull "tag 0x00"': 8,
    }
    assert {text: filtered(page, text) for text in counts} == counts

    filtered(page, "tag:7")
    assert all("0x007" in each for each in page.locator("#flits .row").all_inner_texts())
    expect(page.locator("#sequence .row")).to_have_count(2)
    assert filtered(page, "cmd:raed") == 1
    expect(page.locator("#filter-error")).to_contain_text("“raed” is none of read")
    page.press("#filter", "Escape")
    expect(page.locator("#transactions-pane .count")).to_have_text("20")


def test_a_finding_is_reached_though_the_filter_hides_it(view):
    page = view(sample("poison"), "--tag", "1,2", "--command", "write-full")
    expect(page.locator("#transactions-pane .count")).to_have_text("2 of 24")
    page.locator("#findings .row").first.click()
    shows_chosen(page, transactions="0x40000500", flits="poison")


def test_the_timeline_goes_to_a_moment_and_shows_credits(view):
    page = view(sample("credit-stall"))
    box = page.locator("#plot").bounding_box()
    left, y = box["x"], box["y"] + 50
    page.mouse.move(left + 0.9 * box["width"], y)
    expect(page.locator("#tooltip")).to_contain_text("a holds, of request data, pool: 0")

    page.keyboard.press("i")
    page.mouse.click(left + 0.5 * box["width"], y)
    start, end = [
        float(t.replace(",", "")) for t in re.findall(r"[\d,.]+", page.inner_text("#extent"))
    ]
    time = float(chosen(page, "flits").locator(".time").inner_text().replace(",", ""))
    assert time == pytest.approx((start + end) / 2, abs=7)

    page.mouse.move(left + 100, y)
    page.mouse.down()
    page.mouse.move(left + 200, y)
    page.mouse.up()
    page.mouse.click(left + 0.95 * box["width"], y)
    assert float(chosen(page, "flits").locator(".time").inner_text()) < start + (end - start) / 4


def test_the_keyboard_and_the_themes(view):
    page = view(sample("healthy"))
    for keys, tag in ("ArrowDown j", "0x002"), ("End", "0x017"), ("Home", "0x000"):
        for key in keys.split():
            page.keyboard.press(key)
        shows_chosen(page, transactions=tag)
    page.keyboard.press("]")
    shows_chosen(page, flits="data 0x000")

    shown, total = re.findall(r"\d+", page.inner_text("#flits-pane .count"))
    page.keyboard.press("i")
    assert int(shown) < int(total)
    expect(page.locator("#flits-pane .count")).to_have_text(total)

    def brightness():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.search(r"\d+", colour)[0])

    assert brightness() > 200
    page.keyboard.press("t")
    assert brightness() < 50
    page.keyboard.press("?")
    expect(page.locator("#help")).to_be_visible()


@pytest.mark.parametrize(("width", "height"), [(1280, 800), (1920, 1080)])
def test_every_pane_is_on_the_screen(view, width, height):
    page = view(sample("replay"))
    page.set_viewport_size({"width": width, "height": height})
    for pane in "health", "plot", "sequence", "transactions", "flits", "detail":
        expect(page.locator(f"#{pane}")).to_be_in_viewport(ratio=0.99)
    for pane in "sequence", "transactions", "flits":
        assert page.locator(f"#{pane} .row").count() >= 8


def test_what_a_capture_cannot_know_is_shown_as_unknown(view, tmp_path):
    records = [*tl_traffic(120)]
    tap = replace(records[0].tap, start="unknown")
    late = [replace(record, tap=tap) for record in records[203:]]
    page = view(write_capture(tmp_path / "late.pcapng", late))
    expect(page.locator(".headline")).to_contain_text("could not be read")
    expect(page.locator("#transactions .row", has_text="Request not seen").first).to_be_visible()
    assert filtered(page, "tag:101") == 1
    shows_chosen(page, transactions=f"0x???{256 * 101:05x}")
    assert filtered(page, f"addr:{256 * 101}") == filtered(page, f"addr:{BASE + 256 * 101}") == 0

    assert filtered(page, "unknown") == 0
    expect(page.locator(".flit-heading")).to_contain_text("control or data: unknown")
    expect(page.locator(".map .run")).to_have_count(0)


def test_several_taps_with_names_that_stay_text(view, tmp_path):
    records = sorted([*tl_traffic(4, MARKUP), *tl_traffic(6, "other")], key=lambda r: r.time_ps)
    page = view(write_capture(tmp_path / "<img src=y onerror=f()>{{ 1 }}.pcapng", records))
    expect(page.locator("h1")).to_have_text("<img src=y onerror=f()>{{ 1 }}.pcapng")
    expect(page.locator("#transactions-pane .count")).to_have_text("10")
    page.select_option("#tap", label=MARKUP)
    expect(page.locator("#transactions-pane .count")).to_have_text("4 of 10")
    page.locator("#transactions .row").last.click()
    expect(page.locator(".flit-heading")).to_contain_text(MARKUP)
    expect(page.locator("#summary")).to_contain_text(MARKUP)
    expect(page.locator("img")).to_have_count(0)


def test_a_window_knows_what_came_before_and_after_it(view, tmp_path, monkeypatch):
    monkeypatch.setattr(collecting, "_SETTLING_RECORDS", 1)
    capture = write_capture(tmp_path / "tl.pcapng", tl_traffic(120))
    page = view(capture, "--from", "#300", "--to", "#330")
    expect(page.locator(".headline")).to_contain_text("No anomaly")
    assert page.inner_text("#flits-pane .count").split()[-1] == "31"
    assert 4 < filtered(page, "status:okay") < 30
    assert filtered(page, "is:unknown,open") == 0


def test_a_window_in_the_middle_of_a_stall_shows_the_stall(view, monkeypatch):
    monkeypatch.setattr(collecting, "_SETTLING_RECORDS", 1)
    page = view(sample("credit-stall"), "--from", "800ns", "--to", "900ns", "--dir", "a")
    expect(page.locator("a.headline")).to_contain_text("credit stall")
    assert filtered(page, "is:open") == 8
    page.hover("#plot")
    expect(page.locator("#tooltip")).to_contain_text("request data, pool: 0")


@pytest.mark.parametrize("limit", ["MAX_TRANSACTIONS", "MAX_FLITS"])
def test_too_long_a_capture_is_refused_with_a_way_out(limit, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(limits, limit, {"MAX_TRANSACTIONS": 15, "MAX_FLITS": 400}[limit])
    command = ["view", str(sample("healthy")), "-o", str(out := tmp_path / "page.html")]
    assert main(command) == 2
    said = capsys.readouterr().err
    assert "--from and --to" in said
    assert not [*tmp_path.iterdir()]
    assert main([*command, "--to", re.search(r"'(#\d+)'", said)[1]]) == 0
    assert out.exists()


def test_too_many_flits_are_refused_without_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FLITS", 400)
    monkeypatch.delattr(collecting, "Decoder")
    assert main(["view", str(sample("healthy")), "-o", str(tmp_path / "page.html")]) == 2


@pytest.mark.parametrize(
    ("options", "complaint"),
    [(["--from", "1ms"], "nothing is in that part"), (["--tap", "x"], "its taps are link0")],
)
def test_an_empty_window_is_an_error(options, complaint, tmp_path, capsys):
    assert main(["view", str(sample("healthy")), "-o", str(tmp_path / "p.html"), *options]) == 2
    assert complaint in capsys.readouterr().err


@pytest.mark.campaign
def test_a_hundred_thousand_transactions(view, tmp_path):
    count = 100_000
    page = view(write_capture(tmp_path / "long.pcapng", tl_traffic(count)))
    expect(page.locator("#transactions-pane .count")).to_have_text("100,000")
    page.keyboard.press("End")
    last_tag = f"{(count - 1) % 2048:#05x}"
    shows_chosen(page, transactions=f"{BASE + 256 * (count - 1):#x}", flits=f"Read {last_tag}")
    assert page.locator(".row").count() < 100

    # The scrollbar of a list that is taller than any element still reaches both ends.
    flits, first = page.locator("#flits"), page.locator("#flits .row").first
    flits.evaluate("list => list.scrollTop = 0")
    expect(first).to_contain_text("TL 0")
    flits.evaluate("list => list.scrollTop = list.scrollHeight")
    expect(page.locator("#flits .row", has_text=f"data {last_tag}").last).to_be_in_viewport()

    assert filtered(page, f"addr:{BASE + 256 * 54_321}") == 1
    shows_chosen(page, flits=f"Read {54_321 % 2048:#05x}")
    assert filtered(page, "cmd:read tag:1") == len(range(1, count, 2048))


def test_ciphertext_is_marked_and_keys_show_plaintext(view):
    page = view(sample("protected"))
    assert filtered(page, "is:ciphertext") == 60
    assert filtered(page, "is:open") == 0
    assert filtered(page, "cmd:read addr:0x4003ffff") == 12
    page.locator("#transactions .row").first.click()
    expect(page.locator("#cards")).to_contain_text("[ciphertext: ReqAddr[17:2], tag]")
    expect(page.locator("#bitmap")).to_contain_text("([15:0] ciphertext)")

    page = view(sample("protected"), "--keys", str(SAMPLES / "protected.keys.toml"))
    assert filtered(page, "is:ciphertext") == 0
    assert filtered(page, "addr:0x40000500") == 2
    page.locator("#transactions .row").first.click()
    expect(page.locator("#cards")).to_contain_text("WriteFull 0x40000500, 256 B, tag 0x005,")
