"""Each command that reads a user's text detects its encoding, and takes --encoding."""

import json

import pytest

RUSSIAN = "\\\\ПК\\Процессор(_Total)\\% загруженности процессора"
JAPANESE = "\\\\PC\\Process(メモ帳と表計算)\\% Processor Time"
PROFILE = """{}<WindowsPerformanceRecorder Version="1.0"><Profiles>
<Profile Id="P.Verbose.File" Name="P" DetailLevel="Verbose" LoggingMode="File" Description="{}"/>
</Profiles></WindowsPerformanceRecorder>"""
WORDS = "Загрузка процессора и памяти на сервере"


def store(kerntide, name, text, encoding):
    (kerntide.folder / name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize("path, encoding", [
    (RUSSIAN, "cp1251"), (RUSSIAN, "cp866"), (RUSSIAN, "utf-16"), (RUSSIAN, "utf-16-le"),
    (RUSSIAN, "utf-16-be"), (RUSSIAN, "utf-32"), (JAPANESE, "cp932"),
    ("\\\\PC\\Środkowoeuropejski czas stand.\\Pamięć\\Dostępne bajty", "cp1250"),
    ("\\\\PC\\Paměť\\Přerušení/s, čtení stránek, běžný čas", "cp1250"),
    ("\\\\PC\\Μνήμη\\Διαθέσιμα MB", "cp1253"), ("\\\\PC\\Память\\MB", "cp1251"),
    ("\\\\PC\\Processore(_Total)\\% Tempo inattività", "cp1252"),
    ("\\\\PC\\App\\Latency µs", "cp1252"), ("\\\\PC\\App\\üß", "cp1252"),
    ("\\\\PC\\Attività\\Non è più così", "cp1252"), ("\\\\PC\\App\\m³ per £", "cp1252"),
    ("\\\\PC\\Rendelkezésre álló memória\\Processzoridő, műveletek", "cp1250"),
    ("\\\\PC\\App\\ÄÖÜ äöü ß", "cp1252"),
    ("\\\\PC\\Mémoire\\Mégaoctets disponibles", "cp1252"), ("\\\\PC\\Time\\µs", "utf-8")])
def test_a_log_has_its_names(kerntide, path, encoding):
    text = f'"(PDH-CSV 4.0) (UTC)(0)","{path}"\r\n' + "".join(
        f'"01/15/2024 10:00:{second:02}.000","1.5"\r\n' for second in range(60))
    kerntide.run("import", store(kerntide, "log.csv", text, encoding), "-o", "log.tide")
    for name in "log.csv", "log.tide":
        answer = kerntide.answer("counters", "--input", name, "--list")
        assert answer["tables"]["paths"] == [{"path": path}]


@pytest.mark.parametrize("options", [[], ["--encoding", "cp1252"]])
def test_a_code_page_may_follow_the_mark_of_utf_8(kerntide, options):
    path, mark = "\\\\PC\\Mémoire\\Octets", "ï»¿"
    log = f'{mark}"(PDH-CSV 4.0) (UTC)(0)","{path}"\n"01/15/2024 10:00:00.000","1"\n'
    name = store(kerntide, "log.csv", log, "cp1252")
    answer = kerntide.answer("counters", "--input", name, "--list", *options)
    assert answer["tables"]["paths"] == [{"path": path}]
    name = store(kerntide, "p.wprp", PROFILE.format(mark, "café"), "cp1252")
    answer = kerntide.answer("profiles", name, *options)
    assert answer["tables"]["profiles"][0]["description"] == "café"
    assert any("WINDOWS-1252" in warning for warning in answer["warnings"]) == (not options)


@pytest.mark.parametrize("head, encoding, options, warns", [
    ("", "cp1251", [], True),
    ('<?xml version="1.0" encoding="utf-8"?>', "cp1251", [], True),
    ("<?xml version='1.0' encoding = 'koi8-r'?>", "koi8-r", [], False),
    ('<?xml version="1.0" encoding="windows-1251"?>', "utf-8", [], False),
    ('<?xml version="1.0" encoding="windows-1252"?>', "cp866", ["--encoding", "cp866"], False)])
def test_a_profile_has_its_description(kerntide, head, encoding, options, warns):
    name = store(kerntide, "p.wprp", PROFILE.format(head, WORDS), encoding)
    answer = kerntide.answer("profiles", name, *options)
    assert answer["tables"]["profiles"][0]["description"] == WORDS
    assert any("WINDOWS-1251" in warning for warning in answer["warnings"]) == warns


# No detector knows EBCDIC, so only the option can make these readable.
@pytest.mark.parametrize("words", [
    "counters --counter-file paths.txt --count 1 --interval 10ms",
    "typeperf -cf paths.txt -sc 1 -si 0.01",
    "record --dry-run --counter-file paths.txt",
    "start s --dry-run --counter-file paths.txt",
    "record --dry-run --profile p.wprp",
    "wpr -profiles p.wprp",
    "wpr -profiledetails p.wprp",
    "sources --profile p.wprp",
    "sources --event-file events.json MADE.UP"])
def test_the_option_overrides_wherever_it_stands(kerntide, words):
    store(kerntide, "paths.txt", "\\Memory\\Available Bytes\n", "cp500")
    store(kerntide, "p.wprp", PROFILE.format("", "Plain"), "cp500")
    store(kerntide, "events.json",
          json.dumps([{"EventName": "MADE.UP", "EventCode": "0x3c", "UMask": "0x00"}]), "cp500")
    assert kerntide.run(*words.split(), status=None).returncode
    kerntide.run(*words.split(), "--encoding", "IBM500")
