"""A judge that remembers what was sound."""

from ualink.protocol.findings import Judge, Ledger

RULE = "UPLI.writefull-aligned"


def test_only_what_broke_no_rule_is_judged_once():
    judge, judged = Judge(ledger := Ledger(), str), []

    def block_of(addr):
        judged.append(addr)
        if fail := judge.check(RULE, addr % 64 == 0):
            fail("a multiple of 64", f"{addr}")
        return addr // 64

    read = judge.once(block_of)
    assert [read(addr) for addr in (64, 65, 64, 65, 128)] == [1, 1, 1, 1, 2]
    assert judged == [64, 65, 65, 128]
    assert [violation.actual for violation in ledger.violations] == ["65", "65"]
    assert ledger.exercised == {RULE}


def test_what_it_remembers_is_bounded():
    judged = []
    read = Judge(Ledger(), str).once(judged.append)
    for key in [*range(10_000), 0, 9_999]:
        read(key)
    assert judged[10_000:] == [9_999]
