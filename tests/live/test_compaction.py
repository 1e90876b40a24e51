"""`emberlog compaction` against Spark's own compactor."""

import json
from pathlib import Path

import pytest
from harness import PROJECT, emberlog, emberlog_json, history_server, wait_for
from retention.directories import names
from retention.probe import Script

from retention import streams

VERSIONS = ["3.5.10", "4.2.1"]
ROLLING = "spark.history.fs.eventLog.rolling"
STREAMING_ID = "local-1798894794904"


def events(files):
    return [text for file in files for text in emberlog("cat", file).stdout.splitlines()]


def started(lines, suffix, key):
    return {
        json.loads(text)[key] for text in lines if text.split('"', 4)[3:4] and text.split('"', 4)[3].endswith(suffix)
    }


class Case:
    """The preview of one log, to be held against that log once it has been compacted."""

    def __init__(self, preview):
        self.preview, self.folder = preview, Path(preview["path"])
        self.before = names(self.folder)
        self.input = events(self.folder / name for name in preview["inputs"])

    def check(self):
        preview, folder = self.preview, self.folder
        if not preview["compacts"]:
            assert names(folder) == self.before, preview
            return False
        assert names(folder) == self.before - set(preview["inputs"]) | {preview["output"]}, preview
        kept = events([folder / preview["output"]])
        assert (preview["events_kept"], preview["events_dropped"]) == (len(kept), len(self.input) - len(kept)), preview
        for field, kind in (
            ("lost_job_ids", ("JobStart", "Job ID")),
            ("lost_sql_execution_ids", ("SQLExecutionStart", "executionId")),
        ):
            assert set(preview[field]) == started(self.input, *kind) - started(kept, *kind), preview
        progress = [sum("$QueryProgressEvent" in text[:100] for text in lines) for lines in (self.input, kept)]
        assert preview["progress_events_lost"] == progress[0] - progress[1]
        size = (folder / preview["output"]).stat().st_size
        assert preview["output_size_bytes"] == pytest.approx(size, rel=0.1, abs=64), preview
        return True


def predict(directory, version, settings):
    conf = [part for key, value in settings.items() for part in ("--conf", f"{key}={value}")]
    return [Case(preview) for preview in emberlog_json("compaction", directory, "--spark-version", version, *conf)]


def seeded(directory, seeds):
    directory.mkdir()
    for seed in seeds:
        streams.build(directory, seed)
    return directory


def add_real_stream(directory):
    """The demo's streaming query, cut into segments as if its log had rolled."""
    name = f"eventlog_v2_{STREAMING_ID}"
    lines = events([PROJECT / "assets" / name])
    folder = directory / name
    folder.mkdir()
    (folder / f"appstatus_{STREAMING_ID}").touch()
    length = len(lines) // 8 + 1
    for index, start in enumerate(range(0, len(lines), length), start=1):
        (folder / f"events_{index}_{STREAMING_ID}").write_text("\n".join(lines[start : start + length]) + "\n")


def compact(version, scratch, runs):
    script = Script()
    for directory, settings in runs:
        script.start({"spark.history.fs.logDirectory": f"file:{directory}", **settings})
        script.add("scan")
        script.add("stop")
    script.run(version, scratch)


@pytest.mark.parametrize("version", VERSIONS)
def test_seeded_logs_twice_over(version, tmp_path):
    plain = {"spark.eventLog.compress": "false"}
    runs = [
        (seeded(tmp_path / "a", range(30)), {f"{ROLLING}.maxFilesToRetain": 1}),
        (
            seeded(tmp_path / "b", range(30, 60)),
            {f"{ROLLING}.maxFilesToRetain": 3, f"{ROLLING}.compaction.score.threshold": 0, **plain},
        ),
        (
            seeded(tmp_path / "c", range(60, 90)),
            {f"{ROLLING}.maxFilesToRetain": 2, f"{ROLLING}.compaction.score.threshold": 0.5, **plain},
        ),
    ]
    for _ in range(2):
        cases = [case for directory, settings in runs for case in predict(directory, version, settings)]
        compact(version, tmp_path, runs)
        outcomes = [case.check() for case in cases]
        assert len(outcomes) == 90 and 10 < sum(outcomes) < 80
        # The second round folds the compact files of the first.
        runs = [(directory, settings | {f"{ROLLING}.maxFilesToRetain": 1}) for directory, settings in runs]
    assert any(name.endswith(".compact") for case in cases for name in case.preview["inputs"])


@pytest.mark.parametrize("version", VERSIONS)
def test_a_whole_server(version, tmp_path):
    logs, settings = seeded(tmp_path / "logs", range(100, 120)), {f"{ROLLING}.maxFilesToRetain": 2}
    if version == "4.2.1":
        add_real_stream(logs)
    cases = predict(logs, version, settings)
    inputs = [case.folder / name for case in cases for name in case.preview["inputs"]]
    with history_server(version, logs, settings) as server:
        wait_for(lambda: len(server.get("applications")) == len(cases), "the logs to be listed", seconds=15)
        wait_for(lambda: not any(file.exists() for file in inputs), "the compactor", seconds=15)
    assert sum(case.check() for case in cases) > 3
    if version == "4.2.1":
        (stream,) = (case for case in cases if STREAMING_ID in case.folder.name)
        assert stream.preview["progress_events_lost"] > 0
